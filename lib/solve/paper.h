/*
 * The program that the Shockwave authors' code solves. A job's value depends only on how many
 * rounds it gets:
 *
 *	maximise  sum of budget x log(the part of it that is then done)  -  lambda x H
 *
 * H is the longest time that then remains of a job of the highest class. See sw-method(7).
 */
#ifndef SW_SOLVE_PAPER_H
#define SW_SOLVE_PAPER_H

#include "solve/milp.h"

/* The bidder's term of the sum. It never falls with the count. */
double sw_paper_value(const struct sw_problem *p, const struct sw_bidder *b, int count);

/* What it counts for in H. It never rises with the count. */
double sw_paper_left_s(const struct sw_problem *p, const struct sw_bidder *b, int count);

/* The least H that any schedule could have. */
double sw_paper_least_h_s(const struct sw_problem *p);

/* Sets each bidder's count by the price of a GPU-round, and returns a bound on every schedule. */
double sw_paper_counts(const struct sw_problem *p, int *count);

void sw_paper_milp_build(struct sw_milp *m, const struct sw_problem *p);

#endif
