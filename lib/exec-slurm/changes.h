/*
 * What the planner has changed in Slurm, which itself keeps no record of who did what. A change is
 * recorded before it is made, so the file may list one that failed, but never misses one.
 */
#ifndef SW_EXEC_SLURM_CHANGES_H
#define SW_EXEC_SLURM_CHANGES_H

#include "base/names.h"
#include "round/state.h"

/* A row of exec/changes.tsv. What does not apply is NAN, or for an int 0. */
struct sw_job_change {
	const char *job;
	double original;       /* its SiteFactor before ours */
	double factor, former; /* ours, and the one that it replaces: the job has one of the two */
	bool ordered;          /* it is in the plan's order, and steering.tsv has been told */
	int requeue;           /* the job's restart count once our requeue has taken effect */
	int failures;          /* preemptions after which it did not start */
	double not_before;     /* when another may be tried for it */
};

struct sw_changes {
	struct sw_state *state;
	struct sw_job_change *entry;
	size_t count;
	bool stored; /* the file has rows */
	struct sw_index index;
	struct sw_arena *arena;
};

/*
 * Uses the state's arena. A missing file means no changes, and is reported as damage if the history
 * has some. Free it even after a failure.
 */
int sw_changes_read(struct sw_changes *changes, struct sw_state *state, struct sw_error *e);

/* The job's entry, or NULL. */
struct sw_job_change *sw_changes_find(const struct sw_changes *changes, const char *job);

/* The job's entry, added if need be. Adding invalidates pointers to other entries. */
struct sw_job_change *sw_changes_add(struct sw_changes *changes, const char *job);

/* Resets all but the job's name. */
void sw_changes_clear(struct sw_job_change *entry);

/* Stores the entries that are not blank. */
int sw_changes_write(struct sw_changes *changes, struct sw_error *e);

void sw_changes_free(struct sw_changes *changes);

#endif
