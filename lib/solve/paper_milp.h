/*
 * The paper's objective as an integer program. Value need not be concave in the count, so there is
 * one binary for each job and count, which is exact.
 */
#ifndef SW_SOLVE_PAPER_MILP_H
#define SW_SOLVE_PAPER_MILP_H

#include "solve/milp.h"
#include "solve/paper_price.h"

/*
 * Builds the whole program if `known` is NULL. Otherwise it leaves out the counts that the prices
 * prove worse than that schedule, adds cuts, and counts costs from it, so that `constant` is about
 * its value.
 */
void sw_paper_milp_build(struct sw_milp *m, const struct sw_problem *p,
    const struct sw_schedule *known, const struct sw_paper_prices *prices);

#endif
