/*
 * The certificate of the default objective. At any prices for each pool and round, the jobs' best
 * surpluses plus the price of all capacity bound the optimum. Subgradient steps lower that bound.
 */
#ifndef SW_SOLVE_BOUND_H
#define SW_SOLVE_BOUND_H

#include "solve/problem.h"

/* Returns a bound on every schedule. It stops once `known` is within the gap, or by its work. */
double sw_bound(const struct sw_problem *p, const struct sw_schedule *known);

#endif
