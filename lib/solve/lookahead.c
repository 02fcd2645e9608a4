#include "solve/lookahead.h"

#include <math.h>
#include <stdlib.h>

#include "solve/auction.h"
#include "solve/market.h"

/*
 * Whether a preemption pays depends on how soon GPUs come free anyway, and whether a better packing
 * pays depends on who waits for it and for how long. One round cannot tell, so all of these rules
 * are tried for round 0. The first wins a tie.
 */
static const struct start_rule {
	double patience;
	bool pack, priced;
} start_rules[] = {
    {0.1, true, false}, {0.1, false, false}, {1, true, false}, {0.3, true, true}, {1, true, true}};

enum { RULES = SW_COUNT(start_rules) };

#define LATER_PATIENCE 1
#define REVISION_WORK 3e5 /* offers times rounds, for looking ahead from the later rounds too */

struct lookahead {
	const struct sw_problem *p;
	struct sw_schedule *best, trial;
	struct sw_auction auction;
	double *price; /* [pool * window + round]; NULL where jobs choose among offers */

	/* The different ways to sell this round after the best schedule's earlier ones. */
	int round;
	struct sw_schedule start[RULES];
	size_t starts;
	double work;
};

static void
add_start(struct lookahead *l, const struct start_rule *rule)
{
	struct sw_schedule *s = &l->start[l->starts];

	if (s->run == NULL)
		sw_schedule_init(s, l->p);
	sw_schedule_keep(s, l->best, l->round, l->p);
	sw_auction_sell(&l->auction, s, l->round,
	    (struct sw_auction_rule){rule->patience, rule->pack, rule->priced ? l->price : NULL});
	l->work += (double)l->p->all_offers;
	for (size_t i = 0; i < l->starts; i++)
		if (sw_schedule_same_round(&l->start[i], s, l->round, l->p))
			return;
	l->starts++;
}

static void
add_other_starts(struct lookahead *l)
{
	for (size_t i = 1; i < RULES; i++)
		if (!start_rules[i].priced || l->price != NULL)
			add_start(l, &start_rules[i]);
}

/* Sells the later rounds after a start, and keeps the schedule if it is the best so far. */
static void
play_on(struct lookahead *l, const struct sw_schedule *start, const double *price)
{
	const struct sw_problem *p = l->p;

	sw_schedule_keep(&l->trial, start, p->window, p);
	for (int t = l->round + 1; t < p->window; t++)
		sw_auction_sell(&l->auction, &l->trial, t,
		    (struct sw_auction_rule){LATER_PATIENCE, true, price});
	l->work += (double)p->all_offers * (p->window - l->round);
	l->trial.objective = sw_market_objective(p, &l->trial);
	if (l->best->objective == -INFINITY ||
	    sw_problem_gap(l->trial.objective, l->best->objective) > 0)
		sw_schedule_improve(l->best, &l->trial);
}

/* Looks ahead from each later round in turn, as replanning will. Round 0 stays as it is. */
static void
revise_later_rounds(struct lookahead *l)
{
	for (l->round = 1, l->work = 0; l->round < l->p->window && l->work < REVISION_WORK;
	     l->round++) {
		l->starts = 0;
		add_start(l, &start_rules[0]);
		if (l->auction.contested)
			add_other_starts(l);
		for (size_t i = 0; i < l->starts; i++)
			if (!sw_schedule_same_round(&l->start[i], l->best, l->round, l->p))
				play_on(l, &l->start[i], l->price);
	}
}

/* Value falls by 1 / T a round, so a GPU costs 1 / T of the margin of each round from then on. */
static double *
prices_of_margins(const struct sw_problem *p, const double *margin)
{
	double *price = sw_alloc((size_t)p->cluster->pools * p->window, sizeof *price), sum = 0;

	for (int i = p->cluster->pools * p->window; i-- > 0;) {
		sum = (i + 1) % p->window == 0 ? 0 : sum;
		price[i] = sum += margin[i] / p->window;
	}
	return price;
}

void
sw_lookahead(const struct sw_problem *p, struct sw_schedule *best, bool start_only)
{
	struct lookahead l = {.p = p, .best = best};

	sw_auction_init(&l.auction, p);
	add_start(&l, &start_rules[0]);

	bool contested = l.auction.contested;

	if (contested || !start_only)
		sw_schedule_init(&l.trial, p);
	if (!p->choice && l.trial.run != NULL) {
		play_on(&l, &l.start[0], NULL);
		l.price = prices_of_margins(p, l.auction.margin);
	}
	if (contested)
		add_other_starts(&l);
	if (start_only && l.starts == 1)
		sw_schedule_keep(best, &l.start[0], 1, p);
	for (size_t i = 0; i < l.starts && (!start_only || l.starts > 1); i++) {
		if (i > 0 || l.price == NULL)
			play_on(&l, &l.start[i], NULL);
		if (l.price != NULL)
			play_on(&l, &l.start[i], l.price);
	}
	if (!start_only)
		revise_later_rounds(&l);
	for (size_t i = 0; i < RULES; i++)
		sw_schedule_free(&l.start[i]);
	sw_schedule_free(&l.trial);
	sw_auction_free(&l.auction);
	free(l.price);
}
