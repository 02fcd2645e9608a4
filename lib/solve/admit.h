/*
 * The opening: who must keep running, which pool each job bids in, who wins round 0 by rank, and
 * what is kept back for gangs. The window's market is solved within what it fixes.
 */
#ifndef SW_SOLVE_ADMIT_H
#define SW_SOLVE_ADMIT_H

#include "solve/problem.h"

/* Sets capacity and ranked, and the sorted bidders' pool, held, first and most. Reasons go to the
 * arena. */
void sw_admit(struct sw_problem *p, struct sw_arena *notes);

#endif
