/* The state of admission's trial of round 0, which admit.c and booking.c share. */
#ifndef SW_SOLVE_ADMISSION_H
#define SW_SOLVE_ADMISSION_H

#include "model/availability.h"
#include "solve/problem.h"
#include "solve/undeclared.h"

struct sw_pool_state {
	int vacant;     /* GPUs of round 0 that nobody has won yet */
	int incumbent;  /* those of them on which a job of lower rank runs */
	double captive; /* the GPUs that jobs of lower rank ask for, which fit no other pool */
	double backlog; /* GPU-seconds of the jobs that bid here */

	struct sw_availability line; /* kept only if some start cannot be undone next round */
	int reservations;
	double first_start, last_start;
	bool just_started; /* a job that may not be preempted starts now, before any reservation */
	const struct sw_bidder *widest; /* of those that wait */
	const char *yield_reason;       /* why a job that may not be preempted waits for it */
	bool draining; /* an undeclared job has the one reservation for such jobs */
	bool strict;   /* some other job has a reservation */
	bool asked;    /* the first of them that is not overdue has had its chance */
};

struct sw_admission {
	struct sw_problem *p;
	struct sw_pool_state *pool; /* by pool */
	struct sw_arena *notes;
	bool reserving; /* some job would hold its GPUs once started, so others need reservations */
	bool awaits_nodes; /* a gang with max_nodes waits */
	struct sw_waiting waiting;
	int reservations;   /* in all pools */
	int starting_class; /* the highest class of a job that starts now, or INT_MIN */
	double *kept;       /* by bidder: the rounds for which a firm job is booked */
	int *sole;          /* by bidder: the one pool of several that it fits, or -1 */
	double *off_sale;   /* by GPU: the rounds for which it is reserved for nobody; or NULL */
};

#endif
