/* Repeated replays of a history, set against what happened. See sw-compare(1), sw-comparison(5). */
#ifndef SW_REPORT_COMPARE_H
#define SW_REPORT_COMPARE_H

#include "report/replay.h"
#include "report/report.h"

enum sw_verdict { SW_SAME, SW_GAINS, SW_LOSES, SW_VERDICTS };

/* The least and the greatest value over the repeats; NAN if there is none. */
struct sw_repeat_range {
	double low, high;
};

struct sw_run_summary {
	struct sw_metrics metrics; /* of repeat 0 */
	struct sw_repeat_range avg_wait_s, median_wait_s, p95_wait_s;
	struct sw_repeat_range change_s; /* of the average wait, from Slurm's in the same repeat */
};

/* Set the first two members and zero the rest. */
struct sw_compared_cluster {
	const char *name;
	struct sw_replay_cluster source;
	int gpus; /* that jobs can use */
	struct sw_run_summary run[SW_RUNS];
};

struct sw_compared_user {
	const char *name;
	struct sw_metrics metrics[SW_RUNS]; /* of repeat 0, like the verdicts */
	enum sw_verdict verdict[SW_RUNS];
	int repeats[SW_RUNS][SW_VERDICTS]; /* how many gave each verdict */
};

/* Set the members above the blank line, and zero the rest. */
struct sw_comparison {
	struct sw_replay_inputs in;
	int repeats;
	struct sw_compared_cluster *cluster; /* borrowed: the history's, then the candidates */
	size_t clusters;

	/* On the history's cluster. */
	struct sw_job_results results[SW_RUNS]; /* of repeat 0 */
	struct sw_compared_user *user;          /* those with a finished job, by name */
	size_t users;
	double job_error_s; /* the median distance between a job's real and simulated finish */
};

/* Replays the history on every cluster. Release *c even after a failure. */
int sw_compare(struct sw_comparison *c, struct sw_error *e);

void sw_compare_free(struct sw_comparison *c);

#endif
