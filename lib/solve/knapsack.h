/* Which gangs to run on one pool's GPUs in one round, for the most value. */
#ifndef SW_SOLVE_KNAPSACK_H
#define SW_SOLVE_KNAPSACK_H

#include <stdbool.h>
#include <stddef.h>

struct sw_gang {
	double density; /* value for each GPU */
	size_t bidder;
	int pool, gpus;
	bool taken;
};

/*
 * Takes the most valuable set, from items in order of falling density and none taken. The result
 * is exact unless a search of some thousand steps does not suffice, and never worse than a fill.
 * Returns the GPUs that are left.
 */
int sw_knapsack_solve(struct sw_gang *item, size_t count, int gpus);

#endif
