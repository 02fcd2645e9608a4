/*
 * Admission, before the market: which jobs must keep running, which pool each job bids in, which
 * win round 0 by rank, and which GPUs are reserved for gangs.
 */
#ifndef SW_SOLVE_ADMIT_H
#define SW_SOLVE_ADMIT_H

#include "solve/problem.h"

/* Sets capacity and ranked, and the sorted bidders' pool, held, first and most. Reasons go to the
 * arena. */
void sw_admit(struct sw_problem *p, struct sw_arena *notes);

#endif
