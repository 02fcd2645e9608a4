/* Branch and bound with GLPK, from a known plan. Nothing that GLPK returns is taken on trust. */
#ifndef SW_SOLVE_BRANCH_H
#define SW_SOLVE_BRANCH_H

#include "solve/paper_price.h"

/*
 * Whether GLPK's plan may replace round 0. With the default objective, gap and solver it may only
 * better the later rounds and the bound, so that the simulator can decide alike without GLPK.
 */
bool sw_branch_decides(const struct sw_settings *settings);

/*
 * Improves *best and lowers *bound if it can, and returns why it stopped. Both stay valid
 * whatever happens. `prices` is the paper's relaxation over all levels, or NULL for the default.
 */
enum sw_stop sw_branch(const struct sw_problem *p, const struct sw_paper_prices *prices,
    struct sw_schedule *best, double *bound);

#endif
