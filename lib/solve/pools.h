/* What admission has given out of each pool so far, and the pool that it tries for a job. */
#ifndef SW_SOLVE_POOLS_H
#define SW_SOLVE_POOLS_H

#include "solve/booking.h"

struct sw_pool_state {
	int started;   /* GPUs of round 0 that the jobs so far would take */
	int incumbent; /* GPUs on which later jobs run */
	double tied;   /* GPUs that later jobs ask for, which fit no other pool */
	double queued; /* GPU-rounds of the jobs so far that wait for this pool */
	struct sw_bookings bookings;
	const char *reason; /* why a job that may not be preempted waits for the first booking */
};

struct sw_admission {
	struct sw_problem *p;
	struct sw_timeline timeline;
	struct sw_pool_state *pool;
	struct sw_arena *notes;
	int starting_class; /* the highest class of a job that starts now, or INT_MIN */
	int *only_pool;     /* by bidder: the one pool of several that it fits, or -1 */
};

/* What a job can expect of a pool. */
enum sw_room {
	SW_NO_NODES, /* it cannot run there now, whoever is stopped */
	SW_NO_GPUS,  /* more urgent jobs would take them */
	SW_BOOKED,   /* it would delay a booking */
	SW_ROOM,
};

static inline int
sw_pools_vacant(const struct sw_admission *a, int pool)
{
	return a->p->capacity[pool * a->p->window] - a->pool[pool].started;
}

static inline bool
sw_pools_competes(const struct sw_bidder *b)
{
	return b->held == 0 && b->lease_status != SW_LEAVING;
}

void sw_pools_assign(const struct sw_problem *p, struct sw_bidder *b, int pool);

/* Adds a job to the demand that is still to come, or with a sign of -1 takes it out. */
void sw_pools_count(struct sw_admission *a, const struct sw_bidder *b, int sign);

void sw_pools_count_all(struct sw_admission *a);

/* Moves the bidder to a pool that it fits, and sets the GPUs that it would take there. */
enum sw_room sw_pools_try(struct sw_admission *a, struct sw_bidder *b, int pool);

/*
 * Chooses the pool in which the job ends soonest, and of equal ones the fullest. A job that may be
 * preempted takes any room that there is, since it can move later. Returns false if it fits none.
 */
bool sw_pools_choose(struct sw_admission *a, struct sw_bidder *b, enum sw_room *room);

#endif
