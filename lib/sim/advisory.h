/*
 * This planner as it is deployed on Slurm. Slurm starts and backfills every job, at any moment.
 * Once a round the planner reorders the queue, and requeues preemptible jobs that stand in the way
 * of a job that it wants to start. It needs the clock SW_CLOCK_EVENTS.
 */
#ifndef SW_SIM_ADVISORY_H
#define SW_SIM_ADVISORY_H

#include "sim/policy.h"

extern const struct sw_policy sw_policy_advisory;

#endif
