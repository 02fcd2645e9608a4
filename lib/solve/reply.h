/* A job's best reply to a price for each pool and round. */
#ifndef SW_SOLVE_REPLY_H
#define SW_SOLVE_REPLY_H

#include "solve/problem.h"

struct sw_reply {
	int offer;
	unsigned char run[SW_MAX_WINDOW];
	double surplus; /* the row's value less its price */
	int tried;      /* the offers that had to be worked out */

	const double
	    *cheapest; /* by pool: no price is less than this times its round's weight; or NULL */
	unsigned char *came_from; /* working memory */
};

void sw_reply_init(struct sw_reply *r, const struct sw_problem *p);

/*
 * Finds the offer and the rounds with the largest surplus, exactly. price[pool * window + round] is
 * for one GPU, and NULL is free of charge. Unless `idle` is NULL, a round must fit in it too.
 */
void sw_reply_find(struct sw_reply *r, const struct sw_problem *p, const struct sw_bidder *b,
    const double *price, const int *idle);

void sw_reply_free(struct sw_reply *r);

/* Gives each job in turn its best reply to the GPUs that the others leave, and sets the objective.
 */
void sw_reply_polish(const struct sw_problem *p, struct sw_schedule *s);

#endif
