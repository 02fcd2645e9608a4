/* The pools and widths among which the market may choose for each job. */
#ifndef SW_SOLVE_OFFERS_H
#define SW_SOLVE_OFFERS_H

#include "solve/timeline.h"

/*
 * The width with which admission tries the job. That is its narrowest if the market can widen it.
 * Otherwise it is the one that it has, or its `gpus`, or the widest that the cluster can give it.
 */
int sw_offers_trial_width(const struct sw_problem *p, const struct sw_bidder *b);

/* Lists each bidder's offers, without their values. The first is the one that admission tried. */
void sw_offers_list(struct sw_timeline *t);

#endif
