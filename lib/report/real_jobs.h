/* The jobs of a Slurm history as they really ran, and the simulator's inputs made from them. */
#ifndef SW_REPORT_REAL_JOBS_H
#define SW_REPORT_REAL_JOBS_H

#include "model/cluster.h"

/* Where a job stands to the period that a state folder tells of. Without one, all are the first. */
enum sw_job_steering { SW_NO_PERIOD, SW_OTHER_PERIOD, SW_LEFT_ALONE, SW_STEERED };

extern const char *const sw_steering_names[];

/* The columns that sw-import --from sacct writes. */
struct sw_real_job {
	const char *name, *user, *account, *partition, *qos, *profile;
	const char *type, *requested_type; /* the one that it got, and the one that it named */
	const char *width;                 /* its group: 1, 2, 3-4, 5-8, ... */
	int gpus, starts;
	double submit, jct_s, run_s, limit_s;
	int steering; /* enum sw_job_steering */
};

/* For a job that ran several times, this is as if the runs had been one. */
static inline double
sw_real_job_start(const struct sw_real_job *job)
{
	return job->submit + job->jct_s - job->run_s;
}

struct sw_real_jobs {
	const char *trace;
	struct sw_real_job *job;
	size_t count;
	struct sw_index index;
	double origin;     /* the Unix time at which the trace begins */
	bool has_requests; /* the dump tells which types the jobs asked for */
};

/* Reads such a trace into the arena. Borrows the path. The caller frees the index. */
int sw_real_jobs_read(
    struct sw_real_jobs *jobs, const char *trace, struct sw_arena *arena, struct sw_error *e);

/* Writes the smallest cluster that holds the most GPUs of each type that were in use at once. */
int sw_real_jobs_infer_cluster(
    const struct sw_real_jobs *jobs, const char *path, struct sw_error *e);

/* Writes the trace with each job free to use any type, unless it named one. */
int sw_real_jobs_write_free(const struct sw_real_jobs *jobs, const char *path, struct sw_error *e);

/*
 * Removes the nodes that are not up, or that none of the jobs can use. They would count in the
 * size of the cluster, and so change Slurm's size factor and the planner's fair shares.
 */
void sw_real_jobs_drop_unusable(
    const struct sw_real_jobs *jobs, bool free_types, struct sw_cluster *cluster);

#endif
