#include "exec-local/nvidia_smi.h"

#include <string.h>

#include "base/number.h"
#include "model/cluster.h"
#include "os/files.h"
#include "os/process.h"
#include "round/backup.h"
#include "table/rows.h"
#include "table/writer.h"

#define TIMEOUT_S 30

/* A line of nvidia-smi's output: two values, with ", " between them. */
struct smi_row {
	const char *key, *value;
};

struct smi_rows {
	struct smi_row *row;
	size_t count;
};

/* A row of gpus.tsv. */
struct device {
	int gpu; /* our number for it, which is also the row's */
	const char *uuid;
	int index; /* nvidia-smi's, when it was last asked; -1 if it is lost */
};

struct devices {
	struct device *device;
	size_t count;
};

static const struct sw_field fields[] = {
    {SW_FIELD("gpu", SW_INT, struct device, gpu), 0, SW_MAX_NODE_GPUS},
    {SW_FIELD("uuid", SW_NAME, struct device, uuid)},
    {SW_FIELD("index", SW_INT, struct device, index), 0, SW_MAX_NODE_GPUS},
    {0},
};

static int
query(struct smi_rows *rows, const char *program, const char *option, struct sw_arena *arena,
    struct sw_error *e)
{
	const char *const argv[] = {program, option, "--format=csv,noheader", NULL};
	struct sw_process p = {.argv = argv, .timeout_s = TIMEOUT_S};
	int status = sw_process_run(&p, e);
	char *line = sw_arena_text(arena, p.out.data), *rest;

	sw_process_free(&p);
	*rows = (struct smi_rows){0};
	for (; status == 0 && (line = strtok_r(line, "\r\n", &rest)) != NULL; line = NULL) {
		char *comma = strchr(line, ',');

		if (comma != NULL) {
			*comma++ = '\0';
			rows->row =
			    sw_rows_extend(rows->row, rows->count, sizeof *rows->row, arena);
			rows->row[rows->count++] =
			    (struct smi_row){line, comma + strspn(comma, " ")};
		} else if (strcmp(line, "No running processes found") != 0) {
			status = sw_fail(e, "%s: cannot understand '%.80s'", program, line);
		}
	}
	return status;
}

static size_t
find_device(const struct devices *list, const char *uuid)
{
	for (size_t i = 0; i < list->count; i++)
		if (list->device[i].uuid != NULL && strcmp(list->device[i].uuid, uuid) == 0)
			return i;
	return SW_NONE;
}

/* Puts each GPU at its index. One that nvidia-smi skips has no UUID. */
static int
list_devices(struct devices *list, const char *program, struct sw_arena *arena, struct sw_error *e)
{
	struct smi_rows rows;
	double index;

	*list = (struct devices){0};
	if (query(&rows, program, "--query-gpu=uuid,index", arena, e) == -1)
		return -1;
	for (const struct smi_row *row = rows.row; rows.count-- > 0; row++) {
		if (!sw_number_parse(row->value, &index) || index < 0 || index >= SW_MAX_NODE_GPUS)
			return sw_fail(e, "%s: '%.80s' is not a GPU's index", program, row->value);
		if (find_device(list, row->key) != SW_NONE)
			return sw_fail(e, "%s: two GPUs have one UUID", program);
		while (list->count <= (size_t)index) {
			list->device =
			    sw_rows_extend(list->device, list->count, sizeof *list->device, arena);
			list->device[list->count] = (struct device){(int)list->count, NULL, -1};
			list->count++;
		}
		list->device[(size_t)index] = (struct device){(int)index, row->key, (int)index};
	}
	return 0;
}

static const struct device lost = {.index = -1};
static const struct sw_table table = {.fields = fields,
    .required = "gpu uuid? index?",
    .size = sizeof lost,
    .defaults = &lost,
    .strict = true};

/* The GPUs from index 0 up to the first that is missing. */
static size_t
count_in_order(const struct devices *list)
{
	size_t count = 0;

	while (count < list->count && list->device[count].index == (int)count)
		count++;
	return count;
}

/*
 * Our numbers are nvidia-smi's from the last time that it listed a full set. So a replaced card is
 * taken on, and while one is lost the others keep their numbers, even if nvidia-smi's change.
 */
static int
update_devices(
    struct devices *ours, const char *program, struct sw_state *state, struct sw_error *e)
{
	struct devices listed;

	if ((ours->device = sw_backup_read(state, "gpus.tsv", &table, &ours->count, e)) == NULL ||
	    list_devices(&listed, program, &state->arena, e) == -1)
		return -1;

	bool changed = false;

	for (size_t i = 0; i < ours->count; i++) {
		struct device *d = &ours->device[i];
		size_t at = d->uuid != NULL ? find_device(&listed, d->uuid) : SW_NONE;
		int index = at != SW_NONE ? (int)at : -1;

		changed |= index != d->index;
		d->index = index;
	}
	if (count_in_order(&listed) >= ours->count) {
		changed |= listed.count != count_in_order(ours);
		*ours = listed;
	}
	return changed ? sw_table_write(fields, sw_state_path(state, "gpus.tsv"), ours->device,
			     ours->count, sizeof *ours->device, e)
		       : 0;
}

int
sw_smi_find(struct sw_state *state, const char **program, int *gpus, struct sw_error *e)
{
	struct devices ours;

	if ((*program = sw_process_find("nvidia-smi", &state->arena)) == NULL || **program != '/')
		return sw_fail(e, "nvidia-smi is not on PATH");
	if (update_devices(&ours, *program, state, e) == -1)
		return -1;
	*gpus = (int)ours.count;
	return *gpus == 0 ? sw_fail(e, "%s lists none", *program) : 0;
}

/* The server of NVIDIA's Multi-Process Service stays on a GPU. Its clients are listed as well. */
static bool
is_mps_server(const struct smi_rows *names, const char *pid)
{
	for (size_t i = 0; i < names->count; i++) {
		const char *name = names->row[i].value, *slash = strrchr(name, '/');

		if (strcmp(names->row[i].key, pid) == 0)
			return strcmp(slash != NULL ? slash + 1 : name, "nvidia-cuda-mps-server") ==
			    0;
	}
	return false;
}

int
sw_smi_unusable(struct sw_state *state, const char *program, const char **unusable, size_t gpus,
    struct sw_error *e)
{
	struct sw_arena *arena = &state->arena;
	struct smi_rows apps, names = {0};
	struct devices ours;
	struct sw_error ignored;

	if (update_devices(&ours, program, state, e) == -1 ||
	    query(&apps, program, "--query-compute-apps=gpu_uuid,pid", arena, e) == -1)
		return -1;
	/* A process whose name is unknown withholds its GPU like any other. */
	if (apps.count > 0)
		query(&names, program, "--query-compute-apps=pid,process_name", arena, &ignored);
	for (size_t i = 0; i < gpus; i++)
		if (i >= ours.count || ours.device[i].uuid == NULL)
			unusable[i] = "nvidia-smi does not list it";
		else if (ours.device[i].index == -1)
			unusable[i] = sw_arena_printf(
			    arena, "nvidia-smi no longer lists %.80s", ours.device[i].uuid);
	for (const struct smi_row *app = apps.row; apps.count-- > 0; app++) {
		size_t gpu = find_device(&ours, app->key);

		if (gpu == SW_NONE)
			return sw_fail(e, "%s: a process uses '%.80s', which is not in gpus.tsv",
			    program, app->key);
		if (gpu < gpus && !is_mps_server(&names, app->value))
			unusable[gpu] = sw_arena_printf(
			    arena, "process %.20s uses it outside the planner", app->value);
	}
	return 0;
}

const char *
sw_smi_uuid(struct sw_state *state, int gpu)
{
	struct devices ours;
	struct sw_error ignored;

	ours.device = sw_rows_read(
	    &table, sw_state_path(state, "gpus.tsv"), &ours.count, &state->arena, &ignored);
	if (count_in_order(&ours) == ours.count || (size_t)gpu >= ours.count)
		return NULL;
	return ours.device[gpu].uuid;
}
