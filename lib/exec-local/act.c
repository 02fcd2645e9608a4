#include <string.h>
#include <unistd.h>

#include "base/list.h"
#include "exec-local/dispatch.h"
#include "exec-local/executor.h"
#include "exec-local/handover.h"
#include "exec-local/idle.h"
#include "exec-local/journal.h"
#include "exec-local/repair.h"
#include "exec-local/supervisor.h"
#include "exec-local/upgrade.h"
#include "lease/lease.h"
#include "model/scaling.h"
#include "os/clock.h"
#include "table/content.h"
#include "table/rows.h"

/* Whether these actions start the running task again on another number of GPUs. */
static bool
is_resized(const struct sw_task *task, const struct sw_action *action, size_t count)
{
	struct sw_error ignored;

	for (const struct sw_action *x = action; x < action + count; x++) {
		struct sw_gpus place = {.text = x->place};

		if (x->action == SW_CREATE && strcmp(x->job, task->name) == 0)
			return sw_gpus_check(&place, &ignored) == 0 &&
			    place.count != sw_task_open_run(task)->place.count;
	}
	return false;
}

static int
lapse(struct sw_task *task, const struct sw_action *action, size_t count, struct sw_error *e)
{
	const struct sw_run *run = sw_task_open_run(task);

	if (run == NULL)
		return sw_result_with(SW_RESULT_SKIPPED, e, "it has ended already");
	if (run->pid != 0 && (!task->request.job.preemptible || task->stalled))
		return sw_result_with(SW_RESULT_SKIPPED, e, "it may not be preempted");

	struct sw_run stop = {
	    .stop = is_resized(task, action, count) ? SW_STOP_RESIZED : SW_STOP_PREEMPTED};

	if (run->stop == SW_NO_STOP &&
	    sw_journal_add(task, SW_EVENT_STOP, sw_wallclock_now(), &stop, e) == -1)
		return SW_RESULT_FAILED;
	sw_dispatch_wake(task);
	task->host->preempting = true;
	if (run->pid == 0)
		return sw_result_with(SW_RESULT_SKIPPED, e, "it had not started, and is withdrawn");
	return sw_result_with(SW_RESULT_PENDING, e, "it is told to stop");
}

static int
check_place(const struct sw_task *task, const char *text, struct sw_error *e)
{
	struct sw_gpus place = {.text = text};
	struct sw_job job = task->request.job;

	if (sw_gpus_check(&place, e) == -1 ||
	    sw_scaling_parse(&job, &task->host->state.arena, e) == -1)
		return -1;
	if (text == NULL || !sw_scaling_names(&job, place.count))
		return sw_fail(e, "place: %d GPUs for a job that needs %d", place.count,
		    task->request.job.gpus);
	sw_gpus_resolve(&place, &task->host->cluster, &task->host->state.arena);
	for (int i = 0; i < place.count; i++)
		if (place.gpu[i] == -1)
			return sw_fail(e, "place: %.200s is not on this machine", text);
	return 0;
}

static int
do_action(struct sw_host *host, const struct sw_action *x, const struct sw_action *action,
    size_t count, struct sw_error *e)
{
	struct sw_task task;
	int result = SW_RESULT_FAILED;

	if (!sw_journal_is_queued(host, x->job))
		return sw_result_with(SW_RESULT_SKIPPED, e, "there is no such job");
	sw_host_lock(host);

	bool opened = sw_repair_open(&task, host, x->job, e) == 0;

	if (opened && x->action == SW_LAPSE)
		result = lapse(&task, action, count, e);
	sw_host_unlock(host);
	if (opened && x->action == SW_CREATE && check_place(&task, x->place, e) == 0)
		result = sw_supervisor_start(&task, x->place, e);
	sw_task_free(&task);
	return result;
}

static void
do_actions(struct sw_host *host, const struct sw_action *action, size_t count,
    enum sw_action_kind kind, struct sw_results *results)
{
	struct sw_error e;

	for (const struct sw_action *x = action; x < action + count; x++)
		if (x->action == (int)kind) {
			int result = do_action(host, x, action, count, &e);

			sw_results_add(
			    results, x->job, kind == SW_LAPSE ? "lapse" : "create", result, e.text);
		}
}

/* Runs the commands for the end that gathering has found due. */
static void
run_on_end(struct sw_host *host, struct sw_results *results)
{
	const char *path = sw_state_path(&host->state, SW_ON_END_LIST);
	struct sw_content list;
	struct sw_error e;

	sw_content_load(&list, path, SIZE_MAX, &host->state.arena, &e);
	for (const char *name; (name = sw_list_take(&list.data, "\n", &host->state.arena));) {
		struct sw_task task = {0};

		if (sw_journal_is_queued(host, name) &&
		    (sw_repair_open(&task, host, name, &e) == -1 ||
			sw_supervisor_start(&task, NULL, &e) == SW_RESULT_FAILED))
			sw_results_add(results, name, "on-end", SW_RESULT_FAILED, e.text);
		sw_task_free(&task);
	}
	unlink(path);
}

int
sw_local_act(struct sw_host *host, const char *path, struct sw_results *results, struct sw_error *e)
{
	static const struct sw_table table = {.fields = sw_action_fields,
	    .required = "job action place?",
	    .size = sizeof(struct sw_action)};
	size_t count;
	const struct sw_action *action =
	    sw_rows_read(&table, path != NULL ? path : "-", &count, &host->state.arena, e);

	if (action == NULL || sw_upgrade(host, e) == -1)
		return -1;
	if (sw_state_paused(&host->state) != NULL)
		return sw_fail(e, "%s: actions are paused", host->state.dir);
	sw_handover_plan(host, path);
	do_actions(host, action, count, SW_LAPSE, results);
	do_actions(host, action, count, SW_CREATE, results);
	run_on_end(host, results);
	sw_idle_reclaim(host);
	return 0;
}
