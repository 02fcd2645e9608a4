/*
 * Jobs that may not be preempted, while the length of any of them is a guess. They bid by length
 * alone, so these two rules keep long and wide ones from waiting for ever. See sw-method(7).
 */
#ifndef SW_SOLVE_UNDECLARED_H
#define SW_SOLVE_UNDECLARED_H

#include "model/availability.h"
#include "solve/problem.h"

/* The jobs that wait. It is filled when first needed. */
struct sw_waiting {
	double jobs, weight;

	/* Only if their weights differ */
	double accounts;
	struct sw_waiting_owner *owner; /* each account, and each user within it */
	size_t room;
	struct sw_index index;
};

void sw_waiting_free(struct sw_waiting *waiting);

/* Marks the overdue jobs that go first now, and raises their bids above all others. */
void sw_undeclared_raise_overdue(struct sw_problem *p);

/* Whether the job has waited long enough to be worth the GPUs that its reservation would idle. */
bool sw_undeclared_may_reserve(const struct sw_problem *p, struct sw_waiting *waiting,
    const struct sw_bidder *b, struct sw_availability *line);

/* Whether the job's guess is short enough to start it before the job that has the reservation. */
bool sw_undeclared_may_pass(const struct sw_bidder *b, const struct sw_bidder *reserver);

#endif
