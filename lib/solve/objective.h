/* The two objectives, as ranks and as tables of value by count. */
#ifndef SW_SOLVE_OBJECTIVE_H
#define SW_SOLVE_OBJECTIVE_H

#include "solve/problem.h"

/* Sets budgets and scores, and sorts the bidders by score. */
void sw_objective_rank(struct sw_problem *p);

/* Sets value, left and mu. The bidders' other members must be final. */
void sw_objective_tabulate(struct sw_problem *p);

#endif
