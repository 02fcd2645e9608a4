/* When the rounds of one machine ran and took effect, as far back as it keeps their records. */
#ifndef SW_STATUS_TIMINGS_H
#define SW_STATUS_TIMINGS_H

#include "sim/recorded.h"
#include "status/status.h"

struct sw_job_timing {
	struct sw_recorded recorded; /* all but unseen_s and the rounds */
	double
	    overrun_s; /* how long it ran after its `finish`, which is never after its last round */

	double granted, told;   /* when its present run was decided on, and its stop; or NAN */
	double since, before_s; /* when that run began, and the time of the earlier ones */
	int run;
};

/* Zeroed, it is empty. */
struct sw_timings {
	struct sw_pairs rounds; /* their times, by number */
	struct sw_job_timing *job;
	size_t count;
	struct sw_index index;
	struct sw_arena arena;
};

/* A record that cannot be read counts as gone. */
int sw_timings_read(struct sw_timings *t, struct sw_state *state, struct sw_error *e);

/* Gives a job's timing to the caller, who frees its `recorded`. It is zeroed if there is none. */
struct sw_job_timing sw_timings_take(struct sw_timings *t, const char *job);

void sw_timings_free(struct sw_timings *t);

#endif
