/*
 * The paper's objective. A job's value depends only on how many rounds it gets:
 *
 *	maximise  sum of value[count] - mu x H
 *	where     H = max(sum of gpus x left[count] / M, largest left[count])
 */
#ifndef SW_SOLVE_PAPER_VALUE_H
#define SW_SOLVE_PAPER_VALUE_H

#include "solve/problem.h"

/* Sets each bidder's bid. */
void sw_paper_set_bids(struct sw_problem *p);

/* Sets the values, the times left and mu. Admission comes first. */
void sw_paper_tabulate(struct sw_problem *p);

/* The two terms of H. */
struct sw_makespan {
	double spread_s, longest_s;
};

struct sw_makespan sw_paper_makespan(const struct sw_problem *p, const int *count);
double sw_paper_objective(const struct sw_problem *p, const int *count);

/* The time that the bidder needs after so many rounds. It never rises. */
static inline double
sw_paper_left_s(const struct sw_bidder *b, int count)
{
	return b->value[b->most + 1 + count];
}

#endif
