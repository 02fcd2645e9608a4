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

	struct sw_jobs last;   /* the previous round's decisions */
	struct sw_index names; /* of the queue's tasks */
	bool *ready, *capped;  /* by task: it could start now; or could but for its sweep's cap */
	struct sw_arena arena;
};

/* Writes the ending of each task that has ended, and cancels those that needed one that failed. */
int sw_holds_settle(struct sw_queue *queue, double now, struct sw_error *e);

/* Ends a task because a job that it needs has this outcome, or with none is unknown. */
int sw_holds_skip(
    struct sw_task *task, const char *needed, int outcome, double now, struct sw_error *e);

void sw_holds_open(struct sw_holds *h, struct sw_host *host);

/* Sets the job's held, held_s, after and quotas. Its times must be set already. */
void sw_holds_describe(struct sw_holds *h, struct sw_task *task, struct sw_job *job);

/* Also accepts a zeroed struct. */
void sw_holds_free(struct sw_holds *h);

#endif
