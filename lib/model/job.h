/* A job, with what each stage adds to it. sw-jobs(5) and sw-pipeline(5) define the members. */
#ifndef SW_MODEL_JOB_H
#define SW_MODEL_JOB_H

#include <math.h>
#include <stdint.h>

#include "model/gpus.h"
#include "model/log.h"

enum sw_mode { SW_NO_MODE, SW_STATIC, SW_ACCORDION, SW_GNS, SW_EXPERT };
enum sw_outcome { SW_NO_OUTCOME, SW_DONE, SW_FAILED, SW_CANCELLED };
enum sw_status { SW_ACTIVE, SW_FUTURE, SW_HELD, SW_FINISHED, SW_UNFIT };
enum sw_spread_rule { SW_NO_RULE, SW_HARD, SW_SOFT };
enum sw_lease_state { SW_NO_LEASE, SW_DISPATCHED, SW_RUNNING, SW_STOPPING, SW_SUSPENDED };

extern const char *const sw_mode_words[];
extern const char *const sw_outcome_words[];
extern const char *const sw_status_words[];
extern const char *const sw_spread_words[];
extern const char *const sw_spread_rule_words[];

/* A row of sw-leases(5). */
struct sw_lease {
	const char *job;
	int state; /* enum sw_lease_state */
	struct sw_gpus place;
	double since; /* or NAN */
	double served_s;
	int starts;
	double speed;        /* of this run; 1 unless above 0 */
	double served_speed; /* the mean of earlier runs; as `speed` unless above 0 */
	size_t line;
};

/* An item of `scaling` or of `speeds`. Its speed is NAN if the owner gave none. */
struct sw_rate {
	int batch, gpus; /* batch size 0 stands for any */
	const char *type;
	double speed;
};

/* Such a column, and its items by width and batch size, or by type. Both belong to an arena. */
struct sw_rates {
	const char *text;
	const struct sw_rate *rate;
	size_t count;
};

/* What a job asks of its nodes beyond a number of GPUs. See model/shape.h. */
struct sw_shape {
	double cpus, mem_gib;
	double gpu_mem_gib; /* if above 0, it asks for only so much of its one GPU */
	const char *features;
	int pod_gpus, min_nodes, max_nodes;
	int spread; /* enum sw_spread */
	int max_skew;
	int spread_rule; /* enum sw_spread_rule */
	bool same_rack, exclusive;
};

/* What sw-predict says of a job. */
struct sw_forecast {
	struct sw_pairs regimes, epoch_s;
	double epochs_done, attained_s, remaining_s, remaining_hi_s, total_s;
	struct sw_pairs width_speeds; /* a pair's `batch` is a width */
	struct sw_rates type_speeds;
	const char *basis;
	int basis_jobs; /* the ended jobs that a basis of width, user, name or burst rests on */
};

/* What sw-solve decides for a job. The matrix is in struct sw_jobs. */
struct sw_job_plan {
	double bid;      /* for one GPU now; NAN if it takes no part */
	double keep_bid; /* the bid that would repay stopping it; or NAN */
	const char *pool;
	int request; /* r0 */
	int rank;
	int width;        /* its GPUs in round 0; 0 for `gpus` */
	int booked_round; /* in which its booking begins; 0 if it has none */
	int hold_rounds;  /* for which a start now would keep its GPUs from a booking; or 0 */
	bool firm;        /* it started too recently to be stopped or moved */
};

/*
 * What is not given is NULL, NAN, or for an int 0. A million of these must fit in memory, so small
 * members stand together, and jobs that have not run share one empty lease and one empty log.
 */
struct sw_job {
	const char *name;
	double submit, finish;
	double held_s, limit_s, restart_s, run_s, weight;
	const char *model, *user, *account;
	const char *after, *may_fail, *quotas; /* see model/eligible.h */
	struct sw_rates scaling, speeds;       /* see model/scaling.h */
	int gpus;
	int outcome; /* enum sw_outcome */
	bool preemptible, held;
	int priority_class;
	const char *types, *group;
	struct sw_shape shape;

	const struct sw_lease *lease; /* never NULL; see sw_job_edit_lease */
	int64_t archived_ms; /* the time that it shared with jobs no longer in the table, summed */

	/* Only sw-predict reads these. */
	const char *label; /* the column `name`, which need not be unique */
	double epochs;
	struct sw_pairs profile, declared;
	const struct sw_log *log; /* never NULL; see sw_job_edit_log */
	int mode;                 /* enum sw_mode */
	int batch, max_regimes;

	/* sw-predict */
	struct sw_forecast forecast;

	/* sw-budget. It is written as `weight`, and kept apart so that rounds do not compound. */
	double share_weight;

	/* sw-estimate */
	double now, age_s, contention, rho, h_s, overdue;
	double gpu_share; /* the part of a GPU that gpu_mem_gib is; or NAN. sw-place corrects it. */
	const char *reason; /* later stages replace it */
	int status;         /* enum sw_status */

	/* sw-solve */
	struct sw_job_plan plan;

	/* sw-place */
	bool lease_lost; /* it may not be preempted, but a node of its lease is down or gone */
	struct sw_gpus place;
	double speed; /* there, for its width and type together; NAN for 1 */

	const char *row; /* the cells as they were read, each ended by a NUL; or NULL */
	size_t line;
};

/* The lease of a job that has never run. */
extern const struct sw_lease sw_no_lease;

/* A job with nothing given. */
extern const struct sw_job sw_job_default;

/* The job's lease, to be changed. It belongs to the arena, and copies of the job share it. */
struct sw_lease *sw_job_edit_lease(struct sw_job *job, struct sw_arena *arena);

/* The job's log, to be changed. It belongs to the job. */
struct sw_log *sw_job_edit_log(struct sw_job *job);

/* A `finish` that lies after now is not known yet. */
static inline bool
sw_job_ended(const struct sw_job *job, double now)
{
	return isnan(job->finish) ? job->outcome != SW_NO_OUTCOME : job->finish <= now;
}

/* When it began to compete: its submission, plus the time for which it was held. */
static inline double
sw_job_start(const struct sw_job *job)
{
	return job->submit + job->held_s;
}

/* The GPUs that it is to be given now. */
static inline int
sw_job_width(const struct sw_job *job)
{
	return job->plan.width > 0 ? job->plan.width : job->gpus;
}

/* What each of its GPUs counts for in fairness and usage. */
static inline double
sw_job_share(const struct sw_job *job)
{
	return job->gpu_share > 0 ? job->gpu_share : 1;
}

/* Its own restart cost, or else the cluster's. */
static inline double
sw_job_restart_s(const struct sw_job *job, double default_s)
{
	return isnan(job->restart_s) ? default_s : job->restart_s;
}

/* The remaining time by the pessimistic forecast, if it has one. */
static inline double
sw_job_pessimistic_s(const struct sw_job *job)
{
	return job->forecast.remaining_hi_s > job->forecast.remaining_s
	    ? job->forecast.remaining_hi_s
	    : job->forecast.remaining_s;
}

/* Whether its remaining time is a guess from other jobs, its limit or its service, not epochs. */
bool sw_job_guessed(const struct sw_job *job);

/* What multiplies its budget: sw-budget's weight if it has one, else its own. */
static inline double
sw_job_weight(const struct sw_job *job)
{
	return isnan(job->share_weight) ? job->weight : job->share_weight;
}

/* The order of rows: by submission, then by name. */
int sw_job_order(const struct sw_job *a, const struct sw_job *b);

/* The most urgent first, and jobs without a rank last. */
int sw_job_rank_order(const struct sw_job *a, const struct sw_job *b);

/* Releases the lists and the log, also of a zeroed job. Text belongs to an arena. */
void sw_job_free(struct sw_job *job);

#endif
