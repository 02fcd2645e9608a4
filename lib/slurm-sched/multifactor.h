/* Slurm's multifactor priority. See sw-prio(1). */
#ifndef SW_SLURM_SCHED_MULTIFACTOR_H
#define SW_SLURM_SCHED_MULTIFACTOR_H

#include "fairshare/tree.h"
#include "slurm-parse/config.h"
#include "slurm-parse/qos.h"
#include "slurm-sched/batch.h"

/* What a priority depends on besides the job. The pointers are borrowed. */
struct sw_multifactor {
	const struct sw_slurm_config *config;
	const struct sw_qos_list *qos;
	struct sw_tree *tree; /* which may be empty */
	double top_priority;  /* of the associations; set by sw_multifactor_prepare */
};

/*
 * Gives each association without a priority its parent's, and computes the fair-share factors
 * unless the tree has them. Fails if a factor has a weight but its input is missing.
 */
int sw_multifactor_prepare(struct sw_multifactor *m, struct sw_error *e);

/* Sets a waiting job's priority and terms. A failure gives the cause; the caller adds the place. */
int sw_multifactor_job(
    const struct sw_multifactor *m, struct sw_batch_job *job, double now, struct sw_error *e);

/* Does so for all waiting jobs, and sorts the queue. */
int sw_multifactor_queue(
    const struct sw_multifactor *m, struct sw_batch *queue, double now, struct sw_error *e);

#endif
