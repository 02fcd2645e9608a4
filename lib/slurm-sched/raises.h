/* The SiteFactors that put waiting jobs in the plan's order, for the executor and the simulator. */
#ifndef SW_SLURM_SCHED_RAISES_H
#define SW_SLURM_SCHED_RAISES_H

#include <stdbool.h>
#include <stddef.h>

/* Ordering uses this part of a job's largest factor. The rest lets a preemptor pass every job. */
#define SW_ORDERING_SHARE 0.9

/* The least distance in priority between two jobs of the order: rounding cannot swap them. */
#define SW_ORDERING_GAP 8

/* Any job that waits, even for a dependency, a limit or a time. */
struct sw_waiting_job {
	double own;  /* its priority without the planner */
	double base; /* the same without any SiteFactor and Nice */
	double nice;
	double most;    /* its largest factor: at most sw_steering_room, and finite */
	int level;      /* of its QOS */
	bool orderable; /* it waits for its turn, and the planner may raise it */
	double factor;  /* the result: NAN unless the job is in the order */
};

struct sw_raises {
	struct sw_waiting_job *job;
	size_t count;
	const size_t *order; /* orderable jobs, the most urgent first */
	size_t ordered;
	bool unmanaged; /* a raised job could overtake one that is not the planner's to order */

	/* Whether Slurm orders two jobs of different levels by their priorities. NULL means yes. */
	bool (*compete)(const void *context, size_t a, size_t b);
	const void *context;
};

/* Sets each job's factor. Returns the distance in priority between neighbours of the order. */
double sw_raises_set(const struct sw_raises *r);

#endif
