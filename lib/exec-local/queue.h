/* The jobs that have not ended, or that no record has archived yet. */
#ifndef SW_EXEC_LOCAL_QUEUE_H
#define SW_EXEC_LOCAL_QUEUE_H

#include "exec-local/task.h"
#include "round/job_history.h"

struct sw_queue {
	struct sw_task *task; /* in the order of their names */
	size_t count;
	struct sw_index names;
	struct sw_job_history roster; /* of the latest record */
};

/*
 * Puts back the jobs whose place in the queue has been lost, and applies keep-jobs to jobs/. The
 * queue must be zeroed. Free it even after a failure.
 */
int sw_queue_open(struct sw_queue *queue, struct sw_host *host, struct sw_error *e);

/* Reads every task, closes runs that ended unsupervised, and drops the tasks that are archived. */
int sw_queue_read(struct sw_queue *queue, struct sw_host *host, struct sw_error *e);

void sw_queue_free(struct sw_queue *queue);

#endif
