/* The default objective's bids. sw-method(7) explains each term. */
#ifndef SW_SOLVE_BID_H
#define SW_SOLVE_BID_H

#include "solve/problem.h"

/* Sets each bidder's bid for one GPU. A job of one GPU with an hour left bids about its weight. */
void sw_bid_set(struct sw_problem *p);

#endif
