/* When Slurm's two schedulers run and how far they look, and what the simulator leaves out. */
#ifndef SW_SLURM_SCHED_PARAMETERS_H
#define SW_SLURM_SCHED_PARAMETERS_H

#include "slurm-parse/config.h"

/* Without a configuration. Age and size then have a tenth of it. */
enum { SW_ASSUMED_FAIRSHARE_WEIGHT = 10000 };

/* The groups of jobs for which the tests of one backfill pass can be limited. */
enum { SW_OF_USER, SW_OF_PARTITION, SW_OF_USER_IN_PARTITION, SW_OF_ASSOCIATION, SW_TEST_GROUPS };

/* Named as in slurm.conf(5), but all times are seconds. What is off or unlimited is INFINITY. */
struct sw_sched_parameters {
	double batch_sched_delay, sched_interval, default_queue_depth;
	double bf_interval, bf_window, bf_resolution;
	double bf_max_job_test, bf_max_job_start, bf_max_job[SW_TEST_GROUPS];
	double calc_period;
};

/*
 * What the configuration says, or else Slurm's default. Without a file, Slurm is at its best: it
 * has fresh priorities and backfills at every event, and it looks ahead without end.
 */
struct sw_sched_parameters sw_sched_parameters_of(const struct sw_slurm_config *config);

/* Adds to a list, which may be NULL, the settings that affect waits and are not simulated. */
const char *sw_sched_unmodelled(
    const char *list, const struct sw_slurm_config *config, struct sw_arena *arena);

#endif
