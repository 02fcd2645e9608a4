/* When jobs will start and finish, if the forecasts hold and no other job comes. */
#ifndef SW_LIVE_OUTLOOK_H
#define SW_LIVE_OUTLOOK_H

#include "live/record.h"

struct sw_prospect {
	const char *job;
	double start, finish; /* NAN if there is no telling */
};

/*
 * Simulates on from a record, with longer rounds for what lies further ahead. That is done in a
 * process of its own with `budget_s` of processor time, so that nothing which a job declares can
 * hold the caller up. Returns false if it was cut short; the times that it had found still stand.
 */
bool sw_outlook(struct sw_prospect *prospect, size_t count, const struct sw_record *record,
    struct sw_state *state, double budget_s);

#endif
