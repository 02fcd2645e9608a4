/*
 * The simulator. It keeps a snapshot of the jobs that are present, plans it with the stages'
 * own functions, and passes over rounds in which no decision could change. See sw-sim(1).
 */
#ifndef SW_SIM_SIM_H
#define SW_SIM_SIM_H

#include "model/job_result.h"
#include "plan/snapshot.h"
#include "sim/truth.h"
#include "table/writer.h"

struct sw_sim;

struct sw_sim_options {
	const struct sw_policy *policy;
	const char *label; /* the results' `run`; NULL for the policy's name */
	double declared_share,
	    preemptible_share; /* of the trace's jobs; NAN leaves them as they are */

	bool hide_speeds; /* the policy takes every type of GPU for as fast as any other */

	double reallocate_s, filter, threshold_s; /* for the baselines */
	const char *command;                      /* for sw_policy_command */
	const char *config, *qos;                 /* files for sw_policy_slurm, or NULL */

	const char *schedule, *forecasts; /* files to write, or NULL */
	const char *record;               /* a folder for the snapshot of round `at`, or NULL */
	int at;
	double until_s; /* give up after so long; the jobs that remain have no finish */
	void (*progress)(
	    const struct sw_sim *sim); /* called every few tenths of a second, or NULL */
};

extern const struct sw_sim_options sw_sim_defaults;

struct sw_sim {
	struct sw_sim_options options;

	/* All that a policy may see. Its jobs are active, and settings.now is the round's start. */
	struct sw_snapshot world;
	size_t *id; /* id[i] < ids is world.jobs.job[i]'s for life, to index a policy's own notes */
	size_t ids;
	bool changed; /* a job has come or gone since the policy last decided */
	void *state;  /* the policy's */

	struct sw_job_results results; /* by id */
	size_t ended;
	long long round;

	double *speed;           /* the true one of each pool */
	struct sw_truth *truth;  /* by id */
	struct sw_jobs arrivals; /* as the policy will see them; the first has id ids - count */
	size_t arrived;
	struct sw_jobs trace;
	double origin; /* the start of round 0 */
	struct sw_writer schedule, forecasts;
};

/*
 * Prepares a run. It takes over *start, and leaves it zeroed: a snapshot, or only settings and a
 * cluster. Its jobs do what `trace` says of them, or else what is forecast; the trace's later jobs
 * arrive in time. `trace` may be NULL. Release *sim with sw_sim_free, even after a failure.
 */
int sw_sim_load(struct sw_sim *sim, const struct sw_sim_options *options, struct sw_snapshot *start,
    const char *trace, struct sw_error *e);

/* Runs until every job that can has finished, and fills in the results. */
int sw_sim_run(struct sw_sim *sim, struct sw_error *e);

void sw_sim_free(struct sw_sim *sim);

#endif
