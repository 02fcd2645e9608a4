/*
 * The stages in one process: the same functions as the filters, with the same results. Any stage
 * may be a command instead.
 */
#ifndef SW_PLAN_PLAN_H
#define SW_PLAN_PLAN_H

#include "lease/lease.h"
#include "plan/command.h"
#include "solve/solve.h"

struct sw_plan {
	/* Asked for by the caller; NULL is no. */
	const char *keep; /* a folder for each stage's table */
	struct sw_solve_files files;
	bool shed; /* the caller needs nothing that sw_jobs_shed frees */
	struct sw_commands commands;
	const struct sw_live_commands *live;
	const char *replay; /* a record: the outputs that it has kept stand in for their stages */
	const char *when;   /* for messages about commands, such as "round 3" */

	struct sw_stats stats;     /* of the built-in solver */
	struct sw_actions actions; /* borrows from the snapshot; free it with sw_actions_free */

	unsigned replaced;        /* the set of stages */
	struct sw_tmpdir scratch; /* the commands' snapshot */
	struct sw_jobs before;    /* the jobs as they were before any command */
	struct sw_error ignored;  /* the first thing that a command wrote in vain */
};

/* Leaves every stage's columns in the snapshot's jobs. The leases are not changed. */
int sw_plan_make(struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e);

/*
 * The same in three steps, so that the simulator can put a policy of its own in the middle. With no
 * command, `plan` may be NULL in the first. Call sw_plan_end after them, even after a failure.
 */
int sw_plan_assess(struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e);
int sw_plan_solve(struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e);
int sw_plan_place(struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e);

/* Undoes what commands did to the jobs' own columns, so that the jobs can be planned again. */
void sw_plan_end(struct sw_plan *plan, struct sw_jobs *jobs);

/* Adds a job that has ended to the summaries, so that dropping its row changes no plan. */
void sw_plan_archive(struct sw_snapshot *snapshot, const struct sw_job *job);

#endif
