/*
 * Tasks are built in exec/new, synced, and only then moved into the queue, where an unreadable task
 * counts as damaged. A sweep syncs its whole disk at once, and not each file.
 */
/* For syncfs. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include "exec-local/intake.h"

#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "exec-local/holds.h"
#include "exec-local/publish.h"
#include "exec-local/sweep.h"
#include "os/files.h"
#include "table/keyvalue.h"

/* A job that is unknown or has ended other than as done, of those that a submission needs. */
struct unmet {
	const char *job;
	int outcome;
};

/* Those that are still in the queue are left to sw_holds_settle. */
static int
check_needed(struct sw_task *draft, struct unmet *unmet, struct sw_error *e)
{
	struct sw_state *state = &draft->host->state;
	struct sw_arena *arena = &draft->arena;

	for (const char **job = sw_request_after(&draft->request, arena); *job != NULL; job++) {
		if (!sw_request_name_ok(*job))
			return sw_refuse(e, "after: %.80s: no such job", *job);
		if (sw_files_exist(sw_arena_printf(arena, "%s/exec/queue/%s", state->dir, *job)))
			continue;

		int outcome = sw_task_ending_of(state, *job, arena).outcome;

		if (outcome != SW_DONE)
			*unmet = (struct unmet){*job, outcome};
	}
	return 0;
}

struct intake {
	struct sw_task *draft;
	struct sw_sweep sweep;
	struct unmet unmet;
	const char **name, **staged; /* by row; staged is NULL if it is in the queue already */
	const char *first;           /* the first folder that was staged */
};

static int
sync_folder(const struct intake *a, const char *name, struct sw_error *e)
{
	const char *path = sw_state_path(&a->draft->host->state, name);
	int fd = open(path, O_RDONLY | O_CLOEXEC), status = 0;

	if (fd == -1 || (a->sweep.rows > 1 ? syncfs(fd) : fsync(fd)) == -1)
		status = sw_files_fail(path, e);
	if (fd != -1)
		close(fd);
	return status;
}

/* They are the same for every row, and are only ever replaced, so later rows link to them. */
static int
write_other_files(const struct intake *a, struct sw_task *task, struct sw_error *e)
{
	const char *const name[] = {"owner.tsv", "runs.tsv", a->unmet.job ? "end.tsv" : NULL, NULL};

	for (size_t i = 0; a->first != NULL && name[i] != NULL; i++)
		if (link(sw_files_path(&task->arena, a->first, name[i]),
			sw_task_path(task, name[i])) == -1)
			return sw_files_fail(task->folder, e);
	if (a->first != NULL)
		return 0;
	task->owner = a->draft->owner;
	if (sw_keyvalue_write(sw_owner_fields, sw_task_path(task, name[0]), &task->owner, e) ==
		-1 ||
	    sw_task_write_runs(task, e) == -1)
		return -1;
	if (a->unmet.job != NULL)
		return sw_holds_skip(task, a->unmet.job, a->unmet.outcome, task->owner.submit, e);
	task->ending = a->draft->ending;
	return task->ending.outcome != SW_NO_OUTCOME ? sw_task_write_ending(task, e) : 0;
}

static int
build_task(const struct intake *a, struct sw_task *task, const struct sw_request *request,
    struct sw_error *e)
{
	const char *path = sw_task_path(task, "request.tsv");

	if (sw_files_folder(task->folder, 0700, e) == -1 ||
	    sw_request_write(request, path, a->sweep.rows == 1, e) == -1)
		return -1;
	if (sw_request_read(&task->request, path, &task->arena, e) == -1)
		return SW_REFUSED;
	return write_other_files(a, task, e);
}

static int
stage_row(struct intake *a, size_t row, struct sw_error *e)
{
	struct sw_task *draft = a->draft, task;
	struct sw_arena arena = {0};
	struct sw_request request = sw_sweep_row(&a->sweep, row, &arena);
	bool queued = sw_task_read(&task, draft->host, request.job.name, e) == 0;
	int status = 0;

	a->name[row] = sw_arena_text(&draft->arena, task.name);
	if (queued ? task.owner.uid != draft->owner.uid || task.runs > 0
		   : sw_files_exist(task.folder) || sw_files_exist(sw_task_public(&task, ""))) {
		status = sw_refuse(e, "the name is taken");
	} else if (!queued) {
		task.folder = a->staged[row] = sw_arena_printf(
		    &draft->arena, "%s/exec/new/%s", draft->host->state.dir, task.name);
		status = build_task(a, &task, &request, e);
		a->first = a->first != NULL ? a->first : task.folder;
	}
	sw_task_free(&task);
	sw_arena_free(&arena);
	return status;
}

static int
enqueue_row(const struct intake *a, size_t row, struct sw_error *e)
{
	struct sw_task task = sw_task_blank(a->draft->host, a->name[row]);
	int status = a->staged[row] != NULL && rename(a->staged[row], task.folder) == -1
	    ? sw_files_fail(task.folder, e)
	    : 0;

	sw_task_free(&task);
	return status;
}

static int
publish_row(const struct intake *a, size_t row, struct sw_error *e)
{
	struct sw_task task;
	int status = sw_task_read(&task, a->draft->host, a->name[row], e);

	if (status == 0)
		status = sw_task_publish_first(&task, e);
	sw_task_free(&task);
	return status;
}

int
sw_intake(struct sw_task *draft, struct sw_error *e)
{
	const char *staging = sw_state_path(&draft->host->state, "exec/new");
	struct intake a = {draft};

	if (sw_sweep_open(&a.sweep, &draft->request, &draft->arena, e) == -1 ||
	    check_needed(draft, &a.unmet, e) != 0)
		return SW_REFUSED;
	if (sw_files_remove(staging, e) == -1 || sw_files_folder(staging, 0700, e) == -1)
		return -1;

	size_t rows = a.sweep.rows;
	int status = 0;

	a.name = sw_arena_alloc(&draft->arena, rows * sizeof *a.name);
	a.staged = sw_arena_alloc(&draft->arena, rows * sizeof *a.staged);
	for (size_t row = 0; status == 0 && row < rows; row++)
		status = stage_row(&a, row, e);
	if (status == 0 && rows > 1)
		status = sync_folder(&a, "exec/new", e);
	for (size_t row = 0; status == 0 && row < rows; row++)
		status = enqueue_row(&a, row, e);
	/* A folder in jobs/ takes the name for good, so it must not outlast its task in a crash. */
	if (status == 0)
		status = sync_folder(&a, "exec/queue", e);
	for (size_t row = 0; status == 0 && row < rows; row++)
		status = publish_row(&a, row, e);
	return status == 0
	    ? sync_folder(
		  &a, rows > 1 ? "jobs" : sw_files_path(&draft->arena, "jobs", a.name[0]), e)
	    : status;
}
