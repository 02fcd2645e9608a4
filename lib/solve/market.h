/*
 * The default objective. With x[j,t] = 1 if job j runs in round t of T:
 *
 *	maximise  sum of value[j] (T - t) / T x[j,t]  -  stop_cost[j] for each preemption
 *
 * Held rounds are not decided here, and count for nothing. See sw-method(7).
 */
#ifndef SW_SOLVE_MARKET_H
#define SW_SOLVE_MARKET_H

#include "solve/problem.h"

struct sw_milp;

/* What round t counts for, from 1 down to 1 / T. */
static inline double
sw_market_weight(const struct sw_problem *p, int t)
{
	return (double)(p->window - t) / p->window;
}

/* Whether the bidder runs on this offer just before its first open round. */
static inline bool
sw_market_continues(const struct sw_bidder *b, const struct sw_offer *o)
{
	return b->first == b->held && (b->held > 0 || o->present);
}

/* What the bidder pays for this offer whatever its rounds: a running job must stop to get it. */
static inline double
sw_market_entry_cost(const struct sw_bidder *b, const struct sw_offer *o)
{
	return b->lease_status == SW_STAYS && !sw_market_continues(b, o) ? b->stop_cost : 0;
}

void sw_market_value_offers(struct sw_problem *p);
double sw_market_value(const struct sw_problem *p, const struct sw_schedule *s);

/* Takes back the later starts that are stopped before they have paid. Sets the objective. */
void sw_market_drop_losses(const struct sw_problem *p, struct sw_schedule *s);

void sw_market_milp_build(struct sw_milp *m, const struct sw_problem *p);

#endif
