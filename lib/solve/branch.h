/* Branch and bound with GLPK, from a known plan. Nothing that GLPK returns is taken on trust. */
#ifndef SW_SOLVE_BRANCH_H
#define SW_SOLVE_BRANCH_H

#include "solve/problem.h"

/*
 * Whether GLPK's plan may replace round 0: if GLPK or a smaller gap than the default is asked for.
 * Otherwise it may better only the later rounds and the bound, so that the simulator can skip it.
 */
bool sw_branch_decides(const struct sw_settings *settings);

/* Improves *best and lowers *bound if it can, and returns why it stopped. */
enum sw_stop sw_branch(const struct sw_problem *p, struct sw_schedule *best, double *bound);

#endif
