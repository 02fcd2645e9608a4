#include "solve/cuts.h"

#include <math.h>
#include <stdlib.h>

/* Beyond these, packing wastes too little to be worth the rows. */
enum { MOST_GPUS = 64, MOST_BIDDERS = 64 };

/* Ways to weigh a gang against a width w. Any weights make a cut, since its limit is exact. */
enum weighing { AT_LEAST, WHOLE_TIMES, TIMES_BEGUN, UP_TO_NARROWER, WEIGHINGS };

static bool
takes_part(const struct sw_bidder *b, int pool)
{
	return b->pool == pool && b->most > b->held;
}

static void
weigh(const struct sw_problem *p, int pool, enum weighing how, int w, int *factor)
{
	int narrower = 0;

	for (size_t j = 0; j < p->count; j++)
		if (takes_part(&p->bidder[j], pool) && p->bidder[j].gpus < w)
			narrower += p->bidder[j].gpus;
	for (size_t j = 0; j < p->count; j++) {
		int g = takes_part(&p->bidder[j], pool) ? p->bidder[j].gpus : 0;

		factor[j] = g < w        ? (how == UP_TO_NARROWER ? g : 0)
		    : how == AT_LEAST    ? 1
		    : how == WHOLE_TIMES ? g / w
		    : how == TIMES_BEGUN ? (g + w - 1) / w
					 : (int)fmin(g, narrower);
	}
}

/* best[c] becomes the most weight that c GPUs hold, with gangs whole or divided at will. */
static void
pack(const struct sw_problem *p, const int *factor, bool whole, double best[MOST_GPUS + 1])
{
	for (int c = 0; c <= MOST_GPUS; c++)
		best[c] = 0;
	for (size_t j = 0; j < p->count; j++) {
		int g = p->bidder[j].gpus, piece = whole ? g : 1;

		for (int done = 0; factor[j] > 0 && done < g; done += piece)
			for (int c = MOST_GPUS; c >= piece; c--)
				best[c] =
				    fmax(best[c], best[c - piece] + (double)factor[j] * piece / g);
	}
}

/* Sets the cut's limits, and returns whether they are tighter than the capacity alone. */
static bool
set_limits(const struct sw_problem *p, int pool, struct sw_cut *cut)
{
	double whole[MOST_GPUS + 1], divided[MOST_GPUS + 1], relaxed = 0;

	pack(p, cut->factor, true, whole);
	pack(p, cut->factor, false, divided);
	cut->in_window = 0;
	for (int t = 0; t < p->window; t++) {
		int gpus = (int)fmax(0, p->capacity[pool * p->window + t]);

		cut->in_window += cut->in_round[t] = round(whole[gpus]);
		relaxed += divided[gpus];
	}
	return cut->in_window < relaxed - 1e-6;
}

void
sw_cuts_find(const struct sw_problem *p, int pool,
    void (*add)(void *context, const struct sw_cut *cut), void *context)
{
	bool present[MOST_GPUS + 1] = {false};

	if (p->count > MOST_BIDDERS || p->cluster->pool[pool].up > MOST_GPUS)
		return;
	for (size_t j = 0; j < p->count; j++)
		if (takes_part(&p->bidder[j], pool))
			present[(int)fmin(p->bidder[j].gpus, MOST_GPUS)] = true;

	struct sw_cut cut = {.factor = sw_alloc(p->count, sizeof *cut.factor)};

	for (int w = 1; w <= MOST_GPUS; w++)
		for (enum weighing how = AT_LEAST; present[w] && how < WEIGHINGS; how++) {
			weigh(p, pool, how, w, cut.factor);
			if (set_limits(p, pool, &cut))
				add(context, &cut);
		}
	free(cut.factor);
}
