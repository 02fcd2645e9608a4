/* What rounds remember of each job: roster.tsv of sw-record(5). It feeds the archive. */
#ifndef SW_ROUND_JOB_HISTORY_H
#define SW_ROUND_JOB_HISTORY_H

#include "model/jobs.h"

struct sw_history_entry {
	const char *job;
	double start, expected_start; /* the first of each, or NAN */
	bool forecast;                /* its start has been forecast, with or without success */
	bool archived;
	bool announced; /* the staging hook knows of its next start */
};

/* A zeroed roster is empty. */
struct sw_job_history {
	struct sw_history_entry *row;
	size_t count, room;
	struct sw_index index;
	struct sw_arena arena;
};

/* Fills *roster from a record's folder, which may be NULL. Free it even after a failure. */
int sw_job_history_read(struct sw_job_history *roster, const char *folder, struct sw_error *e);
int sw_job_history_write(struct sw_job_history *roster, const char *folder, struct sw_error *e);

/* The job's row, or NULL. */
struct sw_history_entry *sw_job_history_find(const struct sw_job_history *roster, const char *job);

/* Gives the job a row, which continues that of the old roster. Adding moves the other rows. */
struct sw_history_entry *sw_job_history_add(
    struct sw_job_history *roster, const struct sw_job_history *old, const char *job);

/* A time in a column of the executor's own, or NAN. */
double sw_job_history_time(
    const struct sw_jobs *jobs, const struct sw_job *job, const char *column);

/*
 * Writes the finished jobs to `path` as rows of sw-archive(5), with the columns that `archive` has,
 * and marks them. Returns how many, or -1.
 */
int sw_job_history_archive(struct sw_job_history *roster, const struct sw_jobs *jobs,
    const char *path, const char *archive, struct sw_error *e);

void sw_job_history_free(struct sw_job_history *roster);

#endif
