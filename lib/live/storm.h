/* The circuit breaker: too many preemptions or failed starts in a short time pause the planner. */
#ifndef SW_LIVE_STORM_H
#define SW_LIVE_STORM_H

#include "live/record.h"

/* A row of strikes.tsv. */
struct sw_strike {
	double record, time;
	int preemptions, failures;
};

/*
 * If this round's strike and the recent ones make a storm, pauses the planner, keeps their records,
 * calls the alert hook and fails. Otherwise the strike is remembered if it has `happened`.
 */
int sw_storm_check(struct sw_state *state, const struct sw_record *record, int gpus,
    const struct sw_strike *strike, bool happened, struct sw_error *e);

#endif
