/* The circuit breaker: too many preemptions or failed starts in a short time pause the planner. */
#ifndef SW_ROUND_CIRCUIT_BREAKER_H
#define SW_ROUND_CIRCUIT_BREAKER_H

#include "round/record.h"

/* The preemptions and failed starts of one round: a row of strikes.tsv. */
struct sw_incident {
	int64_t record;
	double time;
	int preemptions, failures;
};

/*
 * If this incident and the recent ones exceed a storm-* limit, pauses the planner, keeps their
 * records, calls the alert hook and fails. Otherwise stores the incident, if it has `happened` and
 * is not merely planned.
 */
int sw_breaker_check(struct sw_state *state, const struct sw_record *record, int gpus,
    const struct sw_incident *incident, bool happened, struct sw_error *e);

#endif
