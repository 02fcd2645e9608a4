/* The runs of jobs, from sacct. A requeued job has several. */
#ifndef SW_SLURM_PARSE_SACCT_RUNS_H
#define SW_SLURM_PARSE_SACCT_RUNS_H

#include "slurm-parse/squeue.h"

struct sw_sacct_run {
	/* Of these members it has the names, comment, phase, outcome, times, limit and GPUs. */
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

extern const char *const sw_sacct_runs_fields[];

/* Adds the runs that a selection of sacct's gives, such as --jobs=7,8. */
int sw_sacct_runs_ask(
    struct sw_sacct_runs *runs, const char *selection, double timeout_s, struct sw_error *e);

/* Adds those of an answer with sw_sacct_runs_fields. */
int sw_sacct_runs_read(struct sw_sacct_runs *runs, struct sw_query *a, struct sw_error *e);

/* The job's runs: returns the first, and sets their number. */
const struct sw_sacct_run *sw_sacct_runs_of(
    const struct sw_sacct_runs *runs, const char *name, size_t *count);

void sw_sacct_runs_free(struct sw_sacct_runs *runs);

#endif
