/* Where the admin's reservations keep a job from starting. */
#ifndef SW_MODEL_RESERVED_H
#define SW_MODEL_RESERVED_H

#include "model/reservations.h"

struct sw_planned_run {
	const struct sw_job *job;
	double start;
	double end;      /* by the pessimistic forecast */
	uint64_t owners; /* sw_reservation_bits */
	bool only_own;   /* it is to use nothing but what is reserved for it */
};

/* The job's run at its width, from its `now`. The pool decides its speed, and may be -1. */
struct sw_planned_run sw_reserved_run(const struct sw_cluster *cluster, const struct sw_job *job,
    int pool, const struct sw_settings *settings);

void sw_reserved_put_off(struct sw_planned_run *run, double start);

/* The first end of a reservation that is in the run's way, or INFINITY. */
double sw_reserved_next_end(const struct sw_planned_run *run, const struct sw_cluster *cluster);

/*
 * Whether the run may not have this GPU, or for -1 any part of the node. That is so if a
 * reservation for others holds at its start, or begins before the run could end.
 */
bool sw_reserved_bars(const struct sw_planned_run *run, const struct sw_node *node, int gpu);

/* The largest reservation that bars a part of the node, if it is larger than `other`; else that. */
const struct sw_reservation *sw_reserved_largest(const struct sw_planned_run *run,
    const struct sw_node *node, const struct sw_reservation *other);

/* Names a reservation that is in a job's way. */
const char *sw_reserved_words(const struct sw_reservation *r, double now, struct sw_arena *arena);

#endif
