#include "solve/auction.h"

#include <limits.h>
#include <stdlib.h>

#include "solve/choice.h"
#include "solve/market.h"

enum { NARROW = 64 };

void
sw_auction_init(struct sw_auction *a, const struct sw_problem *p)
{
	size_t classes = 0, pools = (size_t)p->cluster->pools;

	for (size_t j = 0; p->choice && j < p->count; j = sw_problem_class_end(p, j))
		classes++;
	*a = (struct sw_auction){.p = p,
	    .idle = sw_alloc(pools, sizeof *a->idle),
	    .price = sw_alloc(classes * pools, sizeof *a->price),
	    .item = sw_alloc(p->count, sizeof *a->item),
	    .spare = sw_alloc(p->count, sizeof *a->spare),
	    .margin = sw_alloc(pools * p->window, sizeof *a->margin)};
}

static bool
ran_before(const struct sw_auction *a, size_t j, const struct sw_offer *o)
{
	return a->round == 0 ? o->present : a->s->run[j * a->p->window + a->round - 1];
}

static inline bool
wants_round(const struct sw_auction *a, size_t j)
{
	const struct sw_bidder *b = &a->p->bidder[j];

	return a->round >= b->first && a->s->count[j] < b->offer[a->s->offer[j]].most;
}

/* A job that may not be preempted, and has started, goes on. */
static bool
must_continue(const struct sw_auction *a, size_t j)
{
	return a->p->bidder[j].non_preemptible && a->s->count[j] > 0;
}

static void
grant(struct sw_auction *a, size_t j)
{
	a->s->run[j * a->p->window + a->round] = 1;
	a->s->count[j]++;
}

static int
by_density(const void *pa, const void *pb)
{
	const struct sw_gang *a = pa, *b = pb;

	if (a->pool != b->pool)
		return a->pool - b->pool;
	if (a->density != b->density)
		return a->density < b->density ? 1 : -1;
	return SW_ORDER(a->bidder, b->bidder);
}

/*
 * What the job gains by running in this round rather than waiting for one. If it can end within the
 * window, it would make the round up at its end, so it gains only the difference.
 */
static double
gain_now(const struct sw_auction *a, size_t j, const struct sw_offer *o)
{
	const struct sw_problem *p = a->p;
	int end = a->round + o->most - a->s->count[j];

	if (a->rule.price == NULL)
		return o->value;

	double later = end >= p->window ? 0
					: o->value * sw_market_weight(p, end) -
		o->gpus * a->rule.price[o->pool * p->window + end];

	return o->value * sw_market_weight(p, a->round) - (later > 0 ? later : 0);
}

/* What has been listed so far, in rank order, on a cluster of one pool. */
struct listed_demand {
	long long gpus, enough;
	int widest;
	int beyond[NARROW + 1]; /* by width: the GPUs listed once there were enough */
};

/* Far below the margin a waiting job can only fill a hole, and a few of each width fill any. */
static bool
may_win(struct listed_demand *d, int gpus)
{
	if (d->gpus < d->enough) {
		d->gpus += gpus;
		d->widest = gpus > d->widest ? gpus : d->widest;
		return true;
	}
	if (gpus > NARROW)
		return true;
	if (d->beyond[gpus] >= 2 * d->widest)
		return false;
	d->beyond[gpus] += gpus;
	return true;
}

/*
 * Lists the bidders' items by pool and density. Running and waiting jobs are usually each in that
 * order already, so they are sorted apart and merged.
 */
static size_t
list_items(struct sw_auction *a, size_t first, size_t end)
{
	struct listed_demand demand = {.enough = a->p->cluster->pools > 1 || a->p->choice
		? LLONG_MAX
		: a->idle[0] + a->idle[0] / 2LL + 1};
	size_t running = 0, waiting = 0;

	for (size_t j = first; j < end; j++) {
		if (!wants_round(a, j) || must_continue(a, j))
			continue;

		const struct sw_bidder *b = &a->p->bidder[j];
		const struct sw_offer *o = &b->offer[a->s->offer[j]];
		bool ran = ran_before(a, j, o);

		if (!may_win(&demand, o->gpus) && !ran)
			continue;
		*(ran ? &a->spare[running++] : &a->item[waiting++]) = (struct sw_gang){
		    (gain_now(a, j, o) + ran * a->rule.patience * b->stop_cost) / o->gpus, j,
		    o->pool, o->gpus};
	}
	sw_sort(a->spare, running, sizeof *a->spare, by_density);
	sw_sort(a->item, waiting, sizeof *a->item, by_density);

	size_t count = running + waiting;

	for (size_t at = count; running > 0;)
		a->item[--at] =
		    waiting > 0 && by_density(&a->item[waiting - 1], &a->spare[running - 1]) > 0
		    ? a->item[--waiting]
		    : a->spare[--running];
	return count;
}

static void
sell_pools(struct sw_auction *a, size_t count)
{
	for (size_t first = 0, end = 0; first < count; first = end) {
		int pool = a->item[first].pool;

		for (end = a->item[count - 1].pool == pool ? count : first;
		     end < count && a->item[end].pool == pool;)
			end++;
		a->idle[pool] = sw_knapsack_solve(a->item + first, end - first, a->idle[pool]);
	}
}

/* Lists what the bidders of a class may choose from. One that has had a round keeps its offer. */
static struct sw_choice
list_choosers(const struct sw_auction *a, size_t first, size_t end, double *price)
{
	struct sw_choice c = {.chooser = sw_alloc(end - first, sizeof *c.chooser),
	    .cluster = a->p->cluster,
	    .idle = a->idle,
	    .price = price};

	for (size_t j = first; j < end; j++) {
		const struct sw_bidder *b = &a->p->bidder[j];
		bool bound = a->s->count[j] > 0;
		struct sw_chooser *x = &c.chooser[c.count];

		if (!wants_round(a, j) || must_continue(a, j))
			continue;
		*x = (struct sw_chooser){.bidder = j,
		    .offer = bound ? &b->offer[a->s->offer[j]] : b->offer,
		    .offers = bound ? 1 : b->offers,
		    .bonus = a->rule.patience * b->stop_cost};
		for (int k = 0; k < x->offers; k++)
			if (ran_before(a, j, &x->offer[k]))
				x->present = &x->offer[k];
		c.count++;
	}
	return c;
}

/* Leads each job to an offer by prices, which are found in round 0. */
static struct sw_choice
choose_offers(struct sw_auction *a, size_t first, size_t end, double *price)
{
	struct sw_choice c = list_choosers(a, first, end, price);

	if (a->round == 0)
		sw_choice_find_prices(&c);
	sw_choice_assign(&c);
	for (const struct sw_chooser *x = c.chooser; x < c.chooser + c.count; x++)
		a->s->offer[x->bidder] = (int)(x->chosen - a->p->bidder[x->bidder].offer);
	return c;
}

/* Gives what the knapsacks left idle to the best changes of offer. */
static void
spend_idle(struct sw_auction *a, struct sw_choice *c)
{
	const unsigned char *run = &a->s->run[a->round];

	for (struct sw_chooser *x = c->chooser; x < c->chooser + c->count; x++)
		x->chosen = run[x->bidder * a->p->window] ? x->chosen : NULL;
	sw_choice_spend_idle(c);
	for (const struct sw_chooser *x = c->chooser; x < c->chooser + c->count; x++) {
		if (x->chosen != NULL && !run[x->bidder * a->p->window])
			grant(a, x->bidder);
		if (x->offers > 1)
			a->s->offer[x->bidder] =
			    x->chosen != NULL ? (int)(x->chosen - x->offer) : 0;
		a->stopped |= x->present != NULL && x->chosen != x->present;
	}
	free(c->chooser);
}

/* Where each job has one offer, choosing and spending would change nothing, and are skipped. */
static void
sell_class(struct sw_auction *a, size_t first, size_t end, double *price)
{
	struct sw_choice c =
	    a->p->choice ? choose_offers(a, first, end, price) : (struct sw_choice){0};
	size_t count = list_items(a, first, end);

	sell_pools(a, count);
	for (const struct sw_gang *x = a->item; x < a->item + count; x++) {
		const struct sw_offer *o = &a->p->bidder[x->bidder].offer[a->s->offer[x->bidder]];
		int cell = x->pool * a->p->window + a->round;

		if (x->taken)
			grant(a, x->bidder);
		else if (a->margin[cell] == 0 && x->gpus <= a->p->capacity[cell])
			a->margin[cell] = o->value / x->gpus;
		a->stopped |= !x->taken && ran_before(a, x->bidder, o);
	}
	if (a->p->choice)
		spend_idle(a, &c);
}

void
sw_auction_sell(struct sw_auction *a, struct sw_schedule *s, int t, struct sw_auction_rule rule)
{
	const struct sw_problem *p = a->p;
	double *price = a->price;

	a->s = s;
	a->round = t;
	a->rule = rule;
	a->stopped = false;
	for (int pool = 0; pool < p->cluster->pools; pool++) {
		a->idle[pool] = p->capacity[pool * p->window + t];
		a->margin[pool * p->window + t] = 0;
	}
	for (size_t j = 0; t > 0 && j < p->count; j++)
		if (must_continue(a, j) && wants_round(a, j)) {
			grant(a, j);
			a->idle[p->bidder[j].pool] -= p->bidder[j].gpus;
		}
	for (size_t first = 0, end; first < p->count; first = end) {
		end = sw_problem_class_end(p, first);
		sell_class(a, first, end, price);
		price += p->choice ? p->cluster->pools : 0;
	}
}

void
sw_auction_free(struct sw_auction *a)
{
	free(a->idle);
	free(a->price);
	free(a->margin);
	free(a->item);
	free(a->spare);
}
