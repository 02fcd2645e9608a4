#include "exec-local/holds.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/number.h"

static void
index_tasks(struct sw_index *names, const struct sw_queue *queue)
{
	for (size_t i = 0; i < queue->count; i++)
		sw_index_add(names, queue->task[i].name, i);
}

static bool
waits(const struct sw_task *task)
{
	return task->ending.outcome == SW_NO_OUTCOME && sw_task_open_run(task) == NULL;
}

/*
 * The first job that the task needs and that has not ended as done, or with `failed` the first that
 * never will; or NULL. One that has left the queue was done, or the task would have been cancelled.
 */
static const struct sw_task *
find_needed(const struct sw_queue *queue, const struct sw_index *names, const struct sw_task *task,
    bool failed)
{
	struct sw_arena arena = {0};
	const struct sw_task *found = NULL;

	if (task->request.job.after == NULL)
		return NULL;
	for (const char **name = sw_request_after(&task->request, &arena); *name && !found;
	     name++) {
		size_t i = sw_index_find(names, *name);
		int outcome = i == SW_NONE ? SW_DONE : queue->task[i].ending.outcome;

		if (outcome != SW_DONE && (!failed || outcome != SW_NO_OUTCOME))
			found = &queue->task[i];
	}
	sw_arena_free(&arena);
	return found;
}

int
sw_holds_skip(struct sw_task *task, const char *needed, int outcome, double now, struct sw_error *e)
{
	task->ending = (struct sw_ending){SW_CANCELLED, now,
	    sw_arena_printf(&task->arena, "it needed %s, which %s", needed,
		outcome == SW_FAILED          ? "failed"
		    : outcome == SW_CANCELLED ? "was cancelled"
					      : "was lost or refused"),
	    .skipped = true};
	return sw_task_write_ending(task, e);
}

int
sw_holds_settle(struct sw_queue *queue, double now, struct sw_error *e)
{
	struct sw_task *end = queue->task + queue->count;
	struct sw_index names = {0};
	int status = 0;

	index_tasks(&names, queue);
	for (struct sw_task *task = queue->task; status == 0 && task < end; task++)
		status = sw_task_settle(task, e);
	for (bool again = true; again;) {
		again = false;
		for (struct sw_task *task = queue->task; status == 0 && task < end; task++) {
			const struct sw_task *needed =
			    waits(task) ? find_needed(queue, &names, task, true) : NULL;

			if (needed != NULL) {
				status = sw_holds_skip(
				    task, needed->name, needed->ending.outcome, now, e);
				again = true;
			}
		}
	}
	sw_index_free(&names);
	return status;
}

static bool
same_sweep(const struct sw_task *a, const struct sw_task *b)
{
	return a->owner.uid == b->owner.uid && a->request.sweep != NULL &&
	    b->request.sweep != NULL && strcmp(a->request.sweep, b->request.sweep) == 0;
}

static double
priority_of(const struct sw_task *task)
{
	return isnan(task->changes.priority) ? 0 : task->changes.priority;
}

/* The job as the last round planned it, or NULL. */
static const struct sw_job *
last_planned(const struct sw_holds *h, const char *name)
{
	return h->last.count > 0 ? sw_jobs_find(&h->last, name) : NULL;
}

static void
find_ready(struct sw_holds *h)
{
	const struct sw_queue *queue = h->queue;

	h->ready = sw_arena_alloc(&h->arena, queue->count * sizeof *h->ready);
	h->capped = sw_arena_alloc(&h->arena, queue->count * sizeof *h->capped);
	for (size_t i = 0; i < queue->count; i++) {
		const struct sw_task *task = &queue->task[i];
		const struct sw_job *last = last_planned(h, task->name);
		int most = task->request.max_running, running = 0;

		h->ready[i] = waits(task) && task->changes.held != SW_YES &&
		    task->request.job.gpus <= h->usable_gpus &&
		    (last == NULL || last->status != SW_UNFIT) &&
		    find_needed(queue, &h->names, task, false) == NULL;
		for (const struct sw_task *t = queue->task; most && t < queue->task + queue->count;
		     t++)
			running += sw_task_open_run(t) != NULL && same_sweep(t, task);
		h->capped[i] = most > 0 && running >= most;
	}
}

void
sw_holds_open(struct sw_holds *h, struct sw_host *host)
{
	const char *path = sw_state_path(&host->state, "latest/decisions.tsv.gz");
	struct sw_error ignored;

	/* Without the last decisions, only the time spent held so far is forgotten. */
	if (sw_jobs_read(&h->last, path, SW_PIPELINE, &ignored) == -1) {
		sw_jobs_free(&h->last);
		h->last = (struct sw_jobs){0};
	}
	index_tasks(&h->names, h->queue);
	for (size_t i = 0; i < h->queue->count && h->ready == NULL; i++)
		if (priority_of(&h->queue->task[i]) != 0)
			find_ready(h);
}

/* A job of the same owner that is to start first, or NULL. Jobs without GPUs queue separately. */
static struct sw_task *
find_ahead(const struct sw_holds *h, const struct sw_task *task)
{
	for (size_t i = 0; h->ready != NULL && i < h->queue->count; i++) {
		struct sw_task *other = &h->queue->task[i];

		if (h->ready[i] && other->owner.uid == task->owner.uid &&
		    priority_of(other) > priority_of(task) &&
		    (other->request.job.gpus == 0) == (task->request.job.gpus == 0) &&
		    (!h->capped[i] || same_sweep(other, task)))
			return other;
	}
	return NULL;
}

/* Each round adds the time since the last one, if that held the job for whatever reason. */
static double
time_held(const struct sw_holds *h, struct sw_task *task, const struct sw_job *job)
{
	const struct sw_job *last = last_planned(h, job->name);
	double until = fmin(h->now, job->finish);

	if (last == NULL)
		return 0;

	/* A job that is being cancelled on its GPUs is planned as held, but is not. */
	bool held = last->status == SW_HELD &&
	    !(job->lease->starts > 0 && sw_task_has_flag(task, "cancelled"));
	double held_s = last->held_s + (held ? fmax(0, until - last->now) : 0);

	return sw_number_round(fmin(held_s, until - job->submit), 3);
}

/* A sweep's quota is named after its owner too, so that nobody else can fill it. */
static const char *
quotas_of(struct sw_task *task)
{
	const struct sw_request *request = &task->request;
	const char *quotas = NULL;

	if (request->max_running > 0 && request->sweep != NULL)
		quotas = sw_arena_printf(&task->arena, "%" PRId64 "/%s:jobs=%d", task->owner.uid,
		    request->sweep, request->max_running);
	if (request->job.gpus == 0)
		quotas = sw_arena_printf(&task->arena, "%s%scpu-jobs:jobs=%d", quotas ? quotas : "",
		    quotas ? "," : "", task->host->options.cpu_jobs);
	return quotas;
}

void
sw_holds_describe(struct sw_holds *h, struct sw_task *task, struct sw_job *job)
{
	const struct sw_task *needed = find_needed(h->queue, &h->names, task, false);
	struct sw_task *ahead;

	job->held_s = time_held(h, task, job);
	job->quotas = quotas_of(task);
	/* Naming one is enough to hold it, and keeps the records small after a large sweep. */
	job->after = needed != NULL ? needed->name : NULL;
	if (!waits(task))
		return;
	if (task->changes.held == SW_YES) {
		job->held = true;
		sw_notes_add(h->notes, job->name, SW_NOTE, "it is held until sw-job releases it");
	} else if ((ahead = find_ahead(h, task)) != NULL) {
		job->held = true;
		sw_notes_add(h->notes, job->name, SW_NOTE,
		    "it waits for the start of %s, to which its owner gave a higher priority",
		    ahead->name);
	}
	/* The start of a job that others wait for must bring another round. */
	if (h->ready != NULL && h->ready[task - h->queue->task])
		sw_watch_add(h->watch, sw_task_path(task, "runs.tsv"), &h->arena);
}

void
sw_holds_free(struct sw_holds *h)
{
	sw_jobs_free(&h->last);
	sw_index_free(&h->names);
	sw_arena_free(&h->arena);
}
