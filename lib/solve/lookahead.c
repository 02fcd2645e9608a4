/* The search of the default objective: which round 0 leads to the best plan for the window. */
#include <stdlib.h>

#include "solve/auction.h"
#include "solve/best_response.h"
#include "solve/bid.h"
#include "solve/bound.h"
#include "solve/market.h"
#include "solve/objective.h"

/*
 * The part of its stop cost that a running job's offer is worth more in one round's auction.
 * Whether a preemption pays depends on how soon GPUs come free anyway, which one round cannot tell.
 * So round 0 is sold in both ways.
 */
#define EAGER 0.2
#define PATIENT 1.0

/* Sells the rounds after the first, and sets the objective. */
static void
play_on(struct sw_auction *a, struct sw_schedule *s, const double *price)
{
	for (int t = 1; t < a->p->window; t++)
		sw_auction_sell(a, s, t, (struct sw_auction_rule){PATIENT, price});
	s->objective = sw_market_value(a->p, s);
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

/*
 * Sells round 0 in two ways, and plays each different result on to the end of the window. Without a
 * bound, the later rounds are worked out only if round 0 depends on them.
 */
static void
search(const struct sw_problem *p, struct sw_schedule *best, double *bound)
{
	struct sw_auction a;
	struct sw_schedule other = {0};

	sw_auction_init(&a, p);
	sw_schedule_clear(best, p);
	sw_auction_sell(&a, best, 0, (struct sw_auction_rule){EAGER});

	bool differs = a.stopped;

	if (differs || bound != NULL)
		sw_schedule_init(&other, p);
	if (differs) {
		sw_schedule_clear(&other, p);
		sw_auction_sell(&a, &other, 0, (struct sw_auction_rule){PATIENT});
		differs = !sw_schedule_same_start(best, &other, p);
	}
	if (differs || bound != NULL)
		play_on(&a, best, NULL);
	if (differs) {
		play_on(&a, &other, NULL);
		sw_schedule_improve(best, &other);
	}
	if (bound != NULL) {
		double *price = prices_of_margins(p, a.margin);

		sw_schedule_keep_start(&other, best, p);
		play_on(&a, &other, price);
		sw_market_drop_losses(p, &other);
		sw_schedule_improve(best, &other);
		free(price);
		*bound = sw_bound(p, best);
	}
	sw_schedule_free(&other);
	sw_auction_free(&a);
}

const struct sw_objective sw_market_objective = {.protects = true,
    .chooses = true,
    .bid = sw_bid_set,
    .value_offers = sw_market_value_offers,
    .value = sw_market_value,
    .search = search,
    .program = sw_market_milp_build,
    .polish = sw_response_polish};
