/*
 * Cuts that tell GLPK how gangs pack. Without them its relaxation fills each round to the last GPU,
 * and on a small cluster it would have to branch through every order of the rounds to find out.
 */
#ifndef SW_SOLVE_CUTS_H
#define SW_SOLVE_CUTS_H

#include "solve/problem.h"

/* A limit on the sum of the factors of a pool's bidders that run, held rounds apart. */
struct sw_cut {
	int *factor; /* by bidder */
	double in_round[SW_MAX_WINDOW], in_window;
};

/* Calls add for each cut of a pool that says more than its capacity. Large pools have none. */
void sw_cuts_find(const struct sw_problem *p, int pool,
    void (*add)(void *context, const struct sw_cut *cut), void *context);

#endif
