#include "exec-local/intake.h"

#include <math.h>
#include <stdio.h>

#include "exec-local/holds.h"
#include "exec-local/journal.h"
#include "exec-local/lookup.h"
#include "exec-local/sweep.h"
#include "os/files.h"

/* A job that is still to end counts as done here, and is left to sw_holds_settle. */
static int
outcome_if_ended(struct sw_host *host, const char *name)
{
	struct sw_task task = sw_task_blank(host, name);
	struct sw_error ignored;
	int outcome = SW_DONE;

	if (!sw_journal_is_queued(host, name))
		outcome = sw_lookup_outcome(host, name);
	else if (sw_journal_load(&task, &ignored) == 0 && sw_task_ended(&task))
		outcome = task.ending.outcome;
	sw_task_free(&task);
	return outcome;
}

/* Ends the draft if a job that it needs has ended other than as done, or is unknown. */
static int
check_needed(struct sw_task *draft, struct sw_error *e)
{
	for (const char **job = sw_request_list(draft->request.job.after, &draft->arena); *job;
	     job++) {
		if (!sw_request_name_ok(*job))
			return sw_refuse(e, "after: %.80s: no such job", *job);

		int outcome = outcome_if_ended(draft->host, *job);

		if (outcome != SW_DONE)
			draft->ending =
			    sw_holds_skipped(*job, outcome, draft->owner.submit, &draft->arena);
	}
	return 0;
}

/* A name is free unless a job has it. What an interrupted intake of this request left is no job. */
static bool
is_taken(const struct sw_task *draft, const char *name)
{
	struct sw_task task = sw_task_blank(draft->host, name);
	struct stat log;
	bool taken;

	if (sw_lookup_events(&task))
		taken = task.owner.uid != draft->owner.uid || task.runs > 0 ||
		    (sw_task_ended(&task) && task.owner.submit != draft->owner.submit);
	else
		taken = lstat(sw_task_public(&task, "log"), &log) == 0 &&
		    (log.st_size > 0 || (log.st_uid != draft->owner.uid && log.st_uid != 0));
	sw_task_free(&task);
	return taken;
}

static struct sw_task
task_of(struct sw_task *draft, const struct sw_sweep *sweep, size_t row, struct sw_arena *arena)
{
	struct sw_request request = sw_sweep_row(sweep, row, arena);
	struct sw_task task = sw_task_blank(draft->host, request.job.name);

	task.request = request;
	task.owner = draft->owner;
	task.owner.row = sw_sweep_is(&draft->request) ? (int)row + 1 : 0;
	return task;
}

/* The journal comes last, since it makes the job exist. */
static int
queue_task(
    struct sw_task *task, const struct sw_task *draft, const char *shared, struct sw_error *e)
{
	struct sw_job_update changes = sw_no_update;
	double time = draft->owner.submit;
	const struct sw_host_options *admin = &task->host->options;
	double asked_s = task->request.job.limit_s;
	double limit_s =
	    fmin(isnan(asked_s) ? admin->default_limit_s : asked_s, admin->max_limit_s);

	changes.held = draft->request.changes.held;
	changes.priority = draft->request.changes.priority;
	if (limit_s != asked_s)
		changes.limit_s = limit_s;
	if (sw_task_publish(task, shared, e) == -1)
		return -1;
	if (!sw_journal_read(task)) {
		sw_journal_note(task, SW_EVENT_SUBMIT, time, &task->owner);
		if (changes.held != SW_UNCHANGED || !isnan(changes.priority) ||
		    !isnan(changes.limit_s))
			sw_journal_note(task, SW_EVENT_CHANGE, time, &changes);
	}
	if (draft->ending.outcome != SW_NO_OUTCOME)
		sw_journal_note(task, SW_EVENT_END, time, &draft->ending);
	return sw_journal_create(task, e);
}

static int
keep_request(struct sw_task *task, const char *request, struct sw_error *e)
{
	const char *path = sw_task_request_path(task);

	if (rename(request, path) == -1)
		return sw_files_fail(path, e);
	if (sw_host_sync(task->host, path, e) == -1)
		return -1;
	return sw_host_sync(task->host, sw_state_path(&task->host->state, "exec/requests"), e);
}

int
sw_intake(struct sw_task *draft, const char *request, struct sw_error *e)
{
	struct sw_arena *arena = &draft->arena;
	const char *shared = NULL;
	struct sw_sweep sweep;
	int status = 0;

	if (sw_sweep_open(&sweep, &draft->request, arena, e) == -1 || check_needed(draft, e) != 0)
		return SW_REFUSED;
	for (size_t row = 0; row < sweep.rows; row++)
		if (is_taken(draft, sw_sweep_row(&sweep, row, arena).job.name))
			return sw_refuse(e, "the name is taken");
	for (size_t row = 0; status == 0 && row < sweep.rows; row++) {
		struct sw_task task = task_of(draft, &sweep, row, arena);

		if (row == 0 && request != NULL)
			status = keep_request(&task, request, e);
		if (status == 0)
			status = queue_task(&task, draft, shared, e);
		if (row == 0)
			shared = sw_arena_text(arena, sw_task_public(&task, "request.tsv"));
		sw_task_free(&task);
	}
	return status;
}
