/* One round's GPUs, sold to the jobs that still have work: class by class, and pool by pool. */
#ifndef SW_SOLVE_AUCTION_H
#define SW_SOLVE_AUCTION_H

#include "solve/knapsack.h"
#include "solve/problem.h"

/* The rule by which a round is sold. */
struct sw_auction_rule {
	double patience;     /* a running job's offer is worth so many times its stop cost more */
	const double *price; /* [pool * window + round]; or NULL to go by bids alone */
};

struct sw_auction {
	const struct sw_problem *p;
	struct sw_schedule *s;
	int round;
	struct sw_auction_rule rule;
	int *idle;     /* by pool */
	double *price; /* [class * pools + pool], by which jobs choose among their offers */

	struct sw_gang *item, *spare;

	/* What the last sale showed */
	bool stopped;   /* a job that ran in the round before does not go on as it was */
	double *margin; /* [pool * window + round]: the best value per GPU that was left out */
};

void sw_auction_init(struct sw_auction *a, const struct sw_problem *p);

/* Fills round t of a schedule that has its earlier rounds, and none later but the held ones. */
void sw_auction_sell(
    struct sw_auction *a, struct sw_schedule *s, int t, struct sw_auction_rule rule);

void sw_auction_free(struct sw_auction *a);

#endif
