/* The bookings of waiting jobs on a pool's timeline, and which starts would delay them. */
#ifndef SW_SOLVE_BOOKING_H
#define SW_SOLVE_BOOKING_H

#include "solve/timeline.h"

/* Those of one pool. A zeroed one has none. */
struct sw_bookings {
	int count;
	double gpus;                    /* of all */
	bool asked;                     /* the first job that does not fit has had its chance */
	const struct sw_bidder *holder; /* of the first */
	double start;                   /* of the first */
	double start_s;    /* the same, not rounded up: the last end of a running job until then */
	double expected_s; /* when the long ones of them should have ended */
	int freed;         /* GPUs that come free at once before it can start, whichever run ends */
	bool in_gap;       /* reservations bar the holder now */
	bool pressing;     /* it is overdue, and waits only for jobs */
	bool keeps_nodes;  /* it matters to a holder which GPUs it gets */
};

/* Whether a start of this waiting job could not be undone in the next round. */
bool sw_booking_binds(const struct sw_problem *p, const struct sw_bidder *b);

/* The job's latest end: its pessimistic time, within its time limit. */
double sw_booking_rounds(const struct sw_problem *p, const struct sw_bidder *b);

/* If this job started now, the rounds until its GPUs are free for a booking. One must exist. */
double sw_booking_hold_rounds(
    const struct sw_problem *p, const struct sw_bookings *bookings, const struct sw_bidder *b);

/* Whether the job may start now in its pool, which has so many GPUs vacant. */
bool sw_booking_allows(struct sw_timeline *t, const struct sw_bookings *bookings,
    const struct sw_bidder *b, int vacant);

/* Books the first turn of a job that cannot start now, from the time `opening` on. */
void sw_booking_make(
    struct sw_timeline *t, struct sw_bookings *bookings, const struct sw_bidder *b, double opening);

/* The same from now on, if it is due one. */
void sw_booking_ask(struct sw_timeline *t, struct sw_bookings *bookings, const struct sw_bidder *b);

#endif
