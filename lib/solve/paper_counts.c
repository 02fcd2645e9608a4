/*
 * How many rounds each job gets under the paper's objective. A cap on H is a floor on the counts.
 * Above the floors, GPU-rounds go to the highest gains, and the first gain that is left out is
 * their price. The caps are tried from the lowest up.
 */
#include <stdlib.h>
#include <string.h>

#include "solve/paper.h"

enum { MOST_CAPS = 64 };

/* An edge of the concave hull over a bidder's values: it would go from one count to another. */
struct increment {
	double gain; /* for each GPU-round */
	size_t bidder;
	int from, to;
};

struct sale {
	const struct sw_problem *p;
	int *count;
	double *supply, *price; /* by pool */
	struct increment *increment;
	size_t increments, room;
};

static int
by_gain(const void *pa, const void *pb)
{
	const struct increment *a = pa, *b = pb;

	if (a->gain != b->gain)
		return a->gain < b->gain ? 1 : -1;
	return a->bidder != b->bidder ? SW_ORDER(a->bidder, b->bidder) : a->from - b->from;
}

static void
add_increments(struct sale *s, size_t j)
{
	const struct sw_bidder *b = &s->p->bidder[j];
	double value[SW_MAX_WINDOW + 1], before = INFINITY;

	for (int c = s->count[j]; c <= b->most; c++)
		value[c] = sw_paper_value(s->p, b, c);
	for (int from = s->count[j]; from < b->most;) {
		struct increment best = {-1, j, from, from + 1};

		for (int to = from + 1; to <= b->most; to++) {
			double gain = (value[to] - value[from]) / ((double)b->gpus * (to - from));

			if (gain > best.gain)
				best = (struct increment){gain, j, from, to};
		}
		before = best.gain = fmin(best.gain, before); /* it rises only by rounding */
		*SW_PUSH(s->increment, s->increments, s->room) = best;
		from = best.to;
	}
}

/* Sets the least counts that keep H within the cap. Returns whether they fit the window. */
static bool
set_floors(struct sale *s, double cap_s)
{
	const struct sw_problem *p = s->p;
	bool fits = true;

	memset(s->supply, 0, (size_t)p->cluster->pools * sizeof *s->supply);
	for (int i = 0; i < p->cluster->pools * p->window; i++)
		s->supply[i / p->window] += p->capacity[i];
	for (size_t j = 0; j < p->count; j++) {
		const struct sw_bidder *b = &p->bidder[j];

		for (s->count[j] = b->held; sw_paper_left_s(p, b, s->count[j]) > cap_s;)
			s->count[j]++;
		fits &= (s->supply[b->pool] -= (double)b->gpus * (s->count[j] - b->held)) >= 0;
	}
	return fits;
}

/* Sells what the floors leave. Returns the jobs' value if the last increment could be divided. */
static double
sell(struct sale *s)
{
	const struct sw_problem *p = s->p;
	double sum = 0;

	s->increments = 0;
	memset(s->price, 0, (size_t)p->cluster->pools * sizeof *s->price);
	for (size_t j = 0; j < p->count; j++)
		add_increments(s, j);
	sw_sort(s->increment, s->increments, sizeof *s->increment, by_gain);
	for (const struct increment *x = s->increment; x < s->increment + s->increments; x++) {
		const struct sw_bidder *b = &p->bidder[x->bidder];
		double *supply = &s->supply[b->pool], wanted = (double)b->gpus * (x->to - x->from);
		int rounds = wanted <= *supply ? x->to - x->from : (int)(*supply / b->gpus);

		if (s->price[b->pool] == 0 && wanted > *supply) {
			s->price[b->pool] = x->gain;
			sum += x->gain * *supply;
		}
		if (s->count[x->bidder] != x->from)
			continue;
		/* What is sold below the price is no part of the bound. */
		if (s->price[b->pool] > 0 && rounds > 0)
			sum -=
			    sw_paper_value(p, b, x->from + rounds) - sw_paper_value(p, b, x->from);
		s->count[x->bidder] += rounds;
		*supply -= (double)b->gpus * rounds;
	}
	for (size_t j = 0; j < p->count; j++)
		sum += sw_paper_value(p, &p->bidder[j], s->count[j]);
	return sum;
}

/* The next cap that lowers a floor. set_floors must have been called for the present one. */
static double
next_cap(const struct sale *s)
{
	double cap_s = INFINITY;

	for (size_t j = 0; j < s->p->count; j++)
		if (s->count[j] > s->p->bidder[j].held)
			cap_s =
			    fmin(cap_s, sw_paper_left_s(s->p, &s->p->bidder[j], s->count[j] - 1));
	return cap_s;
}

/* A cap that is at most a millisecond below the lowest that the window has room for. */
static double
lowest_cap(struct sale *s)
{
	double low_s = sw_paper_least_h_s(s->p), high_s = low_s;

	for (const struct sw_bidder *b = s->p->bidder; b < s->p->bidder + s->p->count; b++)
		high_s = fmax(high_s, sw_paper_left_s(s->p, b, b->held));
	if (set_floors(s, low_s))
		return low_s;
	for (int i = 0; i < MOST_CAPS && high_s - low_s > 1e-3; i++)
		*(set_floors(s, (low_s + high_s) / 2) ? &high_s : &low_s) = (low_s + high_s) / 2;
	return low_s;
}

double
sw_paper_counts(const struct sw_problem *p, int *count)
{
	struct sale s = {p, sw_alloc(p->count, sizeof *s.count),
	    sw_alloc((size_t)p->cluster->pools, sizeof *s.supply),
	    sw_alloc((size_t)p->cluster->pools, sizeof *s.price)};
	double lambda = p->settings->lambda, best = -INFINITY;
	double cap_s = lambda > 0 ? lowest_cap(&s) : INFINITY;

	set_floors(&s, INFINITY);

	double uncapped = sell(&s);

	memcpy(count, s.count, p->count * sizeof *count);
	for (int tried = 0;
	     tried < MOST_CAPS && isfinite(cap_s) && uncapped - lambda * cap_s > best;) {
		bool fits = set_floors(&s, cap_s);
		double next_s = next_cap(&s), value = fits ? sell(&s) - lambda * cap_s : -INFINITY;

		if (value > best) {
			best = value;
			memcpy(count, s.count, p->count * sizeof *count);
		}
		tried += fits;
		cap_s = next_s;
	}
	free(s.count);
	free(s.supply);
	free(s.price);
	free(s.increment);
	return lambda == 0 ? uncapped : fmax(best, uncapped - lambda * cap_s);
}
