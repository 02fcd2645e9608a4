/* A batch queue: the table that sw-prio and sw-backfill read and add to. See sw-batch(5). */
#ifndef SW_SLURM_SCHED_BATCH_H
#define SW_SLURM_SCHED_BATCH_H

#include "base/names.h"
#include "table/field.h"

/* The weighted terms of a priority. */
struct sw_priority_terms {
	double age, assoc, fairshare, size, partition, qos, tres;
};

enum sw_decision { SW_UNDECIDED, SW_RUNS, SW_STARTS, SW_BACKFILLS, SW_QUEUES, SW_STALLS };

/* A job in one of its partitions. What is not given is NULL, NAN, or for a count 0. */
struct sw_batch_job {
	const char *name, *user, *account, *partition, *qos, *tres, *type;
	const char *id; /* Slurm's job id, which an array's pending tasks share */
	int gpus, nodes, cpus;
	double submit, eligible, held_s, accrued_s, limit_s;
	bool held, blocked;
	double nice, site, fixed_priority, priority;
	const char *nodelist; /* a running job has one */
	double start;

	struct sw_priority_terms terms; /* sw-prio */

	int decision; /* sw-backfill: enum sw_decision */
	double expected_start;
	const char *expected_nodes, *reason;

	double tier;     /* of its partition, for sw_batch_sort */
	const char *row; /* the cells as they were read, each ended by a NUL; or NULL */
	size_t line;
};

/* A zeroed queue is empty. */
struct sw_batch {
	struct sw_batch_job *job;
	size_t count, room;
	const char *file; /* for messages */
	const char **header;
	size_t columns;
	struct sw_arena arena;
};

extern const struct sw_batch_job sw_batch_job_default;

/* The columns that sw-prio and sw-backfill add. */
extern const struct sw_field sw_priority_columns[], sw_backfill_columns[];

/* `required` is as for sw_reader_open. Call sw_batch_free afterwards, even after a failure. */
int sw_batch_read(
    struct sw_batch *queue, const char *path, const char *required, struct sw_error *e);

/* Appends a row for each of the job's partitions. Its text must be in the queue's arena. */
void sw_batch_add(struct sw_batch *queue, const struct sw_batch_job *job);

/* Slurm's order: running jobs, then by tier and priority, then by submission and name. */
void sw_batch_sort(struct sw_batch *queue);

/* Writes the rows as they were read to standard output, with these columns added or replaced. */
int sw_batch_write(const struct sw_batch *queue, const struct sw_field *added, struct sw_error *e);

/* Puts the file and the job's line before the message. Returns -1. */
#define sw_batch_blame(queue, job, e) sw_fail_in(e, "%s:%zu", (queue)->file, (job)->line)

void sw_batch_free(struct sw_batch *queue);

/* As sw_batch_read, from squeue with delimiters. `required` is as for sw_listing_open. */
int sw_batch_read_squeue(
    struct sw_batch *queue, const char *path, const char *required, double now, struct sw_error *e);

/* Adds what only sprio shows: site factors, and which priorities were set by hand. */
int sw_batch_read_sprio(struct sw_batch *queue, const char *path, struct sw_error *e);

#endif
