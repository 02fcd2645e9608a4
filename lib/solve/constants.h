/*
 * The constants of the default policy. sw-method(7) has the formulas in which they stand, and
 * t/policy.bats has a test for each term that fails without it. They were fitted to generated
 * workloads: bursts, queues that never drain, and gangs under a stream of small jobs. Those for
 * guessed lengths were fitted to the logs of sw-benchmarks(7).
 */
#ifndef SW_SOLVE_CONSTANTS_H
#define SW_SOLVE_CONSTANTS_H

struct sw_constants {
	/* Bids */
	double slowdown;     /* from 1: a job is not late within this multiple of its time alone */
	double starving;     /* from 1: `starved` takes over at this multiple of late */
	double unequal;      /* from 1: `unequal` does at this multiple of the equal-share time */
	double wide;         /* from 0: how much more those two count for a cluster-wide gang */
	double packing;      /* from 1: the makespan within reach, over the work spread evenly */
	double guard_rounds; /* a running job stays guarded for so many rounds more */

	/* Restarts. Each of these is a multiple of the job's own restart time. */
	double stop_cost; /* the running time that the market charges for a preemption */
	struct sw_protection {
		double shortest_run; /* no run is preempted sooner */
		double
		    run_per_stop; /* the service that each preemption needs, after the first... */
		int free_stops;   /* ...so many */
	} rigid, elastic;    /* resizing is how an elastic job gains, so it is protected less */
	double worth_moving; /* what a move to a faster type must save, under `--opening rank` */

	/* Jobs that may not be preempted and whose length is a guess. See t/undeclared.bats. */
	double overdue_waits; /* a job is overdue after so many times the mean wait, */
	double overdue_least_s, overdue_most_s; /* but within these */
	double free_drain_s; /* a reservation may always idle this much of the whole pool's time */
	double
	    drain_waits; /* more needs a wait of so many times the delay to others, until overdue */
	double trusted_guess_s; /* a job may pass a reservation on a guess of at most this */

	int reservations; /* so many waiting jobs of a pool get one, which bounds the work */
};

extern const struct sw_constants sw_constants;

#endif
