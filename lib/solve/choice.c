#include "solve/choice.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { ALL_POOLS = -1, SWEEPS = 3 };
enum { MOST_SWEPT = 32 }; /* more pools keep the common price, which bounds the work */

#define TIE 1e-9 /* of an offer's value: surpluses that differ by less are equal */

/* So many more GPUs that a job demands once the price is below its bid. */
struct demand_step {
	double bid;
	int gpus;
};

struct demand_curve {
	struct demand_step *step;
	size_t count, room;
};

/* An offer's value to a job, with the bonus. NULL is worth 0. */
static double
value_of(const struct sw_chooser *x, const struct sw_offer *o)
{
	return o == NULL ? 0 : o->value + (o == x->present ? x->bonus : 0);
}

static double
surplus(const struct sw_choice *c, const struct sw_chooser *x, const struct sw_offer *o)
{
	return value_of(x, o) - c->price[o->pool] * o->gpus;
}

/*
 * Adds the edges of the concave hull over a job's offers in a pool, beginning at what it can have
 * elsewhere. For ALL_POOLS every GPU counts alike, with its value at a speed of 1.
 */
static void
add_demand(struct demand_curve *d, const struct sw_choice *c, const struct sw_chooser *x, int pool)
{
	const struct sw_offer *end = x->offer + x->offers;
	double value = 0;

	for (const struct sw_offer *o = x->offer; o < end && pool != ALL_POOLS; o++)
		if (o->pool != pool && surplus(c, x, o) > value)
			value = surplus(c, x, o);
	for (int gpus = 0;;) {
		struct demand_step best = {-TIE * value, 0};

		for (const struct sw_offer *o = x->offer; o < end; o++) {
			if (o->gpus <= gpus || (pool != ALL_POOLS && o->pool != pool))
				continue;

			double speed = pool == ALL_POOLS ? c->cluster->pool[o->pool].speed : 1;
			double bid = (value_of(x, o) / speed - value) / (o->gpus - gpus);

			if (bid > best.bid)
				best = (struct demand_step){bid, o->gpus - gpus};
		}
		if (best.gpus == 0)
			return;
		*SW_PUSH(d->step, d->count, d->room) = best;
		gpus += best.gpus;
		value += best.bid * best.gpus;
	}
}

static int
by_bid(const void *pa, const void *pb)
{
	const struct demand_step *a = pa, *b = pb;

	return a->bid != b->bid ? SW_ORDER(b->bid, a->bid) : a->gpus - b->gpus;
}

/* The price between the last bid that so many GPUs can serve and the next; 0 if they serve all. */
static double
clearing_price(struct demand_curve *d, const struct sw_choice *c, int pool, long long gpus)
{
	d->count = 0;
	for (size_t i = 0; i < c->count; i++)
		add_demand(d, c, &c->chooser[i], pool);
	sw_sort(d->step, d->count, sizeof *d->step, by_bid);
	for (size_t i = 0; i < d->count; i++)
		if ((gpus -= d->step[i].gpus) < 0) {
			double out = fmax(d->step[i].bid, 0),
			       in = i > 0 ? d->step[i - 1].bid : 2 * out;

			return out + fmax(in - out, 0) / 100;
		}
	return 0;
}

/* Pools are close substitutes, so raising one price at a time from 0 would take for ever. */
void
sw_choice_find_prices(struct sw_choice *c)
{
	const struct sw_cluster *cluster = c->cluster;
	struct demand_curve d = {0};
	long long all = 0;

	for (int pool = 0; pool < cluster->pools; pool++)
		all += c->idle[pool];

	double level = clearing_price(&d, c, ALL_POOLS, all);

	for (int pool = 0; pool < cluster->pools; pool++)
		c->price[pool] = level * cluster->pool[pool].speed;
	for (int sweep = 0; sweep < SWEEPS && cluster->pools > 1 && cluster->pools <= MOST_SWEPT;
	     sweep++)
		for (int pool = 0; pool < cluster->pools; pool++)
			c->price[pool] = clearing_price(&d, c, pool, c->idle[pool]);
	free(d.step);
}

/*
 * How good an offer is at the prices. If it is not worth its price, the job is a stopgap for GPUs
 * that would idle, and what counts is how little it falls short for each of them.
 */
static double
merit(const struct sw_choice *c, const struct sw_chooser *x, const struct sw_offer *o)
{
	double s = surplus(c, x, o);

	return s < 0 ? s / o->gpus : s;
}

/*
 * The job's best offer among those that fit in `vacant`, or among all for NULL. Of equal ones it
 * takes that with the most GPUs that no later job is `expected` to ask for.
 */
static const struct sw_offer *
best_offer(
    const struct sw_choice *c, struct sw_chooser *x, const int *vacant, const double *expected)
{
	const struct sw_offer *best = NULL;

	for (const struct sw_offer *o = x->offer; o < x->offer + x->offers; o++) {
		if (vacant != NULL && o->gpus > vacant[o->pool])
			continue;

		double lead = best == NULL ? INFINITY : merit(c, x, o) - merit(c, x, best);
		bool tie = fabs(lead) <= TIE * o->value;

		if (vacant == NULL && (tie || lead > 0))
			x->certain = !tie;
		if (best == NULL || (!tie && lead > 0) ||
		    (tie && best != x->present &&
			(o == x->present ||
			    (vacant != NULL &&
				vacant[o->pool] - expected[o->pool] >
				    vacant[best->pool] - expected[best->pool]))))
			best = o;
	}
	return best;
}

static int
by_key(const void *pa, const void *pb)
{
	const struct sw_chooser *a = pa, *b = pb;

	return a->key != b->key ? SW_ORDER(b->key, a->key) : SW_ORDER(a->bidder, b->bidder);
}

void
sw_choice_assign(struct sw_choice *c)
{
	size_t pools = (size_t)c->cluster->pools;
	int *vacant = memcpy(sw_alloc(pools, sizeof *vacant), c->idle, pools * sizeof *vacant);
	double *expected = sw_alloc(pools, sizeof *expected);

	for (struct sw_chooser *x = c->chooser; x < c->chooser + c->count; x++) {
		const struct sw_offer *o = x->chosen = best_offer(c, x, NULL, NULL);

		assert(o != NULL); /* a chooser has at least one offer */

		x->key = value_of(x, o) / o->gpus / c->cluster->pool[o->pool].speed;
		x->certain = (x->certain || o == x->present) && surplus(c, x, o) >= 0;
		expected[o->pool] += x->certain * o->gpus;
	}
	sw_sort(c->chooser, c->count, sizeof *c->chooser, by_key);
	for (struct sw_chooser *x = c->chooser; x < c->chooser + c->count; x++) {
		expected[x->chosen->pool] -= x->certain * x->chosen->gpus;

		const struct sw_offer *o = best_offer(c, x, vacant, expected);

		if (o != NULL)
			vacant[o->pool] -= o->gpus;
		x->chosen = o != NULL ? o : x->present != NULL ? x->present : x->chosen;
	}
	free(vacant);
	free(expected);
}

/* The job's change of offer that gains the most for each idle GPU, or NULL. Sets its key. */
static const struct sw_offer *
best_upgrade(const struct sw_choice *c, struct sw_chooser *x)
{
	const struct sw_offer *best = NULL;

	x->key = 0;
	for (const struct sw_offer *o = x->offer; o < x->offer + x->offers; o++) {
		int more =
		    o->gpus - (x->chosen && x->chosen->pool == o->pool ? x->chosen->gpus : 0);

		if (more > c->idle[o->pool])
			continue;

		double gain = (value_of(x, o) - value_of(x, x->chosen)) / (more > 1 ? more : 1);

		if (gain > x->key) {
			x->key = gain;
			best = o;
		}
	}
	return best;
}

/* Each pass makes at least one change, and each change adds value, so this ends. */
void
sw_choice_spend_idle(struct sw_choice *c)
{
	for (bool gains = true; gains;) {
		gains = false;
		for (size_t i = 0; i < c->count; i++)
			gains |= best_upgrade(c, &c->chooser[i]) != NULL;
		if (gains)
			sw_sort(c->chooser, c->count, sizeof *c->chooser, by_key);
		for (struct sw_chooser *x = c->chooser; x < c->chooser + c->count && x->key > 0;
		     x++) {
			const struct sw_offer *o = best_upgrade(c, x);

			if (o == NULL)
				continue;
			if (x->chosen != NULL)
				c->idle[x->chosen->pool] += x->chosen->gpus;
			c->idle[o->pool] -= o->gpus;
			x->chosen = o;
		}
	}
}
