#include "exec-local/host.h"

#include <string.h>

#include "base/number.h"
#include "model/cluster.h"
#include "os/process.h"
#include "table/rows.h"

#define TIMEOUT_S 30

/* A line of nvidia-smi's output: a GPU's UUID and one more value, with ", " between them. */
struct smi_row {
	const char *uuid, *value;
};

/* Returns the rows, in the arena, or NULL. */
static const struct smi_row *
query(const char *program, const char *option, size_t *count, struct sw_arena *arena,
    struct sw_error *e)
{
	const char *const argv[] = {program, option, "--format=csv,noheader", NULL};
	struct sw_process p = {.argv = argv, .timeout_s = TIMEOUT_S};
	int status = sw_process_run(&p, e);
	char *line = sw_arena_text(arena, p.out.data), *rest;
	struct smi_row *row = sw_rows_extend(NULL, *count = 0, sizeof *row, arena);

	sw_process_free(&p);
	for (; status == 0 && (line = strtok_r(line, "\r\n", &rest)) != NULL; line = NULL) {
		char *comma = strchr(line, ',');

		if (comma != NULL && strchr(comma + 1, ',') == NULL) {
			*comma++ = '\0';
			row = sw_rows_extend(row, *count, sizeof *row, arena);
			row[(*count)++] = (struct smi_row){line, comma + strspn(comma, " ")};
		} else if (strcmp(line, "No running processes found") != 0) {
			status = sw_fail(e, "%s: cannot understand '%.80s'", program, line);
		}
	}
	return status == 0 ? row : NULL;
}

/* Fills an index from each GPU's UUID to its number. */
static int
list_gpus(struct sw_index *gpus, const char *program, struct sw_arena *arena, struct sw_error *e)
{
	size_t count;
	const struct smi_row *row = query(program, "--query-gpu=uuid,index", &count, arena, e);
	double index;

	if (row == NULL)
		return -1;
	for (size_t i = 0; i < count; i++) {
		if (!sw_number_parse(row[i].value, &index) || index < 0 ||
		    index >= SW_MAX_NODE_GPUS)
			return sw_fail(
			    e, "%s: '%.80s' is not a GPU's index", program, row[i].value);
		sw_index_add(gpus, row[i].uuid, (size_t)index);
	}
	return gpus->count == count ? 0 : sw_fail(e, "%s: two GPUs have one UUID", program);
}

int
sw_smi_find(const char **program, int *gpus, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_index index = {0};

	if ((*program = sw_process_find("nvidia-smi", arena)) == NULL || **program != '/')
		return sw_fail(e, "nvidia-smi is not on PATH");

	int status = list_gpus(&index, *program, arena, e);

	*gpus = (int)index.count;
	sw_index_free(&index);
	return status == 0 && *gpus == 0 ? sw_fail(e, "%s lists none", *program) : status;
}

int
sw_smi_unusable(const char *program, const char **unusable, int gpus, struct sw_arena *arena,
    struct sw_error *e)
{
	struct sw_index index = {0};
	const struct smi_row *app = NULL;
	size_t apps = 0;
	int status = list_gpus(&index, program, arena, e);

	if (status == 0 &&
	    (app = query(program, "--query-compute-apps=gpu_uuid,pid", &apps, arena, e)) == NULL)
		status = -1;
	for (size_t i = index.count; status == 0 && i < (size_t)gpus; i++)
		unusable[i] = "nvidia-smi does not list it";
	for (size_t i = 0; status == 0 && i < apps; i++) {
		size_t gpu = sw_index_find(&index, app[i].uuid);

		if (gpu == SW_NONE)
			status = sw_fail(e, "%s: a process uses '%.80s', which is not in its list",
			    program, app[i].uuid);
		else if (gpu < (size_t)gpus)
			unusable[gpu] = sw_arena_printf(
			    arena, "process %.20s uses it outside the planner", app[i].value);
	}
	sw_index_free(&index);
	return status;
}
