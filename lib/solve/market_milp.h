/* The default objective as an integer program. */
#ifndef SW_SOLVE_MARKET_MILP_H
#define SW_SOLVE_MARKET_MILP_H

#include "solve/milp.h"

/* Cuts change no optimum, and help GLPK on a small cluster. */
void sw_market_milp_build(struct sw_milp *m, const struct sw_problem *p, bool cuts);

#endif
