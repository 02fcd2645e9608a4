/* What rounds remember of each job: roster.tsv of sw-record(5). It feeds the archive. */
#ifndef SW_ROUND_JOB_HISTORY_H
#define SW_ROUND_JOB_HISTORY_H

#include "model/jobs.h"

#define SW_MAX_GPU_S (SW_MAX_SECONDS * SW_MAX_GPUS)

struct sw_history_entry {
	const char *job;
	double seen;                  /* by a round for the first time, or NAN */
	double start, expected_start; /* the first of each, or NAN */
	bool forecast;                /* an estimate of its start has been tried */
	bool reported;                /* the executor has given one */
	const char *after;            /* the last that it had: an executor drops what is done */
	bool archived;
	bool announced; /* the stage hook has been told of its next start */

	/* Its most epochs, and its runs and their time when it first had that many. */
	int epochs_done, progress_starts;
	double progress_s;
	bool stuck; /* it keeps restarting without progress */
};

/* A zeroed history is empty. */
struct sw_job_history {
	struct sw_history_entry *row;
	size_t count;
	struct sw_index index;
	struct sw_arena arena;
};

/* Fills *history from a record's folder, which may be NULL. Free it even after a failure. */
int sw_job_history_read(struct sw_job_history *history, const char *folder, struct sw_error *e);
int sw_job_history_write(struct sw_job_history *history, const char *folder, struct sw_error *e);

/* The job's row, or NULL. */
struct sw_history_entry *sw_job_history_find(const struct sw_job_history *history, const char *job);

/* Adds a row for the job, copied from `old` if it is there. The other rows may move. */
struct sw_history_entry *sw_job_history_add(
    struct sw_job_history *history, const struct sw_job_history *old, const char *job);

/* Notes the progress of a job that has been planned, and judges whether it is stuck. */
void sw_job_history_track(
    struct sw_history_entry *row, const struct sw_job *job, const struct sw_settings *settings);

/* What the executor says that the plan does not model of this waiting job, or NULL. */
const char *sw_job_history_unmodelled(const struct sw_jobs *jobs, const struct sw_job *job);

/* The time in a column that the executor added to the jobs table, or NAN. */
double sw_job_history_time(
    const struct sw_jobs *jobs, const struct sw_job *job, const char *column);

/* How long the job has run. Its attained_s is work, which differs if its speed was not 1. */
double sw_job_history_run_s(const struct sw_job *job, double now);

/* The same, times the GPUs that it held in each run. */
double sw_job_history_gpu_s(const struct sw_jobs *jobs, const struct sw_job *job, double now);

/* Writes the finished jobs to `path` as rows of sw-archive(5), and marks them. Returns how many. */
int sw_job_history_archive(struct sw_job_history *history, const struct sw_jobs *jobs,
    const char *path, struct sw_error *e);

void sw_job_history_free(struct sw_job_history *history);

#endif
