/* From Slurm's view of a cluster to the planner's tables. See sw-capture(1). */
#ifndef SW_EXEC_SLURM_CAPTURE_H
#define SW_EXEC_SLURM_CAPTURE_H

#include "exec-slurm/captured_job.h"
#include "exec-slurm/cluster_state.h"
#include "exec-slurm/exec_config.h"
#include "round/notes.h"

/* A row of reservations.tsv. */
struct sw_captured_reservation {
	const char *name, *place;
	double start, end;
};

/* Set the first members and zero the rest. */
struct sw_capture {
	double now;            /* later times are cut to this; NAN for Slurm's own time */
	double since;          /* omit jobs that ended earlier, unless unfinished in `before` */
	struct sw_jobs before; /* the last capture's jobs, if any; freed with the capture */
	double before_now;
	const char *events; /* the folder of event files, or NULL */

	struct sw_cluster_state slurm;
	struct sw_captured_job *row;
	size_t count, room;
	struct sw_captured_reservation *reservation;
	size_t reservations;
	struct sw_notes notes;
	struct sw_arena arena;
};

/* Calls sw_cluster_state_query, and fills the rows. Free the capture even after a failure. */
int sw_capture_make(struct sw_capture *c, const struct sw_exec_config *config, struct sw_error *e);

/* Its second half: fills the rows from c->slurm. */
int sw_capture_convert(struct sw_capture *c, struct sw_error *e);

/* A part of that: fills the reservations. */
int sw_capture_reservations(struct sw_capture *c, struct sw_error *e);

/* Another: marks the waiting jobs that Slurm will not start in the order of the plan. */
void sw_capture_order(struct sw_capture *c);

/* Another: reads the epochs of the jobs that have started. */
void sw_capture_events(struct sw_capture *c);

/*
 * Removes the event files that are unchanged for a day, except those of unfinished jobs. It does
 * nothing in a folder that the planner did not make, and ignores errors.
 */
void sw_capture_remove_old_events(const char *folder, const struct sw_jobs *jobs);

/* Writes the tables into a folder that exists, jobs.tsv last. */
int sw_capture_write(const struct sw_capture *c, const char *folder, struct sw_error *e);

void sw_capture_free(struct sw_capture *c);

/*
 * Captures the cluster into a folder that is new, empty or an earlier capture. A failure leaves it
 * as it was, or without jobs.tsv. The level and scope do not matter, and `events` may be NULL.
 */
int sw_capture_save(const char *folder, const struct sw_exec_config *config, struct sw_error *e);

/*
 * Sets the members that a job's comment declares, and always `preemptible`. The comment may be
 * NULL. A failure names the first bad word, for the owner; the good ones still count.
 */
int sw_declare(struct sw_job *job, const char *comment, struct sw_arena *arena, struct sw_error *e);

#endif
