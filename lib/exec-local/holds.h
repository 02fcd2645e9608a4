/* What keeps a task from competing: a hold, the jobs that it needs, a cap, or its owner's order. */
#ifndef SW_EXEC_LOCAL_HOLDS_H
#define SW_EXEC_LOCAL_HOLDS_H

#include "exec-local/queue.h"
#include "model/jobs.h"
#include "round/notes.h"
#include "round/watch.h"

/* The caller sets the members above the blank line, and zeroes the rest. */
struct sw_holds {
	struct sw_queue *queue;
	struct sw_notes *notes;
	struct sw_watch *watch;
	double now;
	int usable_gpus;

	struct sw_jobs last; /* the previous round's decisions */
	struct sw_index groups;
	struct sw_holds_group *group;
	/* The rows of a sweep share their lists of jobs, which are looked up once for all. */
	const char *after, *after_any, *awaited, *may_fail;
	const struct sw_task *failed;
	struct sw_arena arena;
};

/* The ending of a job that needs one which has this outcome, or with none is unknown. */
struct sw_ending sw_holds_skipped(
    const char *needed, int outcome, double now, struct sw_arena *arena);

/* Ends the tasks whose runs call for that, and cancels those that can no longer start. */
int sw_holds_settle(struct sw_holds *h, struct sw_error *e);

/* Call it after sw_holds_settle, and before the two below. */
void sw_holds_open(struct sw_holds *h, struct sw_host *host);

/*
 * Sets the job's held, held_s, after, may_fail and quotas. Its times must be set already. Returns
 * its --begin if nothing else holds it, or else NAN.
 */
double sw_holds_describe(struct sw_holds *h, struct sw_task *task, struct sw_job *job);

/* Whether the task's command for the end is to be started now. Ask once for each task. */
bool sw_holds_admit_on_end(struct sw_holds *h, struct sw_task *task);

/* Also accepts a zeroed struct. */
void sw_holds_free(struct sw_holds *h);

#endif
