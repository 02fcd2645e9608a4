/* When jobs will start and finish, if the forecasts hold and no other job comes. */
#ifndef SW_ROUND_START_ESTIMATE_H
#define SW_ROUND_START_ESTIMATE_H

#include "round/record.h"

struct sw_start_estimate {
	const char *job;
	double start, finish; /* NAN if unknown */
};

/*
 * Simulates forward from a record, with longer rounds for times further ahead. A child process does
 * it, limited to `budget_s` of CPU time, so that no job's declarations can stall the caller.
 * Returns false if the time ran out. The estimates found until then are still valid.
 */
bool sw_estimate_starts(struct sw_start_estimate *estimate, size_t count,
    const struct sw_record *record, struct sw_state *state, double budget_s);

#endif
