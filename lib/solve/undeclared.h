/*
 * Jobs that may not be preempted, while the length of any of them is a guess. They bid by length
 * alone, so these two rules keep long and wide ones from waiting for ever. See sw-method(7).
 */
#ifndef SW_SOLVE_UNDECLARED_H
#define SW_SOLVE_UNDECLARED_H

#include "model/availability.h"
#include "solve/problem.h"

/* The jobs that wait. */
struct sw_waiting {
	double jobs, weight;
	double top_weight;
};

struct sw_waiting sw_undeclared_waiting(const struct sw_problem *p);

/* Marks the overdue jobs that go first now, and raises their bids above all others. */
void sw_undeclared_raise_overdue(struct sw_problem *p);

/* Whether the job has waited long enough to be worth the GPUs that its reservation would idle. */
bool sw_undeclared_may_reserve(const struct sw_problem *p, const struct sw_waiting *waiting,
    const struct sw_bidder *b, struct sw_availability *line);

#endif
