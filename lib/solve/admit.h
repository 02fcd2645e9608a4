/*
 * Admission sets the rules within which the market is free: which jobs must keep running, and which
 * may not start before a more urgent gang. To find out, it tries round 0 in rank order. That trial
 * becomes the decision only under `--opening rank`.
 */
#ifndef SW_SOLVE_ADMIT_H
#define SW_SOLVE_ADMIT_H

#include "solve/problem.h"

/* Sets the problem's capacity and ranked, and the sorted bidders' part. Reasons go to the arena. */
void sw_admit(struct sw_problem *p, struct sw_arena *notes);

#endif
