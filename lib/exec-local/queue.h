/* All of the tasks, and which of them holds each GPU. */
#ifndef SW_EXEC_LOCAL_QUEUE_H
#define SW_EXEC_LOCAL_QUEUE_H

#include "exec-local/task.h"

struct sw_queue {
	struct sw_task *task;
	size_t count;
};

/* Reads every task, and closes runs that ended unsupervised. Free it even after a failure. */
int sw_queue_read(struct sw_queue *queue, struct sw_host *host, struct sw_error *e);

/* Whether the task has an open run on the GPU of this index. */
bool sw_queue_holds(const struct sw_task *task, int gpu);

/* Whether the task has ended, and its command for the end is still to be run. */
bool sw_queue_must_notify(struct sw_task *task);

/*
 * Drops the tasks that the latest record shows as archived, once nothing is left to do for them.
 * Brings back any other task whose folder has gone, and applies keep-jobs to jobs/.
 */
int sw_queue_prune(struct sw_host *host, struct sw_error *e);

void sw_queue_free(struct sw_queue *queue);

#endif
