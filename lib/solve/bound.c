/*
 * Value falls by 1 / T a round, so good prices fall by about 1 / T of the marginal bid a round. The
 * steps are therefore taken in those marginal bids, each in proportion to its own size. Steps in
 * the prices themselves would need many times as long.
 */
#include "solve/bound.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solve/best_response.h"
#include "solve/market.h"

enum { MOST_STEPS = 100, PATIENCE = 6 };

#define WORK 4e5 /* offers times rounds that may be looked at; the first step is always made */
#define MOST_DROP 0.02 /* of the bound, for a step: the known plan may be far below the optimum */
#define MOMENTUM 0.5   /* of the last direction, which damps zigzags */

struct dual {
	const struct sw_problem *p;
	/* Each is [pool * window + round]. */
	double *margin, *price, *scale, *excess, *direction;
	double *cheapest; /* by pool: the least price over its round's weight */
	struct sw_response response;
	double work;
};

static void
note_left_out(struct dual *d, const struct sw_bidder *b, int t)
{
	for (const struct sw_offer *o = b->offer; o < b->offer + b->offers; o++) {
		int i = o->pool * d->p->window + t;

		if (o->gpus <= d->p->capacity[i] && o->value > d->margin[i] * o->gpus)
			d->margin[i] = o->value / o->gpus;
	}
}

/* Begins with the least value per GPU that runs in each round in which a job is left out. */
static void
guess_margins(struct dual *d, const struct sw_schedule *s)
{
	const struct sw_problem *p = d->p;
	int cells = p->cluster->pools * p->window;

	for (int i = 0; i < cells; i++)
		d->scale[i] = INFINITY;
	for (size_t j = 0; j < p->count; j++) {
		const struct sw_bidder *b = &p->bidder[j];
		const struct sw_offer *o = &b->offer[s->offer[j]];
		double density = o->value / o->gpus;

		for (int t = b->first, count = b->held; t < p->window && count < o->most; t++) {
			int i = o->pool * p->window + t;

			count += s->run[j * p->window + t];
			if (s->run[j * p->window + t])
				d->scale[i] = density < d->scale[i] ? density : d->scale[i];
			else
				note_left_out(d, b, t);
		}
	}
	for (int i = 0; i < cells; i++) {
		double winner = d->scale[i];

		d->scale[i] = isinf(winner) ? d->margin[i] : fmax(winner, d->margin[i]);
		d->margin[i] = fmin(d->margin[i], winner);
	}
}

static void
set_prices(struct dual *d)
{
	const struct sw_problem *p = d->p;

	for (int pool = 0; pool < p->cluster->pools; pool++) {
		double sum = 0;

		d->cheapest[pool] = INFINITY;
		for (int t = p->window; t-- > 0;) {
			int i = pool * p->window + t;

			/* A negative price would prove nothing. */
			d->margin[i] = fmax(d->margin[i], -sum);
			sum += d->margin[i];
			d->price[i] = sum / p->window;
			d->cheapest[pool] = fmin(d->cheapest[pool], sum / (p->window - t));
		}
	}
}

static bool
priced_out(const struct dual *d, const struct sw_bidder *b)
{
	for (const struct sw_offer *o = b->offer; o < b->offer + b->offers; o++)
		if (o->value > d->cheapest[o->pool] * o->gpus)
			return false;
	return b->lease_status != SW_STAYS;
}

/* Returns the bound at the present margins, and sets the demand in excess of each capacity. */
static double
evaluate(struct dual *d)
{
	const struct sw_problem *p = d->p;
	double sum = 0;

	set_prices(d);
	for (int i = 0; i < p->cluster->pools * p->window; i++) {
		d->excess[i] = -p->capacity[i];
		sum += d->price[i] * p->capacity[i];
	}
	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		d->work++;
		if (priced_out(d, b))
			continue;
		sw_response_find(&d->response, p, b, d->price, NULL);
		d->work += p->window * d->response.tried;
		sum += d->response.surplus;

		const struct sw_offer *o = &b->offer[d->response.offer];

		for (int t = b->first; t < p->window; t++)
			d->excess[o->pool * p->window + t] += d->response.run[t] * o->gpus;
	}
	return sum;
}

/* Moves the margins so far that the bound would fall by `drop`, if it fell straight on. */
static bool
step(struct dual *d, double drop)
{
	const struct sw_problem *p = d->p;
	int cells = p->cluster->pools * p->window;
	double slope = 0, excess = 0;

	for (int i = 0; i < cells; i++) {
		excess = i % p->window == 0 ? 0 : excess;
		if (d->price[i] > 0 || d->excess[i] > 0)
			excess += d->excess[i] / p->window;

		d->direction[i] = MOMENTUM * d->direction[i] + (1 - MOMENTUM) * excess;
		slope += d->direction[i] * d->direction[i] * d->scale[i];
	}
	for (int i = 0; i < cells && slope > 0; i++)
		d->margin[i] += drop * (d->direction[i] * d->scale[i] / slope);
	return slope > 0;
}

double
sw_bound(const struct sw_problem *p, const struct sw_schedule *known)
{
	size_t cells = (size_t)p->cluster->pools * p->window;
	double *all = sw_alloc(7 * cells, sizeof *all), *best_margin = all + 6 * cells,
	       best = INFINITY, length = 1;
	struct dual d = {p, all, all + cells, all + 2 * cells, all + 3 * cells, all + 4 * cells,
	    all + 5 * cells};

	sw_response_init(&d.response, p);
	d.response.cheapest = d.cheapest;
	guess_margins(&d, known);
	for (int i = 0, stalled = 0; i < MOST_STEPS && d.work < WORK; i++) {
		double bound = evaluate(&d);

		stalled = bound < best ? 0 : stalled + 1;
		if (bound < best) {
			best = bound;
			memcpy(best_margin, d.margin, cells * sizeof *best_margin);
		}
		if (stalled == PATIENCE) {
			memcpy(d.margin, best_margin, cells * sizeof *best_margin);
			bound = evaluate(&d);
			length /= 2;
			stalled = 0;
		}
		if (sw_problem_gap(best, known->objective) <= p->settings->gap || length < 1e-4 ||
		    !step(&d, length * fmin(bound - known->objective, MOST_DROP * fabs(bound))))
			break;
	}
	sw_response_free(&d.response);
	free(all);
	return fmax(best, known->objective);
}
