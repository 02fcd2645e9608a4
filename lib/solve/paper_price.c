#include "solve/paper_price.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solve/paper_layout.h"
#include "solve/paper_value.h"

enum { MOST_LEVELS = 64, THETA_STEPS = 10 };

/* A bidder's increment for more rounds: the next edge of the concave hull over its values. */
struct increment {
	double bid; /* per GPU-round */
	size_t bidder;
	int count;
};

struct market {
	const struct sw_problem *p;
	struct sw_paper_prices *at;
	int *count;
	double *supply; /* by pool: GPU-rounds not yet sold */
	struct increment *heap;
	size_t increments;
};

static double
worth(const struct sw_problem *p, const struct sw_paper_prices *at, const struct sw_bidder *b,
    int count)
{
	return b->value[count] - p->mu * at->theta * b->gpus / p->gpus * sw_paper_left_s(b, count);
}

double
sw_paper_surplus(const struct sw_problem *p, const struct sw_paper_prices *at,
    const struct sw_bidder *b, int count)
{
	return worth(p, at, b, count) - at->price[b->pool] * b->gpus * (count - b->held);
}

static bool
outbids(const struct increment *a, const struct increment *b)
{
	return a->bid != b->bid ? a->bid > b->bid : a->bidder < b->bidder;
}

static void
sift_down(struct market *m, size_t i)
{
	struct increment sinking = m->heap[i];

	for (size_t child; (child = 2 * i + 1) < m->increments; i = child) {
		child += child + 1 < m->increments && outbids(&m->heap[child + 1], &m->heap[child]);
		if (!outbids(&m->heap[child], &sinking))
			break;
		m->heap[i] = m->heap[child];
	}
	m->heap[i] = sinking;
}

/* The best increment for up to `limit` rounds in all. Its bid is 0 if there is none. */
static struct increment
next_increment(const struct market *m, size_t j, int limit)
{
	const struct sw_bidder *b = &m->p->bidder[j];
	struct increment best = {.bidder = j};
	double base = worth(m->p, m->at, b, m->count[j]);

	for (int c = m->count[j] + 1; c <= limit; c++) {
		double bid =
		    (worth(m->p, m->at, b, c) - base) / ((double)b->gpus * (c - m->count[j]));

		if (bid > best.bid)
			best = (struct increment){bid, j, c};
	}
	return best;
}

/* The least count that brings a bidder down to the level, or most + 1. */
static int
floor_count(const struct sw_bidder *b, double level_s)
{
	int c = b->held;

	while (c <= b->most && sw_paper_left_s(b, c) > level_s)
		c++;
	return c;
}

/* Gives each bidder its floor and collects the first increments. Fails if the floors do not fit. */
static bool
open_market(struct market *m)
{
	const struct sw_problem *p = m->p;

	for (int pool = 0; pool < p->cluster->pools; pool++) {
		m->at->price[pool] = 0;
		for (int t = 0; t < p->window; t++)
			m->supply[pool] += p->capacity[pool * p->window + t];
	}
	for (size_t j = 0; j < p->count; j++) {
		const struct sw_bidder *b = &p->bidder[j];

		m->count[j] = floor_count(b, m->at->high_s);
		m->supply[b->pool] -= (double)b->gpus * (m->count[j] - b->held);
		if (m->count[j] > b->most || m->supply[b->pool] < 0)
			return false;
		m->heap[m->increments] = next_increment(m, j, b->most);
		m->increments += m->heap[m->increments].bid > 0;
	}
	for (size_t i = m->increments / 2; i-- > 0;)
		sift_down(m, i);
	return true;
}

/* Sells to the highest increments. The first that cannot be met sets the price; the rest is then
 * spent.
 */
static void
sell(struct market *m)
{
	while (m->increments > 0) {
		struct increment top = m->heap[0];
		const struct sw_bidder *b = &m->p->bidder[top.bidder];
		int *count = &m->count[top.bidder];
		double *supply = &m->supply[b->pool], *price = &m->at->price[b->pool];
		double wanted = (double)b->gpus * (top.count - *count);

		if (wanted <= *supply) {
			*supply -= wanted;
			*count = top.count;
		} else if (*price == 0) {
			*price = top.bid;
		}
		if (*price > 0 && *supply == 0 && m->p->cluster->pools == 1)
			break;
		m->heap[0] = next_increment(m, top.bidder,
		    *price == 0 ? b->most : (int)fmin(b->most, *count + *supply / b->gpus));
		if (m->heap[0].bid == 0)
			m->heap[0] = m->heap[--m->increments];
		sift_down(m, 0);
	}
}

/* The dual value. It is a true bound at any prices, whatever found them. */
static double
dual_bound(const struct sw_problem *p, const struct sw_paper_prices *at)
{
	long double sum = -p->mu * (1 - at->theta) * at->low_s;

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		double best = -INFINITY;

		for (int c = floor_count(b, at->high_s); c <= b->most; c++) {
			double surplus = sw_paper_surplus(p, at, b, c);

			best = surplus > best ? surplus : best;
		}
		sum += best;
	}
	for (int i = 0; i < p->cluster->pools * p->window; i++)
		sum += at->price[i / p->window] * p->capacity[i];
	return (double)sum;
}

/* Sets the prices and the bound for at->theta, and the counts that go with them. */
static void
clear_market(const struct sw_problem *p, struct sw_paper_prices *at, int *count)
{
	struct market m = {.p = p,
	    .at = at,
	    .count = count,
	    .supply = sw_alloc((size_t)p->cluster->pools, sizeof *m.supply),
	    .heap = sw_alloc(p->count + 1, sizeof *m.heap)};

	at->bound = -INFINITY;
	if (open_market(&m)) {
		sell(&m);
		at->bound = dual_bound(p, at);
	}
	free(m.supply);
	free(m.heap);
}

/* The same for the best theta. The bound is convex in it, and falls while spread > low_s. */
static void
relax(const struct sw_problem *p, struct sw_paper_prices *at, int *count)
{
	double below = 0, above = 1, best_bound = INFINITY, best_theta = 1;

	for (int i = 0; i < THETA_STEPS && below < above; i++) {
		at->theta = i == 0 ? 1 : i == 1 ? 0 : (below + above) / 2;
		clear_market(p, at, count);
		if (p->mu == 0 || at->bound == -INFINITY)
			return;
		if (at->bound < best_bound) {
			best_bound = at->bound;
			best_theta = at->theta;
		}
		*(sw_paper_makespan(p, count).spread_s >= at->low_s ? &below : &above) = at->theta;
	}
	if (at->theta != best_theta) {
		at->theta = best_theta;
		clear_market(p, at, count);
	}
}

/* The range of the longest remaining time. */
static void
span_levels(const struct sw_problem *p, struct sw_paper_prices *at)
{
	at->low_s = at->high_s = 0;
	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		at->low_s = fmax(at->low_s, sw_paper_left_s(b, b->most));
		at->high_s = fmax(at->high_s, sw_paper_left_s(b, b->held));
	}
}

/* Halves a range, and shrinks both halves to levels that some job can really have. */
static void
split_levels(
    const struct sw_problem *p, struct sw_paper_prices *lower, struct sw_paper_prices *upper)
{
	double middle_s = (lower->low_s + lower->high_s) / 2;

	upper->low_s = upper->high_s = lower->high_s;
	lower->high_s = lower->low_s;
	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		int c = floor_count(b, middle_s);

		if (c <= b->most)
			lower->high_s = fmax(lower->high_s, sw_paper_left_s(b, c));
		if (c > b->held)
			upper->low_s = fmin(upper->low_s, sw_paper_left_s(b, c - 1));
	}
}

/* Whether narrower levels could lower the bound: only if they hide part of the counts' H. */
static bool
worth_splitting(const struct sw_problem *p, const struct sw_paper_prices *at, const int *count)
{
	struct sw_makespan h = sw_paper_makespan(p, count);

	return p->mu > 0 && at->low_s < at->high_s && h.longest_s > fmax(at->low_s, h.spread_s);
}

/* Best-first search over the levels. The highest bound of a range is the bound of the whole. */
double
sw_paper_solve(const struct sw_problem *p, struct sw_schedule *best, struct sw_paper_prices *root)
{
	struct sw_paper_prices range[MOST_LEVELS], *top = range;
	int *count = sw_alloc(p->count, sizeof *count);
	double *price = sw_alloc((size_t)p->cluster->pools + 1, sizeof *price);

	root->price = sw_alloc((size_t)p->cluster->pools + 1, sizeof *root->price);
	span_levels(p, root);
	relax(p, root, count);
	*top = *root;
	top->price = price;
	for (int ranges = 1;;) {
		sw_paper_layout(p, count, top->bound, best);
		if (sw_problem_gap(top->bound, best->objective) <= p->settings->gap ||
		    ranges == MOST_LEVELS || !worth_splitting(p, top, count))
			break;

		double parent = top->bound;
		struct sw_paper_prices *half[] = {top, &range[ranges++]};

		half[1]->price = price;
		split_levels(p, half[0], half[1]);
		for (int i = 0; i < 2; i++) {
			relax(p, half[i], count);
			half[i]->bound = fmin(half[i]->bound, parent);
		}
		for (int i = 0; i < ranges; i++)
			if (range[i].bound > top->bound)
				top = &range[i];

		struct sw_paper_prices again = *top;

		clear_market(p, &again, count);
	}
	free(count);
	free(price);
	return fmax(top->bound, best->objective);
}
