/*
 * The constants of the policy. sw-method(7) has the formulas in which they stand; t/policy.bats and
 * t/booking.bats have a test for each that fails without it. They were fitted to generated
 * workloads, and to the logs of sw-benchmarks(7).
 */
#ifndef SW_MODEL_CONSTANTS_H
#define SW_MODEL_CONSTANTS_H

struct sw_constants {
	/* When a job is overdue */
	double backlogs;       /* it must accept a wait of so many times the backlog, */
	double long_backlogs;  /* and up to so many more if it is long */
	double most_backlog;   /* the backlog counts for at most so many times wait-target */
	double least_standing; /* its account's debt slows it down to no less than this */

	/* Bids */
	double late;         /* the rho from which a declared job moves up a long queue */
	double starving;     /* the rho from which it outbids all others in the end */
	double wide;         /* how much more that counts for a cluster-wide gang */
	double guard;        /* times the number of jobs: the raise for one that would end last */
	double guard_most;   /* the raise stops growing at this multiple of h_s */
	double guard_rounds; /* a running job stays guarded for so many rounds more */

	/* Restarts. The first three are multiples of the job's own restart time. */
	double stop_cost;    /* the running time that the market charges for a preemption */
	double shortest_run; /* no run is preempted sooner */
	double run_per_stop; /* the service that earns one more stop for each listed width */
	double gang_stop;    /* windows charged for stopping a cluster-wide job on a guess */

	/* Bookings */
	double free_drain;   /* one may always idle the whole pool for so many times `guess` */
	double small_pool;   /* a smaller pool may idle as much GPU time as one of this size */
	double drain_waits;  /* more needs a wait of so many times the delay to others */
	double rival;        /* each other owner counts as at least so many of those */
	double guess_margin; /* a guess counts so many times, to pass one */
	double type_margin;  /* a guess waits for a type only to end so many times sooner */
	double long_run;     /* a run is long at this part of the time that the holder is overdue */
	double owed;         /* an owner so many times heavier than the last may book again */
};

extern const struct sw_constants sw_constants;

#endif
