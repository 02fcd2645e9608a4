/* When each level came into force: levels.tsv of a state folder. */
#ifndef SW_ROUND_LEVELS_H
#define SW_ROUND_LEVELS_H

#include "round/state.h"

/* How far the planner may go on Slurm. See sw-slurm(7). */
enum sw_level { SW_LEVEL_REPORT, SW_LEVEL_ADVISORY, SW_LEVEL_PREEMPT };

extern const char *const sw_level_words[];

struct sw_level_period {
	double time;
	int level; /* enum sw_level */
};

/* Sets *periods to a new array, oldest first. A missing file gives none. Free it in any case. */
int sw_levels_read(
    struct sw_state *state, struct sw_level_period **periods, size_t *count, struct sw_error *e);

/* Begins a period now, unless the last one has this level. */
int sw_levels_record(struct sw_state *state, int level, struct sw_error *e);

#endif
