/* What the admin lets the planner do on Slurm: executor.tsv of sw-exec-slurm(1). */
#ifndef SW_SLURM_MANDATE_H
#define SW_SLURM_MANDATE_H

#include "live/state.h"
#include "slurm/squeue.h"

enum sw_level { SW_LEVEL_REPORT, SW_LEVEL_ADVISORY, SW_LEVEL_PREEMPT };

/* Anybody may add an event file, but neither list nor remove those of others. */
enum { SW_EVENTS_MODE = 01733 };

extern const char *const sw_level_words[];

struct sw_mandate {
	int level; /* enum sw_level */
	int site_factor;
	const char *partitions, *accounts; /* lists, or ALL */
	bool fair_share;
	const char *events;
	double call_timeout_s, start_timeout_s;
};

extern const struct sw_field sw_mandate_fields[];
extern const struct sw_mandate sw_mandate_default;

/* Its text lives until the state is closed. */
int sw_mandate_read(struct sw_mandate *mandate, struct sw_state *state, struct sw_error *e);

/* Also makes the folder of event files, unless it is there. */
int sw_mandate_write(const struct sw_mandate *mandate, struct sw_state *state, struct sw_error *e);

/* The path of that folder. */
const char *sw_mandate_events(const struct sw_mandate *mandate, struct sw_state *state);

/* Whether one of its lists leaves some out. */
bool sw_mandate_limits(const char *list);

/* Whether the planner may act on this job at all. */
bool sw_mandate_covers(const struct sw_mandate *mandate, const struct sw_slurm_job *job);

#endif
