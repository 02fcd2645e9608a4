/* One replay of a history on one cluster, under Slurm and under each level of this planner. */
#ifndef SW_REPORT_REPLAY_H
#define SW_REPORT_REPLAY_H

#include "report/real_jobs.h"
#include "sim/sim.h"

/* The runs, in the order of their rows. The last two are Slurm with one simple change. */
enum sw_compared_run {
	SW_RUN_REAL,
	SW_RUN_SLURM,
	SW_RUN_PREEMPT_NONE,
	SW_RUN_PREEMPT_SOME,
	SW_RUN_PREEMPT_ALL,
	SW_RUN_ADVISORY,
	SW_RUN_QUICK,
	SW_RUN_SHORT,
	SW_RUNS,
};

/* So many are in the tables of runs. Those after SW_RUN_SLURM are this planner's. */
enum { SW_LISTED_RUNS = SW_RUN_QUICK };

extern const char *const sw_compared_run_names[SW_RUNS];

struct sw_replay_inputs {
	struct sw_real_jobs jobs;
	const char *free_trace; /* from sw_real_jobs_write_free */
	const char *accounts;
	struct sw_slurm_options site; /* its files, same_class and phase_s */
	struct sw_settings slurm, planner;
	void (*progress)(const struct sw_sim *sim); /* or NULL */

	/* From sw_site_read. */
	bool can_be_quicker;      /* if not, SW_RUN_QUICK is left out */
	double short_weight;      /* for SW_RUN_SHORT, which is left out if it is 0 */
	bool ignores_raises;      /* its priorities have no SiteFactor */
	bool merged;              /* site.same_class was set, since all jobs are of one class */
	size_t without_room;      /* jobs that the weights leave next to no room to raise */
	bool weighs_associations; /* their priorities count */
	int gpus_not_up;
	bool has_features;      /* so a job may have asked for a type without naming it */
	const char *unmodelled; /* a list of settings, or NULL */
};

struct sw_replay_cluster {
	const char *path; /* its table, or NULL */
	int gpus;         /* if it has none */
	bool candidate;   /* for capacity planning: no run preempts */
	bool free_types;  /* a job may use any type, unless it named one */
	bool by_node;     /* its nodes are the real ones */
};

/*
 * Fills a table of results for each run; that of a run which is left out stays empty. Repeat 0 has
 * the real submit times, and the others jittered ones. Free the tables even after a failure.
 */
int sw_replay(struct sw_job_results results[SW_RUNS], const struct sw_replay_inputs *in,
    struct sw_replay_cluster cluster, int repeat, struct sw_error *e);

#endif
