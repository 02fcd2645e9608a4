/*
 * Cuts that tell GLPK how gangs pack. Without them its relaxation fills each round to the last GPU,
 * and on a small cluster it would have to branch through every order of the rounds to find out.
 */
#ifndef SW_SOLVE_CUTS_H
#define SW_SOLVE_CUTS_H

#include "solve/problem.h"

/* The sum over a pool's bidders of factor x (count - held) is at most `most`. */
struct sw_cut {
	int *factor; /* by bidder */
	double most;
};

/* Calls add for each cut of a pool that says more than its capacity. Large pools have none. */
void sw_cuts_find(const struct sw_problem *p, int pool,
    void (*add)(void *context, const struct sw_cut *cut), void *context);

#endif
