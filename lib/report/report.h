/* Metrics of runs, as a whole or by group. See sw-report(1) and sw-metrics(5). */
#ifndef SW_REPORT_REPORT_H
#define SW_REPORT_REPORT_H

#include "model/job_result.h"

/* Finish-time fairness: rho = completion time / fair time. See sw-method(7). */
enum sw_rho_kind { SW_RHO_STATIC, SW_RHO_AVG, SW_RHO_SHARE, SW_RHO_KINDS };

struct sw_job_fairness {
	struct sw_job_result result;
	double rho[SW_RHO_KINDS]; /* NAN for a job that never finished, or has no GPUs */
};

/* Sets rho for all the jobs of one run. A job that gets no rho does not affect the others. */
void sw_fairness_measure(struct sw_job_fairness *job, size_t count);

enum sw_grouping { SW_BY_RUN, SW_BY_USER, SW_BY_ACCOUNT, SW_BY_MODEL, SW_BY_JOB };

extern const char *const sw_grouping_words[];

/* A row of sw-metrics(5), rounded as it is printed. */
struct sw_metrics {
	const char *run, *group;
	double jobs, unfinished, unfit, makespan_s, bound_s, avg_jct_s, p99_jct_s;
	double avg_wait_s, median_wait_s, p95_wait_s, utilization, gpu_hours;
	double worst_rho[SW_RHO_KINDS], unfair[SW_RHO_KINDS];
	double starts_per_job, restarts;
	double split, max_wait_s, bounded_slowdown, wide_wait_s;
	double gpu_wait_s; /* the average weighted by GPUs, which only sw-compare prints */
};

struct sw_report {
	struct sw_metrics *row;
	size_t count, room;
};

/* The least value that this fraction of the sorted values does not exceed, or NAN for none. */
double sw_report_quantile(const double *sorted, size_t count, double fraction);

/*
 * A row for each group of one run's jobs, in name order and without rho. `group` has a name for
 * each job, or NULL to leave it out. The rows borrow their text; the caller frees row[].
 */
struct sw_report sw_report_groups(const struct sw_job_results *results, const char *const *group);

/*
 * Writes a row for each run, in the order of their first rows, or for each group within a run; or
 * for SW_BY_JOB the results themselves with their rho.
 */
int sw_report_write(const struct sw_job_results *results, enum sw_grouping by, const char *path,
    struct sw_error *e);

#endif
