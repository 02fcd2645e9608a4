/* Branch and bound with GLPK, from a known plan. Nothing that GLPK returns is taken on trust. */
#ifndef SW_SOLVE_BRANCH_H
#define SW_SOLVE_BRANCH_H

#include "solve/price.h"

/*
 * Improves *best and lowers *bound if it can, and returns why it stopped. Both stay valid
 * whatever happens. `prices` is the relaxation over all levels.
 */
enum sw_stop sw_branch(const struct sw_problem *p, const struct sw_prices *prices,
    struct sw_schedule *best, double *bound);

#endif
