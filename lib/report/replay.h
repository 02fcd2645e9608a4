/* One replay of a history on one cluster, under Slurm and under each level of this planner. */
#ifndef SW_REPORT_REPLAY_H
#define SW_REPORT_REPLAY_H

#include "report/real_jobs.h"
#include "sim/sim.h"

/* The runs, in the order of their rows. Those after SW_RUN_SLURM are this planner's. */
enum sw_compared_run {
	SW_RUN_REAL,
	SW_RUN_SLURM,
	SW_RUN_PREEMPT_NONE,
	SW_RUN_PREEMPT_SOME,
	SW_RUN_PREEMPT_ALL,
	SW_RUN_ADVISORY,
	SW_RUNS,
};

extern const char *const sw_compared_run_names[SW_RUNS];

struct sw_replay_inputs {
	struct sw_real_jobs jobs;
	const char *config, *qos, *accounts; /* files, or NULL */
	const char *scratch;                 /* a file that each replay may replace */
	struct sw_settings slurm, planner;
	void (*progress)(const struct sw_sim *sim); /* or NULL */
};

struct sw_replay_cluster {
	const char *path; /* its table, or NULL */
	int gpus;         /* if it has none */
	bool candidate;   /* for capacity planning: types are free, and no run preempts */
};

/*
 * Fills a table of results for each run; that of a run which is left out stays empty. Repeat 0 has
 * the real submit times, and the others jittered ones. Free the tables even after a failure.
 */
int sw_replay(struct sw_job_results results[SW_RUNS], const struct sw_replay_inputs *in,
    struct sw_replay_cluster cluster, int repeat, struct sw_error *e);

#endif
