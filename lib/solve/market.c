#include "solve/market.h"

#include <math.h>

#include "solve/constants.h"

#define LEAST_VALUE 1e-280 /* above 0, so that even a job without weight takes idle GPUs */

/*
 * Bids differ by orders of magnitude, and would buy the first job every fast GPU for a trifling
 * gain. Where jobs choose among offers, bids therefore count with the power 3/8. The stop
 * cost shrinks by the same factor, so that a preemption needs about the same ratio of bids.
 */
#define POWER (3.0 / 8)

static double
compress(double bid)
{
	double fourth_root = sqrt(sqrt(bid));

	return fourth_root * sqrt(fourth_root);
}

static double
stop_rounds(const struct sw_problem *p, const struct sw_bidder *b)
{
	return (p->choice ? POWER : 1) * sw_constants.stop_cost * sw_problem_restart_s(p, b) /
	    p->settings->round_s;
}

/*
 * Scales a class down until all that it could gain in the window is less than `above`, the least
 * that one round is worth to a higher class. Returns the same for this class.
 */
static double
scale_class(struct sw_problem *p, size_t first, size_t end, double above)
{
	struct sw_offer *last = &p->bidder[end - 1].offer[p->bidder[end - 1].offers - 1];
	double total = 0, least = INFINITY;

	for (const struct sw_bidder *b = &p->bidder[first]; b < &p->bidder[end]; b++)
		for (const struct sw_offer *o = b->offer; o < b->offer + b->offers; o++)
			total += o->value * (p->window + stop_rounds(p, b));
	for (struct sw_offer *o = p->bidder[first].offer; o <= last; o++) {
		o->value = fmax(o->value * fmin(1, above / total), LEAST_VALUE);
		least = fmin(least, o->value / p->window);
	}
	return least;
}

void
sw_market_value_offers(struct sw_problem *p)
{
	double above = INFINITY;

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		/* A job that is fast on every type gains no more from any one of them. */
		double mean = p->choice ? sw_fit_speeds(b->job, p->cluster).mean : 1;
		double bid = p->choice ? compress(b->bid * mean) / mean : b->bid;

		for (struct sw_offer *o = b->offer; o < b->offer + b->offers; o++)
			o->value = bid * b->job->gpus * o->speed + LEAST_VALUE;
	}
	for (size_t first = 0, end; first < p->count; first = end) {
		end = sw_problem_class_end(p, first);
		if (end - first < p->count)
			above = scale_class(p, first, end, above);
	}
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		const struct sw_offer *own = b->offer;

		for (int k = 1; k < b->offers; k++)
			own = b->offer[k].present ? &b->offer[k] : own;
		b->stop_cost = own->value * stop_rounds(p, b);
	}
}

double
sw_market_row_value(const struct sw_problem *p, const struct sw_bidder *b, const struct sw_offer *o,
    const unsigned char *run)
{
	bool ran = sw_market_continues(b, o);
	int count = b->held, weight = 0, stops = 0;

	for (int t = b->first; t < p->window; ran = run[t++]) {
		stops += ran && !run[t] && count < o->most;
		count += run[t];
		weight += run[t] * (p->window - t);
	}
	return o->value * weight / p->window - b->stop_cost * stops - sw_market_entry_cost(b, o);
}

double
sw_market_objective(const struct sw_problem *p, const struct sw_schedule *s)
{
	double sum = 0;

	/* The smallest values come first, so that rounding loses the least of them. */
	for (size_t j = p->count; j-- > 0;)
		if (s->count[j] > 0 || p->bidder[j].lease_status == SW_STAYS)
			sum += sw_market_row_value(p, &p->bidder[j],
			    &p->bidder[j].offer[s->offer[j]], &s->run[j * p->window]);
	return sum;
}
