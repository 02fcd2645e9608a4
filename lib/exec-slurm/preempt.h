/* One preemption from end to end. sw-exec-slurm(1) lists its steps. */
#ifndef SW_EXEC_SLURM_PREEMPT_H
#define SW_EXEC_SLURM_PREEMPT_H

#include "exec-slurm/victims.h"

/*
 * Starts the job in the place of others, or leaves them running, or restores them. Adds a `create`
 * result for it and a `lapse` result for each job that it tried to stop. It refreshes ctl->queue,
 * so `name` must not point into that.
 */
int sw_preempt(
    struct sw_job_control *ctl, struct sw_victims *v, const char *name, struct sw_error *e);

#endif
