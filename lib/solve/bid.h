/* The default objective's budgets: how much each job has to bid with. See sw-method(7). */
#ifndef SW_SOLVE_BID_H
#define SW_SOLVE_BID_H

#include "solve/problem.h"

/* Sets each bidder's budget, weight included. */
void sw_bid_set_budgets(struct sw_problem *p);

/* The work against which a bidder's progress is valued. */
double sw_bid_horizon_s(const struct sw_bidder *b);

#endif
