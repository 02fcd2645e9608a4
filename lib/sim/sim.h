/*
 * The simulator. It keeps a snapshot of the jobs that are present, plans it with the stages'
 * own functions, and passes over rounds in which no decision could change. See sw-sim(1).
 */
#ifndef SW_SIM_SIM_H
#define SW_SIM_SIM_H

#include "model/job_result.h"
#include "plan/plan.h"
#include "sim/truth.h"
#include "table/writer.h"

struct sw_sim;

/* A policy takes sw-solve's place: it sets each job's request and rank. All share sw-place. */
struct sw_policy {
	const char *name;
	int (*decide)(struct sw_sim *sim, struct sw_error *e);
	void (*release)(void *state); /* needed if decide sets sim->state */
	bool forecasts;               /* it reads the columns of sw-predict and sw-estimate */
	enum sw_rule rule;            /* its forecast, unless the user gives one */
	bool elastic;                 /* it chooses widths; the others never see `scaling` */
	bool steady;     /* skip rounds while no job waits, or no waiting job could get GPUs */
	double period_s; /* if above 0, call it only this often, and when a job arrives or ends */
};

/* When the policy decides: at the start of each round, or also when a job arrives or ends. */
enum sw_sim_clock { SW_CLOCK_ROUNDS, SW_CLOCK_EVENTS };

extern const char *const sw_sim_clock_words[];

/* For the policies that are Slurm or steer it. */
struct sw_slurm_options {
	const char *config, *qos, *assoc; /* files, or NULL */
	const char *same_class;           /* as for sw_qos_classify */
	bool by_node; /* the cluster's nodes are real ones, whose boundaries count */
	double phase_s, calc_phase_s; /* when the schedulers' timers tick, and that of priorities */

	/* Simple changes to the configuration. */
	bool quick; /* backfill every second, and delay no job's first try */
	double
	    short_weight; /* if above 0, the weight of a size that is relative to the time limit */
};

struct sw_sim_options {
	const struct sw_policy *policy;
	int clock;            /* enum sw_sim_clock */
	double first_start_s; /* lost at a job's first start; NAN for what goes with the clock */
	double split_cost;    /* a gang on more nodes than it needs runs 1 + this times slower */
	double sharing_cost;  /* a part runs 1 + this times slower for each other job on its GPU */
	const char *label;    /* the results' `run`; NULL for the policy's name */
	double declared_share, preemptible_share; /* of the trace's jobs; NAN for no change */
	double jitter_s;    /* each of the trace's jobs comes up to so much later */
	double first, last; /* of the trace's jobs, keep only these fractions at each end */

	bool hide_speeds; /* the policy sees the same speed for every type of GPU */
	bool hide_curves; /* it sees which widths and types a job allows, but not its speeds */

	double reallocate_s, filter, threshold_s; /* for the baselines */
	struct sw_slurm_options slurm;

	struct sw_commands commands; /* the solver's is for sw_policy_command */

	const char *schedule, *forecasts; /* files to write, or NULL */
	const char *record;               /* a folder for the snapshot of round `at`, or NULL */
	int at;

	/*
	 * To see far ahead cheaply: unless a job arrives or ends, a decision lasts at least this
	 * fraction of the time that has been simulated.
	 */
	double coarseness;
	bool (*stop)(struct sw_sim *sim);           /* asked after each decision, or NULL */
	void (*progress)(const struct sw_sim *sim); /* called five times a second, or NULL */
};

extern const struct sw_sim_options sw_sim_defaults;

struct sw_sim {
	struct sw_sim_options options;

	/* All that a policy may see. It may start only the jobs whose status is active. */
	struct sw_snapshot snapshot;
	size_t *id; /* snapshot.jobs.job[i] keeps the number id[i] < ids for the whole run */
	size_t ids;
	bool changed; /* a job has come or gone since the policy last decided */
	void *state;  /* the policy's */
	double wake;  /* if it lies ahead, the policy wants to decide again by then */
	bool placed;  /* the policy has set each job's place itself */
	struct sw_plan plan;

	struct sw_job_results results; /* by id */
	size_t ended;
	long long round; /* the one in which settings.now lies */

	double *speed;           /* the true one of each pool */
	struct sw_truth *truth;  /* by id */
	struct sw_jobs arrivals; /* as the policy will see them; the first has id ids - count */
	size_t arrived;
	struct sw_jobs trace;
	struct sw_index by_name; /* ids, for sim/hold.c; empty unless a job has `after` */
	int largest_node;        /* its GPUs */
	double origin;           /* the start of round 0 */
	double began;            /* the start of the run */
	struct sw_pairs rounds;  /* those of a live cluster, if the run follows them, */
	size_t passed;           /* and how many of them are not after settings.now */
	struct sw_writer schedule, forecasts;
};

/*
 * Prepares a run from *start, which is a snapshot, or only settings and a cluster. It takes
 * ownership of *start and zeroes it. A job of the snapshot runs as `trace` says, or as forecast if
 * the trace lacks it. The trace's later jobs arrive at their submit times. `trace` may be NULL.
 * Release *sim with sw_sim_free, even after a failure.
 */
int sw_sim_load(struct sw_sim *sim, const struct sw_sim_options *options, struct sw_snapshot *start,
    const char *trace, struct sw_error *e);

/* Runs until every job that can has finished, and fills in the results. */
int sw_sim_run(struct sw_sim *sim, struct sw_error *e);

/* The GPUs of a running job's lease that are on nodes that are up. */
int sw_sim_gpus_up(const struct sw_sim *sim, const struct sw_job *job);

void sw_sim_free(struct sw_sim *sim);

/* The moments at which the policy decides. */

struct sw_moment {
	double time;
	long long round; /* the one in which it lies */
};

double sw_sim_round_start(const struct sw_sim *sim, long long round);

/* When the policy hears of the next job, or INFINITY. */
double sw_sim_next_arrival(const struct sw_sim *sim);

/* Whether any job runs or could run. The others wait for a dependency or a quota. */
bool sw_sim_has_work(const struct sw_sim *sim);

/* Whether the last decision stays although jobs have arrived or ended. */
bool sw_sim_can_keep_decision(struct sw_sim *sim);

struct sw_moment sw_sim_next_decision(const struct sw_sim *sim);

/* Dependencies and quotas. */

/* While loading: whether a held job of the snapshot may be released during the run. */
bool sw_sim_hold_may_end(const struct sw_sim *sim, const struct sw_job *job);

/* While loading: remembers a job of the snapshot that has ended, and so has no id. */
void sw_sim_hold_note_ended(struct sw_sim *sim, const struct sw_job *job);

/* Call it when every job has its id. */
void sw_sim_hold_prepare(struct sw_sim *sim);

/*
 * Sets `held` for each job that needs one that has not arrived, and marks as dropped each job that
 * needs one that will never be done.
 */
void sw_sim_hold_dependents(struct sw_sim *sim);

/* The same for one job. Returns whether it is dropped. */
bool sw_sim_hold_or_drop(struct sw_sim *sim, struct sw_job *job, struct sw_truth *truth);

/* Sets the jobs' status as sw_estimate would, for a policy that does not call that. */
void sw_sim_hold_ineligible(struct sw_sim *sim);

#endif
