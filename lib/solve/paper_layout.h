/* From counts to rounds: running jobs kept, urgent jobs early, runs contiguous, no GPU idle. */
#ifndef SW_SOLVE_PAPER_LAYOUT_H
#define SW_SOLVE_PAPER_LAYOUT_H

#include "solve/problem.h"

/*
 * Lays the counts out as nearly as they fit, and keeps the result in *best if it is better.
 * Tidier layouts come first, and the search ends with one that is within the gap of `bound`.
 */
void sw_paper_layout(
    const struct sw_problem *p, const int *count, double bound, struct sw_schedule *best);

/* Gives idle GPUs to the waiting jobs that fit, which never lowers the objective, and sets that. */
void sw_paper_layout_fill(const struct sw_problem *p, struct sw_schedule *s);

#endif
