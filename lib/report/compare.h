/*
 * Repeated replays of a history, set against what happened, for each group of jobs: a mean over all
 * of them hides who pays. See sw-compare(1).
 */
#ifndef SW_REPORT_COMPARE_H
#define SW_REPORT_COMPARE_H

#include "report/replay.h"
#include "report/report.h"

enum sw_group_kind {
	SW_ALL_JOBS,
	SW_WIDTHS,
	SW_USERS,
	SW_ACCOUNTS,
	SW_PARTITIONS,
	SW_STEERING,
	SW_GROUP_KINDS
};

extern const char *const sw_group_kind_words[SW_GROUP_KINDS];

enum sw_verdict { SW_SAME, SW_GAINS, SW_LOSES, SW_VERDICTS };

/* The least and the greatest value over the repeats; NAN if there is none. */
struct sw_repeat_range {
	double low, high;
};

/* A group in one run. Its verdicts are against the simulated Slurm in the same repeat. */
struct sw_group_run {
	struct sw_metrics metrics; /* of repeat 0; without jobs if the run was left out */
	enum sw_verdict verdict;   /* of repeat 0 */
	int repeats[SW_VERDICTS];  /* how many gave each verdict */
	struct sw_repeat_range avg_wait_s, median_wait_s, p95_wait_s;
	struct sw_repeat_range change_s; /* of the average wait */
};

struct sw_job_group {
	enum sw_group_kind kind;
	const char *name;
	double jobs; /* that the simulated Slurm finished */
	struct sw_group_run run[SW_RUNS];
};

/* Set the first two members and zero the rest. */
struct sw_compared_cluster {
	const char *name;
	struct sw_replay_cluster source;
	int gpus; /* that jobs can use */
	struct sw_job_group all;
};

/* Set the members above the blank line, and zero the rest. */
struct sw_comparison {
	struct sw_replay_inputs in;
	int repeats;
	struct sw_compared_cluster *cluster; /* borrowed: the history's, then the candidates */
	size_t clusters;
	bool has_shares;                      /* the account tree was given */
	double planned_starts, timely_starts; /* see report/realised.h */

	/* On the history's cluster. */
	struct sw_job_results results[SW_RUNS]; /* of repeat 0 */
	double job_error_s; /* the median distance between a job's real and simulated finish */
	/*
	 * The groups with a finished job, by name. Each list ends with a NULL name. If some jobs
	 * are of a steered period, the others are only in a group of the kind SW_STEERING.
	 */
	struct sw_job_group *group[SW_GROUP_KINDS];
};

/* Replays the history on every cluster. Release *c even after a failure. */
int sw_compare(struct sw_comparison *c, struct sw_error *e);

/* A group's wait must change by more than this to count. */
static inline double
sw_compare_margin_s(const struct sw_comparison *c)
{
	return c->in.planner.round_s;
}

static inline double
sw_group_wait_s(const struct sw_job_group *g, int run)
{
	return g->run[run].metrics.avg_wait_s;
}

/* Whether a wait is longer than another by over 10%, and by more than the margin. */
bool sw_is_longer(double a_s, double b_s, double margin_s);

void sw_compare_free(struct sw_comparison *c);

#endif
