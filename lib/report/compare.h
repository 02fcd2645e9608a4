/* Simulated runs set against a real history. See sw-compare(1) and sw-comparison(5). */
#ifndef SW_REPORT_COMPARE_H
#define SW_REPORT_COMPARE_H

#include "report/report.h"

enum sw_verdict { SW_SAME, SW_GAINS, SW_LOSES };

/* A job as it really ran: the columns that sw-import --from sacct writes. */
struct sw_real_job {
	const char *name, *type, *profile;
	int gpus, starts;
	double submit, jct_s, run_s;
};

/* Reads such a trace into the arena. Returns NULL on failure. */
struct sw_real_job *sw_compare_read_jobs(
    const char *path, size_t *count, struct sw_arena *arena, struct sw_error *e);

/* Writes the smallest cluster that holds the most GPUs of each type that were in use at once. */
int sw_compare_infer_cluster(
    const struct sw_real_job *job, size_t count, const char *path, struct sw_error *e);

/*
 * Judges a user's waits under this planner against those under the simulated Slurm, so that the
 * simulator's own error counts for neither. A change of up to margin_s is no change.
 */
enum sw_verdict sw_compare_verdict(
    const struct sw_metrics *ours, const struct sw_metrics *slurm, double margin_s);

/* The median distance between each job's two finishes, in whole seconds; NAN if none has both. */
double sw_compare_job_error_s(
    const struct sw_job_result *real, const struct sw_job_result *simulated, size_t count);

#endif
