/*
 * How long a run is safe from preemption, so that it repays its restart. Under these rules a rigid
 * job that is 50 restarts long, or longer, loses under 5% of its time to preemptions, whatever the
 * bids.
 */
#ifndef SW_SOLVE_PROTECT_H
#define SW_SOLVE_PROTECT_H

#include "solve/problem.h"

/* The rounds from now for which a run is protected, or a new one would be. min-lease counts too. */
double sw_protected_rounds(const struct sw_problem *p, const struct sw_bidder *b);

#endif
