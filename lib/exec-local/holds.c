#include "exec-local/holds.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/list.h"
#include "base/number.h"
#include "exec-local/journal.h"
#include "os/clock.h"

/* So many commands for the end run at once for one user. A cancelled sweep may have thousands. */
enum { MOST_ON_END = 8 };

/* A user's jobs share so many names in `after`, so one sweep after another keeps records small. */
enum { MOST_AWAITED = 2048, FEWEST_AWAITED = 8 };

/* The rows of one sweep, or one user's jobs with GPUs, or those without. */
struct sw_holds_group {
	int running, failed, on_end, dependents;
	const struct sw_task
	    *first; /* of those that could start now, one of the highest priority */
};

/* The pointer is valid until the next call. */
static struct sw_holds_group *
group_of(struct sw_holds *h, const struct sw_task *task, bool sweep)
{
	uint64_t part = sweep ? sw_name_hash(task->request.sweep) : task->request.job.gpus == 0;
	size_t count = h->groups.count;
	size_t i = sw_index_add_key(&h->groups, sw_key_mix((uint64_t)task->owner.uid, part), count);

	if (i == count)
		*SW_APPEND(h->group, count, &h->arena) = (struct sw_holds_group){0};
	return &h->group[i];
}

/* One that has left the queue was done, or the task would have been cancelled. */
static void
look_up(struct sw_holds *h, const char *list, bool any_outcome, int most, struct sw_text *names)
{
	struct sw_arena arena = {0};
	const char **first = sw_request_list(list, &arena), **name = first + sw_list_count(first);

	for (int awaited = 0; name > first;) {
		size_t i = sw_index_find(&h->queue->names, *--name);
		int outcome = i == SW_NONE ? SW_DONE : h->queue->task[i].ending.outcome;

		if (outcome == SW_NO_OUTCOME && awaited++ < most &&
		    !(any_outcome && sw_list_has(h->after, *name)))
			sw_text_addf(names, "%s%s", names->length > 0 ? "," : "", *name);
		if (outcome > SW_DONE && !any_outcome)
			h->failed = &h->queue->task[i];
	}
	sw_arena_free(&arena);
}

/* Sets h->awaited to jobs that the task waits for, and h->failed to one that bars it. */
static void
find_needed(struct sw_holds *h, const struct sw_task *task)
{
	if (task->request.job.after == h->after && task->request.after_any == h->after_any)
		return;

	int most =
	    (int)fmax(FEWEST_AWAITED, MOST_AWAITED / fmax(1, group_of(h, task, false)->dependents));
	struct sw_text names = {0};

	h->failed = NULL;
	look_up(h, h->after = task->request.job.after, false, most, &names);

	size_t needed = names.length;

	look_up(h, h->after_any = task->request.after_any, true, most, &names);
	h->awaited = sw_arena_text(&h->arena, names.data);
	h->may_fail = names.length > needed ? h->awaited + needed + (needed > 0) : NULL;
	free(names.data);
}

struct sw_ending
sw_holds_skipped(const char *needed, int outcome, double now, struct sw_arena *arena)
{
	return (struct sw_ending){SW_CANCELLED, now,
	    sw_arena_printf(arena, "it needed %s, which %s", needed,
		outcome == SW_FAILED          ? "failed"
		    : outcome == SW_CANCELLED ? "was cancelled"
					      : "was lost or refused"),
	    .skipped = true};
}

/* The ending that the task's runs or other jobs call for. */
static struct sw_ending
due_ending(struct sw_holds *h, struct sw_task *task)
{
	struct sw_ending ending = sw_task_due_ending(task);
	int most = task->request.sweep != NULL ? task->request.max_fails : 0;

	if (ending.outcome != SW_NO_OUTCOME)
		return ending;
	find_needed(h, task);
	if (h->failed != NULL)
		return sw_holds_skipped(
		    h->failed->name, h->failed->ending.outcome, h->now, &h->arena);
	if (most > 0 && task->runs == 0 && group_of(h, task, true)->failed >= most)
		return (struct sw_ending){
		    SW_CANCELLED, h->now, "its sweep has reached --max-fails", .skipped = true};
	return ending;
}

static void
count_failure(struct sw_holds *h, const struct sw_task *task)
{
	if (task->request.sweep != NULL && task->request.max_fails > 0)
		group_of(h, task, true)->failed += task->ending.outcome == SW_FAILED;
}

int
sw_holds_settle(struct sw_holds *h, struct sw_error *e)
{
	struct sw_task *end = h->queue->task + h->queue->count;

	for (const struct sw_task *task = h->queue->task; task < end; task++) {
		count_failure(h, task);
		group_of(h, task, false)->dependents +=
		    task->request.job.after != NULL || task->request.after_any != NULL;
	}
	for (bool again = true; again;) {
		again = false;
		h->after = h->after_any = h->awaited = h->may_fail = NULL;
		h->failed = NULL;
		for (struct sw_task *task = h->queue->task; task < end; task++) {
			if (!sw_task_waits(task))
				continue;

			struct sw_ending ending = due_ending(h, task);

			if (ending.outcome == SW_NO_OUTCOME)
				continue;
			if (sw_journal_settle(task, &ending, e) == -1 ||
			    sw_journal_sync(task, e) == -1)
				return -1;
			count_failure(h, task);
			again = true;
		}
	}
	return 0;
}

static double
priority_of(const struct sw_task *task)
{
	return isnan(task->changes.priority) ? 0 : task->changes.priority;
}

/* Whether it waits for nothing but GPUs, or the cap of its sweep. */
static bool
is_ready(struct sw_holds *h, const struct sw_task *task)
{
	const struct sw_job *last = sw_jobs_find(&h->last, task->name);

	find_needed(h, task);
	return sw_task_waits(task) && task->changes.held != SW_YES &&
	    !(task->request.begin > h->now) && task->request.job.gpus <= h->usable_gpus &&
	    (last == NULL || last->status != SW_UNFIT) && h->awaited == NULL;
}

static void
offer(struct sw_holds_group *group, const struct sw_task *task)
{
	if (group->first == NULL || priority_of(task) > priority_of(group->first))
		group->first = task;
}

void
sw_holds_open(struct sw_holds *h, struct sw_host *host)
{
	const char *path = sw_state_path(&host->state, "latest/decisions.tsv.gz");
	struct sw_task *end = h->queue->task + h->queue->count;
	struct sw_error ignored;

	/* Without the last decisions, only the time spent held so far is forgotten. */
	if (sw_jobs_read(&h->last, path, SW_PIPELINE, &ignored) == -1) {
		sw_jobs_free(&h->last);
		h->last = (struct sw_jobs){0};
	}
	for (struct sw_task *task = h->queue->task; task < end; task++)
		if (sw_task_open_run(task) != NULL && task->request.sweep != NULL)
			group_of(h, task, true)->running++;
		else if (sw_task_supervised_run(task) == &task->on_end)
			group_of(h, task, false)->on_end++;
	/* A row that its sweep's cap keeps waiting goes before the other rows only. */
	for (struct sw_task *task = h->queue->task; task < end; task++) {
		int most = task->request.sweep != NULL ? task->request.max_running : 0;

		if (!is_ready(h, task))
			continue;
		if (task->request.sweep != NULL)
			offer(group_of(h, task, true), task);
		if (most == 0 || group_of(h, task, true)->running < most)
			offer(group_of(h, task, false), task);
	}
}

/* A job of the same owner that is to start first, or NULL. */
static const struct sw_task *
find_ahead(struct sw_holds *h, const struct sw_task *task)
{
	for (int sweep = 0; sweep <= (task->request.sweep != NULL); sweep++) {
		const struct sw_task *first = group_of(h, task, sweep)->first;

		if (first != NULL && priority_of(first) > priority_of(task))
			return first;
	}
	return NULL;
}

/* Each round adds the time since the last one, if that held the job for whatever reason. */
static double
time_held(const struct sw_holds *h, struct sw_task *task, const struct sw_job *job)
{
	const struct sw_job *last = sw_jobs_find(&h->last, job->name);
	double until = fmin(h->now, job->finish);

	if (last == NULL)
		return 0;

	/* A job that is being cancelled on its GPUs is planned as held, but is not. */
	bool held = last->status == SW_HELD && !(job->lease->starts > 0 && task->cancelled > 0);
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
	else if (!isnan(task->host->options.user_gpus))
		quotas = sw_arena_printf(&task->arena, "%s%s%" PRId64 "/user-gpus:gpus=%g",
		    quotas ? quotas : "", quotas ? "," : "", task->owner.uid,
		    task->host->options.user_gpus);
	return quotas;
}

double
sw_holds_describe(struct sw_holds *h, struct sw_task *task, struct sw_job *job)
{
	const struct sw_task *ahead;
	double begin = NAN;
	char when[SW_WALLCLOCK_TEXT];

	job->held_s = time_held(h, task, job);
	job->quotas = quotas_of(task);
	find_needed(h, task);
	job->after = h->awaited;
	job->may_fail = h->may_fail;
	if (!sw_task_waits(task))
		return NAN;
	if (task->changes.held == SW_YES) {
		sw_notes_add(h->notes, job->name, SW_NOTE, "it is held until sw-job releases it");
	} else if (task->request.begin > h->now) {
		sw_notes_add(h->notes, job->name, SW_NOTE, "it is held until %s, its --begin",
		    sw_wallclock_show(when, task->request.begin));
		sw_watch_until(h->watch, task->request.begin, &h->arena);
		begin = job->held ? NAN : task->request.begin;
	} else if ((ahead = find_ahead(h, task)) != NULL) {
		sw_notes_add(h->notes, job->name, SW_NOTE,
		    "it waits for the start of %s, to which its owner gave a higher priority",
		    ahead->name);
	} else {
		return NAN;
	}
	job->held = true;
	return begin;
}

bool
sw_holds_admit_on_end(struct sw_holds *h, struct sw_task *task)
{
	return sw_task_owes_on_end(task) && sw_task_supervised_run(task) == NULL &&
	    group_of(h, task, false)->on_end++ < MOST_ON_END;
}

void
sw_holds_free(struct sw_holds *h)
{
	sw_jobs_free(&h->last);
	sw_index_free(&h->groups);
	sw_arena_free(&h->arena);
}
