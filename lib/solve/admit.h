/*
 * Admission sets the rules within which the market is free: which jobs must keep running, and which
 * may not start before a more urgent one. To find out, it takes the jobs in rank order, and starts
 * each on the timeline or books it there. The market then decides which of those starts are made.
 */
#ifndef SW_SOLVE_ADMIT_H
#define SW_SOLVE_ADMIT_H

#include "solve/problem.h"

/* Sets the problem's capacity and offers, the sorted bidders' part, and some jobs' reasons. */
void sw_admit(struct sw_problem *p, struct sw_jobs *jobs);

#endif
