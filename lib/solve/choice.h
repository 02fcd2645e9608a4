/* How the jobs of one round choose among their offers, at a price for each pool. */
#ifndef SW_SOLVE_CHOICE_H
#define SW_SOLVE_CHOICE_H

#include "solve/problem.h"

struct sw_chooser {
	size_t bidder;
	const struct sw_offer *offer;
	int offers;
	const struct sw_offer *present; /* the one that it ran on in the round before, or NULL */
	double bonus;                   /* what that one is worth more */
	const struct sw_offer *chosen;
	double key;   /* for sorting */
	bool certain; /* no other offer is as good at the prices */
};

struct sw_choice {
	struct sw_chooser *chooser; /* the functions below reorder them */
	size_t count;
	const struct sw_cluster *cluster;
	int *idle;     /* by pool */
	double *price; /* by pool */
};

/* Sets prices at which the demand for each pool about fits its idle GPUs. */
void sw_choice_find_prices(struct sw_choice *c);

/*
 * In order of value per GPU, each job chooses its best offer that still fits. One for which none
 * fits chooses its best offer all the same, for a knapsack to consider. It leaves idle[] as it is.
 */
void sw_choice_assign(struct sw_choice *c);

/* Spends idle[] on the changes of offer that gain the most for each GPU. NULL is no offer yet. */
void sw_choice_spend_idle(struct sw_choice *c);

#endif
