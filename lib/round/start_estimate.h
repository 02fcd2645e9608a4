/* When jobs will start and finish, if the forecasts hold and no other job comes. */
#ifndef SW_ROUND_START_ESTIMATE_H
#define SW_ROUND_START_ESTIMATE_H

#include "round/record.h"

struct sw_start_estimate {
	const char *job;
	double start, finish; /* NAN if there is no telling */
};

/*
 * Simulates on from a record, with longer rounds for what lies further ahead. That is done in a
 * process of its own with `budget_s` of processor time, so that nothing which a job declares can
 * hold the caller up. Returns false if it was cut short; the times that it had found still stand.
 */
bool sw_estimate_starts(struct sw_start_estimate *prospect, size_t count,
    const struct sw_record *record, struct sw_state *state, double budget_s);

#endif
