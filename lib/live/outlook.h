/* When jobs will start and finish, if the forecasts hold and no other job comes. */
#ifndef SW_LIVE_OUTLOOK_H
#define SW_LIVE_OUTLOOK_H

#include "live/record.h"

struct sw_prospect {
	const char *job;
	double start, finish; /* NAN if there is no telling */
};

/*
 * Simulates on from a record. `effort` bounds the work, in jobs times rounds: what lies further
 * ahead is simulated with longer rounds.
 */
int sw_outlook(struct sw_prospect *prospect, size_t count, const struct sw_record *record,
    struct sw_state *state, double effort, struct sw_error *e);

#endif
