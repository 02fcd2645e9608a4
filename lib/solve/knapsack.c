/*
 * The first item that does not fit sets a price for a GPU. Against the fractional optimum, a set
 * loses that price for each idle GPU, and |density - price| for each GPU of an item that it takes
 * from below the price or leaves out from above it. Of the items of one width it always takes the
 * first few, so the search is only over how many of each width to take.
 */
#include "solve/knapsack.h"

#include <assert.h>
#include <stdlib.h>

#include "base/memory.h"

enum { MOST_STEPS = 4000 };

struct same_width {
	int gpus;
	size_t *item;            /* its items, the densest first */
	size_t items, above;     /* how many there are, and how many come before the price */
	size_t trying, best;     /* how many are taken */
	long long narrower_gpus; /* that the narrower classes take at the price */
};

struct knapsack {
	const struct sw_item *item;
	struct same_width *class; /* the widest first */
	size_t classes;
	double price, least_loss;
	int steps;
	bool improved;
};

int
sw_knapsack_fill(struct sw_item *item, size_t count, int gpus)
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
	return (k->item[c->item[n]].density - k->price) * c->gpus * (n < c->above ? 1 : -1);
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

/* The class of this width, which is added if need be. */
static struct same_width *
class_of(struct knapsack *k, size_t *room, int gpus)
{
	size_t at = 0;

	while (at < k->classes && k->class[at].gpus > gpus)
		at++;
	if (at == k->classes || k->class[at].gpus != gpus) {
		k->class = sw_grow(k->class, room, k->classes + 1, sizeof *k->class);
		for (size_t i = k->classes++; i > at; i--)
			k->class[i] = k->class[i - 1];
		k->class[at] = (struct same_width){.gpus = gpus};
	}
	return &k->class[at];
}

/* Sorts the items that could be part of a better set into classes. `order` has room for all. */
static void
classify(struct knapsack *k, size_t count, size_t first_out, int gpus, size_t *order)
{
	size_t room = 0, end = first_out;

	while (end < count && k->price - k->item[end].density <= k->least_loss)
		end++;
	for (size_t i = 0; i < end; i++)
		if (k->item[i].gpus <= gpus)
			class_of(k, &room, k->item[i].gpus)->items++;
	for (size_t i = 0; i < k->classes; i++) {
		k->class[i].item = order;
		order += k->class[i].items;
		k->class[i].items = 0;
	}
	for (size_t i = 0; i < end; i++)
		if (k->item[i].gpus <= gpus) {
			struct same_width *c = class_of(k, &room, k->item[i].gpus);

			assert(c->item != NULL); /* the first pass made every class */
			c->item[c->items++] = i;
			c->above += i < first_out;
		}
	for (size_t i = k->classes; i-- > 1;)
		k->class[i - 1].narrower_gpus =
		    k->class[i].narrower_gpus + (long long)k->class[i].above * k->class[i].gpus;
}

/* Replaces the items that are taken by the best set that was found. */
static int
take_best(const struct knapsack *k, struct sw_item *item, size_t count, int gpus)
{
	for (size_t i = 0; i < count; i++)
		item[i].taken = false;
	for (const struct same_width *c = k->class; c < k->class + k->classes; c++)
		for (size_t n = 0; n < c->best; n++) {
			item[c->item[n]].taken = true;
			gpus -= c->gpus;
		}
	/* Items that are worth too little to show in the loss still get what is idle. */
	return sw_knapsack_fill(item, count, gpus);
}

int
sw_knapsack_solve(struct sw_item *item, size_t count, int gpus)
{
	size_t out = 0;
	int slack = gpus;

	for (; out < count && (item[out].gpus <= slack || item[out].gpus > gpus); out++)
		if ((item[out].taken = item[out].gpus <= slack))
			slack -= item[out].gpus;
	if (out == count || slack == 0)
		return slack;

	int idle = sw_knapsack_fill(item + out, count - out, slack);
	struct knapsack k = {.item = item, .price = item[out].density};
	size_t *order = sw_alloc(count, sizeof *order);

	k.least_loss = k.price * idle;
	for (size_t i = out; i < count; i++)
		if (item[i].taken)
			k.least_loss += (k.price - item[i].density) * item[i].gpus;
	/* A set must be better by more than rounding, so that ties go by rank. */
	k.least_loss *= 1 - 1e-9;
	classify(&k, count, out, gpus, order);
	search(&k, 0, slack, 0);
	if (k.improved)
		idle = take_best(&k, item, count, gpus);
	free(k.class);
	free(order);
	return idle;
}
