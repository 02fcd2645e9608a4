/* The price method: counts from the price of a GPU-round, and the bound that the price proves. */
#ifndef SW_SOLVE_PAPER_PRICE_H
#define SW_SOLVE_PAPER_PRICE_H

#include "solve/problem.h"

/*
 * A Lagrangian relaxation. Capacity is pooled over the window and priced. The longest remaining
 * time is kept between two levels, and H is relaxed to theta x spread + (1 - theta) x low_s.
 */
struct sw_paper_prices {
	double low_s, high_s, theta;
	double *price; /* by pool */
	double bound;  /* on every plan within the levels; -INFINITY if there is none */
};

/* What a bidder keeps of its value at this count, after paying. */
double sw_paper_surplus(const struct sw_problem *p, const struct sw_paper_prices *at,
    const struct sw_bidder *b, int count);

/*
 * Fills *best with a feasible schedule and returns a bound on the optimum. *root gets the
 * relaxation over all levels; the caller frees its price[].
 */
double sw_paper_solve(
    const struct sw_problem *p, struct sw_schedule *best, struct sw_paper_prices *root);

#endif
