/* The table that goes down the pipe: a row per job, with unknown columns carried along. */
#ifndef SW_MODEL_JOBS_H
#define SW_MODEL_JOBS_H

#include "model/job.h"
#include "model/lastplan.h"
#include "model/settings.h"

/* A zeroed table is empty. */
struct sw_jobs {
	struct sw_job *job; /* in sw_job_order, so that the order of the input never matters */
	size_t count, room;

	int window;              /* the schedule matrix, once solved: */
	unsigned char *matrix;   /* job i runs in round t if matrix[i * window + t] */
	double *price;           /* of a GPU in each round of it: [pool * window + t] */
	struct sw_lastplan last; /* only for lazy replanning */

	struct sw_lease *orphan; /* leases of jobs that have no row */
	size_t orphans;

	const char *file, *lease_file; /* for messages */
	const char **header;
	size_t columns;
	struct sw_index index;
	struct sw_arena arena; /* text that was read */
	struct sw_arena notes; /* text that the stages made: reasons and new places */
};

/*
 * Fills *jobs with the columns that this stage reads. Release it with sw_jobs_free, even after a
 * failure.
 */
int sw_jobs_read(struct sw_jobs *jobs, const char *path, enum sw_stage stage, struct sw_error *e);

/* Writes the rows as they were read, with the columns of these stages added or replaced. */
int sw_jobs_write(
    const struct sw_jobs *jobs, const char *path, unsigned stages, struct sw_error *e);

/* Appends a job with nothing given. Pointers to jobs and sw_jobs_find wait for sw_jobs_index. */
struct sw_job *sw_jobs_add(struct sw_jobs *jobs);

/* Sorts the jobs and indexes their names. Call it after adding or removing some. */
void sw_jobs_index(struct sw_jobs *jobs);

/* Sorts a list of jobs by sw_job_rank_order. */
void sw_jobs_by_rank(struct sw_job **list, size_t count);

/* Makes a matrix in which no job runs. */
void sw_jobs_clear_matrix(struct sw_jobs *jobs, int window);

/* The job with this name, or NULL. */
struct sw_job *sw_jobs_find(const struct sw_jobs *jobs, const char *name);

/* A job's cell in any column that was read: NULL if there is no such column. */
const char *sw_jobs_cell(const struct sw_jobs *jobs, const struct sw_job *job, const char *column);

/* Checks that a job's values agree. A failure gives column and cause, but not file and line. */
int sw_jobs_check(struct sw_job *job, struct sw_error *e);

/* The part of that which checks the form of `after` and `quotas`. */
int sw_job_check_conditions(const struct sw_job *job, struct sw_error *e);

/* Fails with a message that begins with the file and the job's line. */
#define sw_jobs_fail(jobs, job, e, ...)                                                            \
	(sw_error_set(e, __VA_ARGS__), sw_fail_in(e, "%s:%zu", (jobs)->file, (job)->line))

/* Frees what the stages after sw-predict do not read: the index, and perhaps the forecasts. */
void sw_jobs_shed(struct sw_jobs *jobs, bool keep_forecasts);

void sw_jobs_free(struct sw_jobs *jobs);

#endif
