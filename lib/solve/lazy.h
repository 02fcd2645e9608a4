/* Lazy replanning: follow the last plan for as long as it holds. See sw-lastplan(5). */
#ifndef SW_SOLVE_LAZY_H
#define SW_SOLVE_LAZY_H

#include "solve/problem.h"

/* If the last plan still holds for these bidders, makes what is left of it the jobs' plan. */
bool sw_lazy_follow(const struct sw_problem *p, struct sw_jobs *jobs);

/* Makes the jobs' new plan the last plan. */
void sw_lazy_remember(struct sw_jobs *jobs);

#endif
