/* The output of sacct: a row for each run of a job, and for each step. */
#ifndef SW_SLURM_PARSE_SACCT_H
#define SW_SLURM_PARSE_SACCT_H

#include "slurm-parse/squeue.h"
#include "slurm-parse/tres.h"

/* A missing value is NULL, NAN, or for the uid -1. */
struct sw_sacct_row {
	struct sw_slurm_id id;   /* nothing below is read for a step */
	struct sw_slurm_job job; /* only its names, uid, comment, times and limit */
	const char *state;
	double run_s;        /* without the time for which it was suspended */
	struct sw_tres tres; /* what it held, or else asked for */
	const char *tres_text;
	const char *requested; /* the text of ReqTRES */
	bool allocated;        /* it has an AllocTRES */
	bool open;             /* the output has the column End, and this run has no end yet */
};

extern const char *const sw_sacct_fields[];

/* `required` is as for sw_listing_open. Close the listing even after a failure. */
int sw_sacct_open(struct sw_listing *l, const char *path, const char *required, struct sw_error *e);

/* Whether an open listing has the column ReqTRES. */
bool sw_sacct_has_requests(const struct sw_listing *l);

/* Returns 1 and a row, 0 at the end, or -1. Its text is borrowed until the next row. */
int sw_sacct_next(struct sw_listing *l, struct sw_sacct_row *row, struct sw_error *e);

/*
 * Whether accounting seems never to have closed a row that has run for so long: for over twice its
 * time limit and a day more than that limit, or without one for over 60 days.
 */
bool sw_sacct_is_runaway(const struct sw_sacct_row *row, double run_s);

/* Whether Slurm may have put the job back in the queue after this run. */
bool sw_sacct_may_run_again(const struct sw_sacct_row *row);

/* One run of a job. A requeued job has several. */
struct sw_sacct_run {
	/* Only its names, uid, comment, phase, outcome, times, limit and GPUs are set. */
	struct sw_slurm_job job;
	bool started;
};

/* A zeroed list is empty. */
struct sw_sacct_runs {
	struct sw_sacct_run *run; /* by name, and then in the order that they happened */
	size_t count, room;
	struct sw_index first;     /* from a name to its first run */
	struct sw_index throttles; /* from an array's id to the tasks that may run at once */
	struct sw_arena arena;
};

/* Runs sacct with an option that selects jobs, such as --jobs=7,8, and adds their runs. */
int sw_sacct_runs_query(
    struct sw_sacct_runs *runs, const char *selection, double timeout_s, struct sw_error *e);

/* Adds the runs of a listing that is open. */
int sw_sacct_runs_read(struct sw_sacct_runs *runs, struct sw_listing *l, struct sw_error *e);

/* The name of an array's waiting tasks, such as 12_[4-9%2], is where its throttle shows. */
void sw_sacct_runs_add_throttle(struct sw_sacct_runs *runs, const char *name);

/* The job's runs: returns the first, and sets their number. */
const struct sw_sacct_run *sw_sacct_runs_of(
    const struct sw_sacct_runs *runs, const char *name, size_t *count);

void sw_sacct_runs_free(struct sw_sacct_runs *runs);

#endif
