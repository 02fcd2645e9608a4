/* The five stages in one process: the same functions as the filters, with the same results. */
#ifndef SW_PLAN_PLAN_H
#define SW_PLAN_PLAN_H

#include "lease/lease.h"
#include "plan/snapshot.h"
#include "solve/solve.h"

struct sw_plan {
	/* Asked for by the caller; NULL is no. */
	const char *keep; /* a folder for each stage's table */
	struct sw_solve_files files;
	bool shed; /* the caller needs nothing that sw_jobs_shed frees */

	struct sw_stats stats;
	struct sw_actions actions; /* borrows from the snapshot; free it with sw_actions_free */
};

/* Leaves every stage's columns in the snapshot's jobs. The leases are not changed. */
int sw_plan_make(struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e);

/* The stages before the solver, which the simulator shares. `plan` may be NULL. */
int sw_plan_assess(const struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e);

/* Adds a job that has ended to the summaries, so that dropping its row changes no plan. */
void sw_plan_archive(struct sw_snapshot *snapshot, const struct sw_job *job);

#endif
