/* A job's best response to a price for each pool and round. */
#ifndef SW_SOLVE_BEST_RESPONSE_H
#define SW_SOLVE_BEST_RESPONSE_H

#include "solve/problem.h"

struct sw_response {
	int offer;
	unsigned char run[SW_MAX_WINDOW];
	double surplus; /* the row's value less its price */
	int tried;      /* the offers that had to be worked out */

	const double *cheapest;   /* by pool: the least price over its round's weight; or NULL */
	unsigned char *came_from; /* working memory */
};

void sw_response_init(struct sw_response *r, const struct sw_problem *p);

/*
 * Finds the offer and the rounds with the largest surplus, exactly. price[pool * window + round] is
 * for one GPU, and NULL is free of charge. Unless `idle` is NULL, a round must fit in it too.
 */
void sw_response_find(struct sw_response *r, const struct sw_problem *p, const struct sw_bidder *b,
    const double *price, const int *idle);

void sw_response_free(struct sw_response *r);

/* Gives each job in turn its best response to what the others leave. Sets the objective. */
void sw_response_polish(const struct sw_problem *p, struct sw_schedule *s);

#endif
