/* What keeps a job waiting even on an idle cluster: its `after` and its `quotas`. See sw-jobs(5).
 */
#ifndef SW_MODEL_ELIGIBLE_H
#define SW_MODEL_ELIGIBLE_H

#include "model/jobs.h"
#include "model/settings.h"

/*
 * These hold each active job that has no GPUs yet and must wait for another job, or for a quota,
 * and give it a reason. A job becomes unfit if it can never run. Every job's status must be set
 * already. Quotas come second, since only active jobs claim a part.
 */
void sw_eligible_hold_after(struct sw_jobs *jobs);
void sw_eligible_hold_quotas(struct sw_jobs *jobs, const struct sw_settings *settings);

#endif
