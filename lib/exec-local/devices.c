#include "exec-local/devices.h"

#include <fnmatch.h>
#include <string.h>

#include "base/list.h"
#include "exec-local/proctrack.h"
#include "exec-local/running.h"
#include "os/process.h"
#include "round/backup.h"
#include "table/rows.h"
#include "table/writer.h"

/* A row of gpus.tsv. */
struct device {
	int gpu; /* our number for it, which is also the row's */
	const char *uuid;
	int index; /* the program's, when it was last asked; -1 if it is lost or faulty */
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

static const struct device lost = {.index = -1};
static const struct sw_table table = {.fields = fields,
    .required = "gpu uuid? index?",
    .size = sizeof lost,
    .defaults = &lost,
    .strict = true};

static size_t
find_device(const struct devices *list, const char *uuid)
{
	for (size_t i = 0; uuid != NULL && i < list->count; i++)
		if (list->device[i].uuid != NULL && strcmp(list->device[i].uuid, uuid) == 0)
			return i;
	return SW_NONE;
}

/* Puts each GPU at its index. One that the program skips has no UUID. */
static int
list_devices(struct devices *list, const struct sw_smi *smi, struct sw_error *e)
{
	*list =
	    (struct devices){sw_arena_alloc(smi->arena, SW_MAX_NODE_GPUS * sizeof *list->device)};
	for (size_t i = 0; i < smi->count && smi->row[i].kind == SW_SMI_GPU; i++) {
		const struct sw_smi_row *row = &smi->row[i];

		if (find_device(list, row->uuid) != SW_NONE)
			return sw_fail(e, "%s: two GPUs have one UUID", smi->program);
		for (; list->count <= (size_t)row->number; list->count++)
			list->device[list->count] = (struct device){(int)list->count, NULL, -1};
		list->device[row->number] =
		    (struct device){row->number, row->uuid, row->text == NULL ? row->number : -1};
	}
	return 0;
}

/* The GPUs from index 0 up to the first that is missing. */
static size_t
count_in_order(const struct devices *list)
{
	size_t count = 0;

	while (count < list->count && list->device[count].index == (int)count)
		count++;
	return count;
}

static int
ask(struct sw_smi *smi, const struct sw_host_options *options, struct sw_state *state,
    struct sw_error *e)
{
	bool nvidia = options->nvidia_smi != NULL;

	smi->program = nvidia ? options->nvidia_smi : options->amd_smi;
	return sw_smi_read(smi, nvidia ? sw_nvidia_smi_read : sw_amd_smi_read, state, e);
}

/*
 * Our numbers are the program's from the last time that it listed a full set. So a replaced card is
 * taken on, and while one is lost the others keep their numbers, even if the program's change.
 */
static int
update_devices(struct devices *ours, struct sw_smi *smi, const struct sw_host_options *options,
    struct sw_state *state, struct sw_error *e)
{
	bool changed = false;
	struct devices listed;

	if (ask(smi, options, state, e) == -1 ||
	    (ours->device = sw_backup_read(state, "gpus.tsv", &table, &ours->count, e)) == NULL ||
	    list_devices(&listed, smi, e) == -1)
		return -1;
	for (size_t i = 0; i < ours->count; i++) {
		struct device *d = &ours->device[i];
		size_t at = find_device(&listed, d->uuid);
		int index = at != SW_NONE ? listed.device[at].index : -1;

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

static struct sw_machine_gpu *
describe(const struct sw_smi *smi, size_t gpus)
{
	struct sw_machine_gpu *gpu = sw_arena_alloc(smi->arena, gpus * sizeof *gpu);

	for (const struct sw_smi_row *row = smi->row; row < smi->row + smi->count; row++)
		if (row->kind == SW_SMI_GPU && (size_t)row->number < gpus)
			gpu[row->number] = (struct sw_machine_gpu){row->model, row->mem_gib};
	return gpu;
}

struct sw_machine_gpu *
sw_devices_find(
    struct sw_state *state, struct sw_host_options *options, int *gpus, struct sw_error *e)
{
	const char *const name[] = {"nvidia-smi", "amd-smi"};
	const char **program[] = {&options->nvidia_smi, &options->amd_smi};
	struct devices ours;
	struct sw_smi smi = {.with_models = true};

	sw_error_set(e, "neither nvidia-smi nor amd-smi is on PATH");
	for (size_t i = 0; i < SW_COUNT(name); i++) {
		*program[i] = sw_process_find(name[i], &state->arena);
		if (*program[i] != NULL && **program[i] == '/' &&
		    update_devices(&ours, &smi, options, state, e) == 0) {
			if ((*gpus = (int)ours.count) > 0)
				return describe(&smi, ours.count);
			sw_error_set(e, "%s lists none", *program[i]);
		}
		*program[i] = NULL;
	}
	return NULL;
}

int
sw_devices_read(struct sw_smi *smi, struct sw_host *host, struct sw_error *e)
{
	struct sw_state *state = &host->state;
	struct devices ours;

	*smi = (struct sw_smi){0};
	if (host->options.nvidia_smi == NULL && host->options.amd_smi == NULL)
		return 0;
	ours.device =
	    sw_rows_read(&table, sw_state_path(state, "gpus.tsv"), &ours.count, &state->arena, e);
	if (ours.device == NULL || ask(smi, &host->options, state, e) == -1)
		return -1;
	for (struct sw_smi_row *row = smi->row; row < smi->row + smi->count; row++) {
		size_t gpu = find_device(&ours, row->uuid);

		row->gpu = gpu != SW_NONE ? (int)gpu : -1;
	}
	return 0;
}

/* Patterns are compared with the program's name, without its folder or arguments. */
static bool
is_ignored(const char *command, const char *patterns, struct sw_arena *arena)
{
	if (command == NULL || patterns == NULL)
		return false;

	char *name = sw_arena_printf(arena, "%.*s", (int)strcspn(command, " "), command);
	const char *slash = strrchr(name, '/');

	for (char *pattern; (pattern = sw_list_take(&patterns, ", ", arena)) != NULL;)
		if (fnmatch(pattern, slash != NULL ? slash + 1 : name, 0) == 0)
			return true;
	return false;
}

static const struct sw_task *
job_of(const struct sw_proc *p, const struct sw_queue *queue, struct sw_arena *arena)
{
	for (size_t i = 0; i < queue->count; i++) {
		const struct sw_task *task = &queue->task[i];
		const struct sw_run *run = sw_task_open_run(task);

		if (run != NULL && run->pid != 0 &&
		    (p->session == run->pid ||
			sw_proc_has_variable(p,
			    sw_proctrack_variable(
				&(struct sw_proctrack){task->name, 0, run->pid, run->start_ticks},
				arena))))
			return task;
	}
	return NULL;
}

/* A job that still waits for its GPUs counts only if no other runs there. */
const struct sw_task *
sw_devices_holder(int gpu, const struct sw_queue *queue)
{
	const struct sw_task *holder = NULL;

	for (size_t i = 0; i < queue->count; i++)
		if (sw_task_holds(&queue->task[i], gpu) &&
		    (holder == NULL || sw_task_open_run(holder)->pid == 0))
			holder = &queue->task[i];
	return holder;
}

/* Returns why the process withholds its GPU. One that we cannot see may be the holder's. */
static const char *
judge_process(const struct sw_smi_row *row, int gpu, const struct sw_queue *queue,
    struct sw_notes *notes, struct sw_arena *arena)
{
	struct sw_proc p;
	bool seen = sw_proc_read(&p, row->number) == 0 && !p.dead;
	const struct sw_task *job = seen ? job_of(&p, queue, arena) : NULL;
	const struct sw_task *holder = sw_devices_holder(gpu, queue);

	if (job != NULL && holder == NULL)
		return sw_arena_printf(
		    arena, "process %d of %s uses it, and was not given it", p.pid, job->name);
	if (job != NULL && !sw_task_holds(job, gpu)) {
		sw_notes_add(notes, job->name, SW_WARNING,
		    "its process %d uses GPU %d, which is that of %s", p.pid, gpu, holder->name);
		sw_notes_add(notes, holder->name, SW_WARNING,
		    "its GPU %d is also used by process %d of %s", gpu, p.pid, job->name);
	} else if (seen && job == NULL && holder != NULL) {
		sw_notes_add(notes, holder->name, SW_WARNING,
		    "its GPU %d is used by process %d, which no job started", gpu, p.pid);
	} else if (holder != NULL) {
		return NULL;
	}
	return sw_arena_printf(arena, "process %d uses it outside the planner", row->number);
}

static const char *
why_lost(const struct device *d, const struct sw_smi *smi, const char *program)
{
	const char *said = "";

	for (size_t i = 0; i < smi->count; i++) {
		const struct sw_smi_row *row = &smi->row[i];

		if (row->kind == SW_SMI_GPU && d->uuid != NULL && strcmp(row->uuid, d->uuid) == 0)
			return sw_arena_printf(smi->arena, "%s says that %s", program, row->text);
		if (row->kind == SW_SMI_COMPLAINT)
			said = sw_arena_printf(smi->arena, ", and says: %s", row->text);
	}
	return d->uuid == NULL
	    ? sw_arena_printf(smi->arena, "%s does not list it%s", program, said)
	    : sw_arena_printf(smi->arena, "%s no longer lists %s%s", program, d->uuid, said);
}

static int
find_reasons(const char **why, struct sw_host *host, const char *program,
    const struct sw_queue *queue, struct sw_notes *notes, struct sw_error *e)
{
	size_t gpus = (size_t)host->cluster.gpus;
	struct devices ours;
	struct sw_smi smi = {0};

	if (update_devices(&ours, &smi, &host->options, &host->state, e) == -1)
		return -1;
	for (size_t i = 0; i < smi.count; i++) {
		const struct sw_smi_row *row = &smi.row[i];
		size_t gpu = find_device(&ours, row->uuid);

		if (row->kind != SW_SMI_PROCESS ||
		    is_ignored(row->text, host->options.ignore_processes, smi.arena))
			continue;
		if (gpu == SW_NONE)
			return sw_fail(e, "%s: a process uses '%.80s', which is not in gpus.tsv",
			    smi.program, row->uuid);

		const char *reason =
		    gpu < gpus ? judge_process(row, (int)gpu, queue, notes, smi.arena) : NULL;

		if (reason != NULL)
			why[gpu] = reason;
	}
	for (size_t i = 0; i < gpus; i++)
		if (i >= ours.count || ours.device[i].index == -1)
			why[i] = why_lost(i < ours.count ? &ours.device[i] : &lost, &smi, program);
	return 0;
}

const char **
sw_devices_withheld(struct sw_host *host, const struct sw_queue *queue, struct sw_notes *notes)
{
	struct sw_arena *arena = &host->state.arena;
	const char **why = sw_arena_alloc(arena, (size_t)host->cluster.gpus * sizeof *why);
	const char *program = host->options.nvidia_smi != NULL ? "nvidia-smi" : "amd-smi";
	struct sw_error e;

	if (host->options.nvidia_smi == NULL && host->options.amd_smi == NULL)
		return why;

	bool failed = find_reasons(why, host, program, queue, notes, &e) == -1;

	if (failed)
		sw_notes_add(notes, NULL, SW_PROBLEM, "%s; free GPUs are withheld", e.text);
	for (int gpu = 0; gpu < host->cluster.gpus; gpu++) {
		const struct sw_task *holder = sw_devices_holder(gpu, queue);

		if (failed)
			why[gpu] = sw_arena_printf(arena, "%s cannot tell who uses it", program);
		if (holder != NULL && sw_run_share(sw_task_open_run(holder)) == 1)
			why[gpu] = NULL;
	}
	return why;
}

bool
sw_devices_are_usable(struct sw_task *task)
{
	struct sw_notes notes = {0};
	struct sw_running others;
	bool usable = true;

	sw_running_read_started(&others, task->host, task->name);

	const char **why =
	    sw_devices_withheld(task->host, &(struct sw_queue){others.task, others.count}, &notes);

	for (int gpu = 0; gpu < task->host->cluster.gpus; gpu++)
		usable &= why[gpu] == NULL || !sw_task_holds(task, gpu);
	sw_running_free(&others);
	sw_notes_free(&notes);
	return usable;
}

const char *
sw_devices_uuid(struct sw_state *state, int gpu)
{
	struct devices ours;
	struct sw_error ignored;

	ours.device = sw_rows_read(
	    &table, sw_state_path(state, "gpus.tsv"), &ours.count, &state->arena, &ignored);
	if (count_in_order(&ours) == ours.count || (size_t)gpu >= ours.count)
		return NULL;
	return ours.device[gpu].uuid;
}
