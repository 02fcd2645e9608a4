/*
 * What the planner has changed in Slurm, which itself keeps no record of who did what. A change is
 * entered before it is made, so the ledger may claim too much but never too little.
 */
#ifndef SW_EXEC_SLURM_CHANGES_H
#define SW_EXEC_SLURM_CHANGES_H

#include "base/names.h"
#include "table/field.h"

/* A row of exec/changes.tsv. What does not apply is NAN, or for an int 0. */
struct sw_touch {
	const char *job;
	double original;       /* its SiteFactor before ours */
	double factor, former; /* ours, and the one that it replaces: the job has one of the two */
	int requeue;           /* the job's restart count once our requeue has taken effect */
	int failures;          /* preemptions after which it did not start */
	double not_before;     /* when another may be tried for it */
};

struct sw_changes {
	const char *path;
	struct sw_touch *entry;
	size_t count, room;
	bool stored; /* the file has rows */
	struct sw_index index;
	struct sw_arena arena;
};

/* Borrows path; no file is an empty ledger. Free it even after a failure. */
int sw_changes_read(struct sw_changes *changes, const char *path, struct sw_error *e);

/* The job's entry, or NULL. */
struct sw_touch *sw_changes_find(const struct sw_changes *changes, const char *job);

/* The job's entry, which is added if need be. That moves the others. */
struct sw_touch *sw_changes_enter(struct sw_changes *changes, const char *job);

/* Leaves nothing in the entry. */
void sw_changes_forget(struct sw_touch *entry);

/* Stores the entries that say something. */
int sw_changes_write(struct sw_changes *changes, struct sw_error *e);

void sw_changes_free(struct sw_changes *changes);

#endif
