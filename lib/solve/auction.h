/* One round's GPUs, sold to the jobs that still have work: class by class, and pool by pool. */
#ifndef SW_SOLVE_AUCTION_H
#define SW_SOLVE_AUCTION_H

#include "solve/knapsack.h"
#include "solve/problem.h"

/* The rule by which a round is sold. */
struct sw_auction_rule {
	double patience; /* a running job's offer is worth so many times its stop cost more */
	bool pack;       /* take the most valuable set of gangs, rather than each that fits */
	const double
	    *price; /* of the later rounds, [pool * window + round]; or NULL to go by bids alone */
};

struct sw_auction {
	const struct sw_problem *p;
	struct sw_schedule *s;
	int round;
	struct sw_auction_rule rule;
	int *idle;     /* by pool */
	double *price; /* [class * pools + pool], by which jobs choose among their offers */

	struct sw_item *item, *spare;
	size_t item_room, spare_room;

	/* What the last sale showed */
	bool contested; /* a job that could have run was left out, or had a choice */
	double *margin; /* [pool * window + round]: the best value per GPU that was left out */
};

void sw_auction_init(struct sw_auction *a, const struct sw_problem *p);

/* Fills round t of a schedule that has its earlier rounds, and none later but the held ones. */
void sw_auction_sell(
    struct sw_auction *a, struct sw_schedule *s, int t, struct sw_auction_rule rule);

void sw_auction_free(struct sw_auction *a);

#endif
