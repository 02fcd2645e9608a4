/* The default objective: which round 0 leads to the best plan for the whole window. */
#ifndef SW_SOLVE_LOOKAHEAD_H
#define SW_SOLVE_LOOKAHEAD_H

#include "solve/problem.h"

/*
 * Sells round 0 by several rules, plays each different result on to the end of the window, and
 * leaves the best schedule in *best. With `start_only`, the later rounds and the objective are
 * worked out only if round 0 depends on them; round 0 is the same either way.
 */
void sw_lookahead(const struct sw_problem *p, struct sw_schedule *best, bool start_only);

#endif
