/* The runs of jobs, from sacct. A requeued job has several. */
#ifndef SW_SLURM_STINTS_H
#define SW_SLURM_STINTS_H

#include "slurm/squeue.h"

struct sw_stint {
	/* Of these members it has the names, comment, phase, outcome, times, limit and GPUs. */
	struct sw_slurm_job job;
	bool started;
};

/* A zeroed list is empty. */
struct sw_stints {
	struct sw_stint *run; /* by name, and then in the order that they happened */
	size_t count, room;
	struct sw_index first;     /* from a name to its first run */
	struct sw_index throttles; /* from an array's id to the tasks that may run at once */
	struct sw_arena arena;
};

extern const char *const sw_stints_fields[];

/* Adds the runs that a selection of sacct's gives, such as --jobs=7,8. */
int sw_stints_ask(
    struct sw_stints *runs, const char *selection, double timeout_s, struct sw_error *e);

/* Adds those of an answer with sw_stints_fields. */
int sw_stints_read(struct sw_stints *runs, struct sw_answer *a, struct sw_error *e);

/* The job's runs: returns the first, and sets their number. */
const struct sw_stint *sw_stints_of(const struct sw_stints *runs, const char *name, size_t *count);

void sw_stints_free(struct sw_stints *runs);

#endif
