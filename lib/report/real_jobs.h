/* The jobs of a Slurm history as they really ran, and the simulator's inputs that follow from them.
 */
#ifndef SW_REPORT_REAL_JOBS_H
#define SW_REPORT_REAL_JOBS_H

#include "model/cluster.h"

/* The columns that sw-import --from sacct writes. */
struct sw_real_job {
	const char *name, *account, *profile;
	const char *type, *requested_type; /* the one that it got, and the one that it named */
	int gpus, starts;
	double submit, jct_s, run_s;
};

struct sw_real_jobs {
	const char *trace;
	struct sw_real_job *job;
	size_t count;
};

/* Reads such a trace into the arena. Borrows the path. */
int sw_real_jobs_read(
    struct sw_real_jobs *jobs, const char *trace, struct sw_arena *arena, struct sw_error *e);

/* Writes the smallest cluster that holds the most GPUs of each type that were in use at once. */
int sw_real_jobs_infer_cluster(
    const struct sw_real_jobs *jobs, const char *path, struct sw_error *e);

/* How a replay differs from the history. */
struct sw_variation {
	bool free_types; /* a job may use any type, unless it named one */
	double jitter_s; /* each job comes later by a random part of this, in whole seconds */
	int seed;
};

int sw_real_jobs_write_varied(const struct sw_real_jobs *jobs, struct sw_variation variation,
    const char *path, struct sw_error *e);

/*
 * Removes the nodes that are not up, or that none of the jobs can use. They would count in the
 * size of the cluster, and so change Slurm's size factor and the planner's fair shares.
 */
void sw_real_jobs_drop_unusable(
    const struct sw_real_jobs *jobs, bool free_types, struct sw_cluster *cluster);

#endif
