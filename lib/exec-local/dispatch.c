#include "exec-local/dispatch.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/journal.h"
#include "exec-local/machine.h"
#include "exec-local/proctrack.h"
#include "exec-local/running.h"
#include "exec-local/upgrade.h"
#include "model/fit.h"
#include "os/clock.h"

#define SHARE_SLACK 1e-9

static bool
has_supervisor(struct sw_task *task)
{
	const struct sw_run *run = sw_task_supervised_run(task);

	return run != NULL && sw_text_same(run->boot, task->host->boot) &&
	    sw_proc_lives(run->supervisor, run->supervisor_ticks);
}

bool
sw_dispatch_is_supervised(struct sw_task *task)
{
	return has_supervisor(task) || sw_upgrade_supervises(task);
}

void
sw_dispatch_wake(struct sw_task *task)
{
	const struct sw_run *run = sw_task_supervised_run(task);

	if (has_supervisor(task))
		sw_proc_signal(
		    &(struct sw_proc){run->supervisor, .start_ticks = run->supervisor_ticks},
		    SW_WAKE_SIGNAL);
	else
		sw_upgrade_wake(task);
}

void
sw_dispatch_stop(struct sw_task *task, enum sw_stop_cause cause, const char *detail)
{
	size_t runs = task->runs;
	struct sw_error ignored;

	sw_host_lock(task->host);
	if (sw_journal_load(task, &ignored) == 0 && task->runs == runs &&
	    sw_task_open_run(task) != NULL && sw_task_open_run(task)->stop == SW_NO_STOP)
		sw_journal_add(task, SW_EVENT_STOP, sw_wallclock_now(),
		    &(struct sw_run){.stop = cause, .detail = detail}, &ignored);
	sw_host_unlock(task->host);
	sw_dispatch_wake(task);
}

static bool
holds_any(const struct sw_task *task, const char *place)
{
	for (int gpu; (gpu = sw_machine_next_gpu(&task->host->cluster, &place)) != -1;)
		if (sw_task_holds(task, gpu))
			return true;
	return false;
}

/*
 * Done if the run has room on its GPUs, and pending if it will once the jobs that were told to stop
 * have gone. Only parts can meet, and a part has one GPU, so one sum of shares serves.
 */
static enum sw_result_kind
check_holders(const struct sw_task *task, const struct sw_run *own, struct sw_error *e)
{
	double staying = sw_run_share(own), leaving = 0;
	const char *holder = NULL, *leaver = NULL;
	enum sw_result_kind result = SW_RESULT_FAILED;
	struct sw_running r;

	if (sw_running_read(&r, task->host, e) == -1)
		goto out;
	for (const struct sw_task *other = r.task; other < r.task + r.count; other++) {
		const struct sw_run *run = sw_task_open_run(other);

		if (!holds_any(other, own->place.text) || strcmp(other->name, task->name) == 0)
			continue;
		if (run->stop == SW_NO_STOP) {
			staying += sw_run_share(run);
			holder = other->name;
		} else if (run->pid != 0 || run->supervisor == 0) {
			leaving += sw_run_share(run);
			leaver = other->name;
		}
	}
	if (staying > 1 + SHARE_SLACK)
		result = sw_result_with(SW_RESULT_SKIPPED, e, "%s holds its GPUs", holder);
	else if (staying + leaving > 1 + SHARE_SLACK)
		result = sw_result_with(SW_RESULT_PENDING, e, "it waits for %s to stop", leaver);
	else
		result = SW_RESULT_DONE;
out:
	sw_running_free(&r);
	return result;
}

bool
sw_dispatch_must_wait(struct sw_task *task)
{
	struct sw_error e;

	return check_holders(task, sw_task_open_run(task), &e) != SW_RESULT_DONE;
}

void
sw_dispatch_wake_waiting(struct sw_host *host)
{
	struct sw_running r;
	struct sw_error ignored;

	sw_running_read(&r, host, &ignored);
	for (struct sw_task *task = r.task; task < r.task + r.count; task++)
		if (sw_task_open_run(task) != NULL && sw_task_open_run(task)->pid == 0)
			sw_dispatch_wake(task);
	sw_running_free(&r);
}

/* Why the job gets no run now, or NULL. */
static const char *
obstacle(struct sw_task *task, const char *place)
{
	if (place == NULL && sw_task_supervised_run(task) != NULL)
		return sw_dispatch_is_supervised(task) ? "it has a supervisor" : NULL;
	if (place == NULL)
		return sw_task_owes_on_end(task) ? NULL : "it has no run";
	if (sw_task_open_run(task) != NULL)
		return sw_task_open_run(task)->stop ? "it must stop first" : "it runs already";
	if (sw_task_due_ending(task).outcome != SW_NO_OUTCOME)
		return "it has ended";
	return task->changes.held == SW_YES ? "it is held" : NULL;
}

/* The journal has what a run was given, so that others need not read its request. */
static void
grant(struct sw_run *run, const struct sw_task *task)
{
	const struct sw_cluster *cluster = &task->host->cluster;
	const struct sw_job *job = &task->request.job;
	const char *place = run->place.text;
	int gpu = sw_machine_next_gpu(cluster, &place);

	run->mem_gib = job->shape.mem_gib;
	run->gpu_mem_gib = job->shape.gpu_mem_gib;
	if (gpu != -1 && gpu < cluster->gpus && job->shape.gpu_mem_gib > 0)
		run->gpu_share = fmin(1,
		    sw_fit_share(job, &cluster->pool[cluster->node[cluster->node_of[gpu]].pool]));
}

static bool
dispatch(struct sw_task *task, const char *place, enum sw_result_kind *result, struct sw_error *e)
{
	struct sw_run run = {
	    {.text = place}, task->host->boot, getpid(), sw_proctrack_start_ticks(getpid())};
	const struct sw_run *open = sw_task_supervised_run(task);
	const char *why = obstacle(task, place);

	if (why != NULL) {
		*result = sw_result_with(
		    open != NULL && open->stop ? SW_RESULT_PENDING : SW_RESULT_SKIPPED, e, "%s",
		    why);
		return false;
	}
	if (place != NULL)
		grant(&run, task);
	if ((*result = place != NULL ? check_holders(task, &run, e) : SW_RESULT_DONE) >
	    SW_RESULT_PENDING)
		return false;
	if (sw_journal_add(task, open != NULL ? SW_EVENT_ADOPT : SW_EVENT_DISPATCH,
		sw_wallclock_now(), &run, e) == -1)
		*result = SW_RESULT_FAILED;
	return *result != SW_RESULT_FAILED;
}

bool
sw_dispatch(
    struct sw_task *task, const char *place, enum sw_result_kind *result, struct sw_error *e)
{
	*result = SW_RESULT_FAILED;
	sw_host_lock(task->host);

	bool dispatched = sw_journal_load(task, e) == 0 && dispatch(task, place, result, e);

	sw_host_unlock(task->host);
	return dispatched;
}
