/* What a GPU costs in each round of a plan, for people to hold the bids against. */
#ifndef SW_SOLVE_CLEARING_H
#define SW_SOLVE_CLEARING_H

#include "solve/problem.h"

/*
 * Sets jobs->price. In a round in which no job is left waiting for a pool, its price is 0.
 * Otherwise it is the lowest bid that won GPUs there, or the best bid left out if none were for
 * sale.
 */
void sw_clearing_prices(
    const struct sw_problem *p, const struct sw_schedule *s, struct sw_jobs *jobs);

/* Writes sw-prices(5). */
int sw_clearing_write(const struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const char *path, struct sw_error *e);

#endif
