/* Lazy replanning: follow the last plan for as long as it holds. See sw-lastplan(5). */
#ifndef SW_SOLVE_LAZY_H
#define SW_SOLVE_LAZY_H

#include "solve/problem.h"

/*
 * If the last plan still holds for these bidders, fills an empty schedule with what is left of it.
 * The jobs then get their old ranks, and their first offers become those of that plan.
 */
bool sw_lazy_follow(
    const struct sw_problem *p, const struct sw_lastplan *last, struct sw_schedule *s);

/* Makes the jobs' new plan the last plan. */
void sw_lazy_remember(struct sw_jobs *jobs);

#endif
