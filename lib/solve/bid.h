/* What each job offers for a GPU under the default objective. See sw-method(7). */
#ifndef SW_SOLVE_BID_H
#define SW_SOLVE_BID_H

#include "solve/problem.h"

/* Sets each bidder's bid for one GPU. A job of one GPU with an hour left bids about its weight. */
void sw_bid_set(struct sw_problem *p);

/*
 * How far a job's claims on time count against those of a heavier one, up to 1. Weights differ by
 * many powers of two, so this is the eighth root of their ratio, and it has a floor.
 */
double sw_bid_standing(double weight, double other);

#endif
