/*
 * The GPUs of each pool over time, in slices and in rounds from now. Leases, the admin's
 * reservations and the bookings of waiting jobs all stand on it. The problem's capacity is its
 * first rounds, by expected ends and without the bookings. Bookings go by the latest ends.
 */
#ifndef SW_SOLVE_TIMELINE_H
#define SW_SOLVE_TIMELINE_H

#include <limits.h>

#include "model/availability.h"
#include "model/occupancy.h"
#include "solve/problem.h"

/* The round at which something ends. */
struct sw_end_round {
	double expected, latest;
};

struct sw_held_run {
	struct sw_job *job;
	double end;
};

struct sw_timeline {
	struct sw_problem *p;
	struct sw_availability *free; /* by pool */
	bool *awaited; /* by pool: an overdue job has booked it, so no job may move there */
	struct sw_end_round *taken; /* by GPU, so that none is taken twice */

	struct sw_own_gpus *own; /* what is free now of the reservations for somebody */
	size_t owns, own_room;

	/* The runs that cannot be stopped now. They are put on their nodes only at need. */
	struct sw_held_run *run;
	size_t runs, run_room, placed;
	struct sw_occupancy nodes;
	struct sw_node_parts parts;
};

/* Makes the problem's capacity, with every GPU that is up. */
void sw_timeline_init(struct sw_timeline *t, struct sw_problem *p);

/* Takes the very GPUs of a lease that is outside the market. Do this before the reservations. */
void sw_timeline_add_lease(struct sw_timeline *t, struct sw_job *job, struct sw_end_round end);

/* Takes the GPUs of jobs that are stopping for a round, and those of the admin's reservations. */
void sw_timeline_add_stopping(struct sw_timeline *t);
void sw_timeline_add_reservations(struct sw_timeline *t);

/* Keeps a running bidder where it is. Returns its rounds, which a reservation may cut. */
int sw_timeline_keep(struct sw_timeline *t, const struct sw_bidder *b, struct sw_end_round end);

/* Whether it matters which GPUs the job gets: it has a shape, or parts could be in its way. */
static inline bool
sw_timeline_minds_nodes(const struct sw_timeline *t, const struct sw_job *job)
{
	return t->p->slices > 1 || sw_shape_matters(job);
}

enum { SW_ALL_OWN = INT_MAX };

/* What the bidder would get from reservations for it, or SW_ALL_OWN. With `use`, that is gone. */
int sw_timeline_own(struct sw_timeline *t, const struct sw_bidder *b, bool use);

/*
 * The GPUs that a job would take from a pool at this width, which are whole nodes if it is
 * exclusive. The result is negative if its nodes are not to be had now, whoever is stopped.
 */
int sw_timeline_need(struct sw_timeline *t, const struct sw_job *job, int pool, int width);

/* The first round at which the nodes that it could use at `start` are vacated, or INFINITY. */
double sw_timeline_nodes_free(struct sw_timeline *t, const struct sw_bidder *b, double start);

/* The capacity stays with the problem. */
void sw_timeline_free(struct sw_timeline *t);

#endif
