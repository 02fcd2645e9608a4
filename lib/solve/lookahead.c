#include "solve/lookahead.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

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

/* A way to sell one round after the best schedule's earlier ones. */
struct start {
	int *offer;         /* by bidder */
	unsigned char *run; /* by bidder */
};

struct lookahead {
	const struct sw_problem *p;
	struct sw_schedule *best, trial;
	struct sw_auction auction;
	double *price; /* [pool * window + round]; NULL where jobs choose among offers */

	int round;
	struct start start[RULES]; /* the different ones for this round */
	size_t starts;
	double work;
};

/* Whether the schedule runs the same jobs on the same offers in this round. */
static bool
begins_with(const struct lookahead *l, const struct sw_schedule *s, const struct start *start)
{
	for (size_t j = 0; j < l->p->count; j++)
		if (s->run[j * l->p->window + l->round] != start->run[j] ||
		    (start->run[j] && s->offer[j] != start->offer[j]))
			return false;
	return true;
}

static void
add_start(struct lookahead *l, const struct start_rule *rule)
{
	const struct sw_problem *p = l->p;

	sw_schedule_keep(&l->trial, l->best, l->round, p);
	sw_auction_sell(&l->auction, &l->trial, l->round,
	    (struct sw_auction_rule){rule->patience, rule->pack, rule->priced ? l->price : NULL});
	l->work += (double)p->all_offers;
	for (size_t i = 0; i < l->starts; i++)
		if (begins_with(l, &l->trial, &l->start[i]))
			return;

	struct start *start = &l->start[l->starts++];

	if (start->run == NULL)
		*start = (struct start){sw_alloc(p->count, sizeof(int)), sw_alloc(p->count, 1)};
	memcpy(start->offer, l->trial.offer, p->count * sizeof *start->offer);
	for (size_t j = 0; j < p->count; j++)
		start->run[j] = l->trial.run[j * p->window + l->round];
}

/* Makes a schedule of the best one's earlier rounds and this start. */
static void
begin(const struct lookahead *l, struct sw_schedule *s, const struct start *start)
{
	const struct sw_problem *p = l->p;

	sw_schedule_keep(s, l->best, l->round, p);
	memcpy(s->offer, start->offer, p->count * sizeof *s->offer);
	for (size_t j = 0; j < p->count; j++)
		if (start->run[j] && l->round >= p->bidder[j].held) {
			s->run[j * p->window + l->round] = 1;
			s->count[j]++;
		}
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
play_on(struct lookahead *l, const struct start *start, const double *price)
{
	const struct sw_problem *p = l->p;

	begin(l, &l->trial, start);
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
			if (!begins_with(l, l->best, &l->start[i]))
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
	sw_schedule_init(&l.trial, p);
	add_start(&l, &start_rules[0]);

	bool contested = l.auction.contested;

	if (!p->choice && (contested || !start_only)) {
		play_on(&l, &l.start[0], NULL);
		l.price = prices_of_margins(p, l.auction.margin);
	}
	if (contested)
		add_other_starts(&l);
	if (start_only && l.starts == 1)
		begin(&l, best, &l.start[0]);
	for (size_t i = 0; i < l.starts && (!start_only || l.starts > 1); i++) {
		if (i > 0 || l.price == NULL)
			play_on(&l, &l.start[i], NULL);
		if (l.price != NULL)
			play_on(&l, &l.start[i], l.price);
	}
	if (!start_only)
		revise_later_rounds(&l);
	for (size_t i = 0; i < RULES; i++) {
		free(l.start[i].offer);
		free(l.start[i].run);
	}
	sw_schedule_free(&l.trial);
	sw_auction_free(&l.auction);
	free(l.price);
}
