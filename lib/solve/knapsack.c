/*
 * The first item that does not fit sets a price for a GPU. Against the fractional optimum, a set
 * loses that price for each idle GPU, and |density - price| for each GPU of an item that it takes
 * from below the price or leaves out from above it. Of the items of one width it always takes the
 * first few, so the search is only over how many of each width to take.
 */
#include "solve/knapsack.h"

#include <stdlib.h>

#include "base/memory.h"

enum { MOST_STEPS = 4000 };

struct same_width {
	int gpus;
	struct sw_gang **item;   /* its items, the densest first */
	size_t items, above;     /* how many there are, and how many come before the price */
	size_t trying, best;     /* how many are taken */
	long long narrower_gpus; /* that the narrower classes take at the price */
};

struct knapsack {
	struct same_width *class; /* the widest first */
	size_t classes;
	double price, least_loss;
	int steps;
	bool improved;
};

/* Takes each item that fits, in their order. Returns the GPUs that are left. */
static int
fill(struct sw_gang *item, size_t count, int gpus)
{
	for (size_t i = 0; i < count && gpus > 0; i++)
		if (!item[i].taken && item[i].gpus <= gpus) {
			item[i].taken = true;
			gpus -= item[i].gpus;
		}
	return gpus;
}

/* What it loses to take, or to leave out, the n-th item of a class against the price's choice. */
static double
flip_loss(const struct knapsack *k, const struct same_width *c, size_t n)
{
	return (c->item[n]->density - k->price) * c->gpus * (n < c->above ? 1 : -1);
}

static void
record(struct knapsack *k, double loss)
{
	k->least_loss = loss;
	k->improved = true;
	for (size_t i = 0; i < k->classes; i++)
		k->class[i].best = k->class[i].trying;
}

/* Tries the counts of class i, outward from the price's choice. `idle` may be negative for now. */
static void
search(struct knapsack *k, size_t i, long long idle, double loss)
{
	if (i == k->classes) {
		if (idle >= 0 && loss + k->price * (double)idle < k->least_loss)
			record(k, loss + k->price * (double)idle);
		return;
	}

	struct same_width *c = &k->class[i];

	for (int step = 1; step >= -1; step -= 2) {
		long long left = idle;
		double lost = loss;

		for (size_t n = c->above; lost < k->least_loss && k->steps++ < MOST_STEPS;
		     n += step) {
			bool possible = left + c->narrower_gpus >= 0;

			c->trying = n;
			if (possible && (step == 1 || n != c->above))
				search(k, i + 1, left, lost);
			if (step == 1 ? n == c->items || !possible
				      : n == 0 || (i + 1 == k->classes && left >= 0))
				break;
			lost += flip_loss(k, c, step == 1 ? n : n - 1);
			left -= step * c->gpus;
		}
	}
}

static int
by_width(const void *pa, const void *pb)
{
	const struct sw_gang *a = *(struct sw_gang *const *)pa, *b = *(struct sw_gang *const *)pb;

	return a->gpus != b->gpus ? b->gpus - a->gpus : SW_ORDER(a, b);
}

/* Sorts the items into classes. Those from `first_out` on are below the price. */
static void
classify(struct knapsack *k, struct sw_gang **item, size_t count, const struct sw_gang *first_out)
{
	size_t room = 0;

	sw_sort(item, count, sizeof(struct sw_gang *), by_width);
	for (size_t i = 0; i < count; i++) {
		if (i == 0 || item[i]->gpus != item[i - 1]->gpus)
			*SW_PUSH(k->class, k->classes, room) =
			    (struct same_width){item[i]->gpus, &item[i]};
		k->class[k->classes - 1].items++;
		k->class[k->classes - 1].above += item[i] < first_out;
	}
	for (size_t i = k->classes; i-- > 1;)
		k->class[i - 1].narrower_gpus =
		    k->class[i].narrower_gpus + (long long)k->class[i].above * k->class[i].gpus;
}

/* Replaces the items that are taken by the best set that was found. */
static int
take_best(const struct knapsack *k, struct sw_gang *item, size_t count, int gpus)
{
	for (size_t i = 0; i < count; i++)
		item[i].taken = false;
	for (const struct same_width *c = k->class; c < k->class + k->classes; c++)
		for (size_t n = 0; n < c->best; n++) {
			c->item[n]->taken = true;
			gpus -= c->gpus;
		}
	/* Items that are worth too little to show in the loss still get what is idle. */
	return fill(item, count, gpus);
}

int
sw_knapsack_solve(struct sw_gang *item, size_t count, int gpus)
{
	size_t out = 0;
	int slack = gpus;

	for (; out < count && (item[out].gpus <= slack || item[out].gpus > gpus); out++)
		if ((item[out].taken = item[out].gpus <= slack))
			slack -= item[out].gpus;
	if (out == count || slack == 0)
		return slack;

	int idle = fill(item + out, count - out, slack);
	struct knapsack k = {.price = item[out].density};
	struct sw_gang **order = sw_alloc(count, sizeof(struct sw_gang *));
	size_t first = 0, candidates = 0;

	k.least_loss = k.price * idle;
	for (size_t i = out; i < count; i++)
		if (item[i].taken)
			k.least_loss += (k.price - item[i].density) * item[i].gpus;
	/* A set must be better by more than rounding, so that ties go by rank. */
	k.least_loss *= 1 - 1e-9;
	/* A better set can differ only in items that are within that loss of the price. */
	for (; first < out && item[first].density - k.price > k.least_loss; first++)
		gpus -= item[first].taken ? item[first].gpus : 0;
	for (size_t i = first; i < count && k.price - item[i].density <= k.least_loss; i++)
		if (item[i].taken || (i >= out && item[i].gpus <= gpus))
			order[candidates++] = &item[i];
	classify(&k, order, candidates, &item[out]);
	search(&k, 0, slack, 0);
	if (k.improved)
		idle = take_best(&k, item + first, count - first, gpus);
	free(k.class);
	free(order);
	return idle;
}
