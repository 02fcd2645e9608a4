/* What decides whether Slurm can start a job, put into the planner's general columns. */
#ifndef SW_EXEC_SLURM_CONSTRAINTS_H
#define SW_EXEC_SLURM_CONSTRAINTS_H

#include "exec-slurm/captured_job.h"
#include "exec-slurm/cluster_state.h"
#include "round/notes.h"

/* A Dependency, as the columns of these names. */
struct sw_predecessors {
	const char *after, *may_fail;
};

/* Set the first members and zero the rest. */
struct sw_constraints {
	struct sw_cluster_state *slurm;
	struct sw_notes *notes;
	struct sw_arena *arena;

	struct sw_index quotas; /* from NAME:UNIT to its entry of `used` */
	double *used;           /* by the jobs that run */
	struct sw_index afters; /* from a Dependency to its entry of `after` */
	struct sw_predecessors *after;
	struct sw_index unknown; /* the reasons and states that were reported */
};

/* Counts what the running jobs use of each quota. */
void sw_constraints_begin(struct sw_constraints *x);

/*
 * Fills the shape, features, class and quotas of a job that has not ended; and for one that waits,
 * `after`, `may_fail`, `held` and `unmodelled`.
 */
int sw_constraints_set(struct sw_constraints *x, struct sw_captured_job *row, struct sw_error *e);

/* Sets only the CPUs and the memory, for a part of the job. */
void sw_constraints_set_resources(const struct sw_cluster_state *slurm,
    const struct sw_slurm_job *from, double part, struct sw_job *job);

/* The job's `quotas`, or NULL. *full tells whether running jobs leave it no room in one of them. */
const char *sw_quotas_of(struct sw_constraints *x, const struct sw_slurm_job *job, bool *full);

/* A constraint as `features`, or NULL if it is more than an "and" of "or"s. */
const char *sw_constraints_features(const char *constraint, struct sw_arena *arena);

/* A list of partitions, which may be NULL, as the features partition=NAME. */
const char *sw_constraints_partitions(
    const char *partitions, const char *separator, struct sw_arena *arena);

void sw_constraints_free(struct sw_constraints *x);

#endif
