#include "solve/market.h"

#include <float.h>
#include <string.h>

#include "model/constants.h"

#define LEAST_VALUE 1e-280 /* above 0, so that even a job without weight takes idle GPUs */

/*
 * Bids differ by orders of magnitude, and would buy the first job every fast GPU for a trifling
 * gain. They therefore count with the power 3/8.
 */
static double
compress(double bid)
{
	double fourth_root = sqrt(sqrt(bid));

	return fourth_root * sqrt(fourth_root);
}

/* A gang that is stopped on a guess may not get its GPUs back for long. */
static double
stop_rounds(const struct sw_problem *p, const struct sw_bidder *b)
{
	double part = b->width > 1 && sw_job_guessed(b->job) ? (b->width - 1) / p->gpus : 0;

	return sw_constants.stop_cost * sw_problem_restart_s(p, b) / p->settings->round_s +
	    sw_constants.gang_stop * p->window * part;
}

/*
 * The bid whose value over the window is that of a running job plus its stop cost. The power 3
 * stands for 8/3, so that only products are needed.
 */
static double
keep_bid(const struct sw_problem *p, const struct sw_bidder *b)
{
	double more = 1 + stop_rounds(p, b) / ((p->window + 1) / 2.0);

	return fmin(b->bid * more * more * more, DBL_MAX);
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

/*
 * The part of its rounds in which the job would work. A faster offer gains nothing by ending
 * earlier within the same round.
 */
static double
part_used(const struct sw_problem *p, const struct sw_bidder *b, const struct sw_offer *o)
{
	if (b->offers == 1)
		return 1;

	double rounds =
	    b->job->forecast.remaining_s / sw_fit_speed(b->job, o->speed) / p->settings->round_s;

	return rounds < o->most ? fmax(rounds / o->most, 1e-9) : 1;
}

/* The GPUs that an exclusive job idles count against it, but not once it is overdue. */
static double
gpus_valued(const struct sw_problem *p, const struct sw_bidder *b, const struct sw_offer *o)
{
	double gpus = b->job->gpus * sw_job_share(b->job);

	return b->overdue && b->job->shape.exclusive
	    ? fmax(gpus, (double)b->job->gpus * o->gpus / p->slices / o->width)
	    : gpus;
}

void
sw_market_value_offers(struct sw_problem *p)
{
	double above = INFINITY;

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		/* A job that is fast on every type gains no more from any one of them. */
		double mean = sw_fit_speeds(b->job, p->cluster).mean;
		double bid = compress(b->bid * mean) / mean, fullest = 0;

		for (struct sw_offer *o = b->offer; o < b->offer + b->offers; o++)
			fullest = fmax(fullest, part_used(p, b, o));
		for (struct sw_offer *o = b->offer; o < b->offer + b->offers; o++)
			o->value =
			    bid * gpus_valued(p, b, o) * o->speed * (part_used(p, b, o) / fullest) +
			    LEAST_VALUE;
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
		if (b->lease_status == SW_STAYS)
			b->job->plan.keep_bid = keep_bid(p, b);
	}
}

static double
row_value(const struct sw_problem *p, const struct sw_bidder *b, const struct sw_offer *o,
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

void
sw_market_drop_losses(const struct sw_problem *p, struct sw_schedule *s)
{
	for (size_t j = 0; j < p->count; j++) {
		const struct sw_bidder *b = &p->bidder[j];
		unsigned char *run = &s->run[j * p->window];

		if (!b->running && !run[0] && row_value(p, b, &b->offer[s->offer[j]], run) < 0) {
			memset(run, 0, (size_t)p->window);
			s->count[j] = 0;
		}
	}
	s->objective = sw_market_value(p, s);
}

double
sw_market_value(const struct sw_problem *p, const struct sw_schedule *s)
{
	double sum = 0;

	/* The smallest values come first, so that rounding loses the least of them. */
	for (size_t j = p->count; j-- > 0;)
		if (s->count[j] > 0 || p->bidder[j].lease_status == SW_STAYS)
			sum += row_value(p, &p->bidder[j], &p->bidder[j].offer[s->offer[j]],
			    &s->run[j * p->window]);
	return sum;
}
