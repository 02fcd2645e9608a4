/* The circuit breaker: too many preemptions or failed starts in a short time pause the planner. */
#ifndef SW_ROUND_CIRCUIT_BREAKER_H
#define SW_ROUND_CIRCUIT_BREAKER_H

#include "round/record.h"

/* A row of strikes.tsv. */
struct sw_incident {
	double record, time;
	int preemptions, failures;
};

/*
 * If this round's strike and the recent ones make a storm, pauses the planner, keeps their records,
 * calls the alert hook and fails. Otherwise the strike is remembered if it has `happened`.
 */
int sw_breaker_check(struct sw_state *state, const struct sw_record *record, int gpus,
    const struct sw_incident *strike, bool happened, struct sw_error *e);

#endif
