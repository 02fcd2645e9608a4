/*
 * How long a run is safe from preemption, so that it repays its restart. Under these rules a rigid
 * job that is 50 restarts long, or longer, loses under 5% of its time to preemptions, whatever the
 * bids.
 */
#ifndef SW_SOLVE_PROTECT_H
#define SW_SOLVE_PROTECT_H

#include "solve/problem.h"

/* The rounds from now for which a running job is protected, or a waiting one would be. */
double sw_protected_rounds(const struct sw_problem *p, const struct sw_bidder *b);

/* The same for the admin's min-lease, which holds for a running job against every class. */
double sw_min_lease_rounds(const struct sw_problem *p, const struct sw_bidder *b);

#endif
