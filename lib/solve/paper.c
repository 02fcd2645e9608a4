/* The paper's values, and how its counts become rounds. */
#include "solve/paper.h"

#include <stdlib.h>

#include "solve/objective.h"

#define LARGEST_POWER 1e30  /* of rho^k, which keeps every sum finite */
#define CLASS_STEP 1e-40    /* between the budgets of two priority classes */
#define LAST_ROUND_K 100    /* the exponent of rho for a job with less than a round left */
#define LAST_ROUND_MOST 100 /* what that may multiply a budget by, so that GLPK sees the others */
enum { PIECES = 5 };        /* the logarithm is taken as straight between fifths */

/* The knots are the logarithms of 1e-6, which stands for 0, and of 0.2, 0.4, 0.6, 0.8 and 1. */
static double
straight_log(double x)
{
	static const double knot[PIECES + 1] = {-13.815510557964274, -1.6094379124341003,
	    -0.916290731874155, -0.5108256237659907, -0.2231435513142097, 0};
	int piece = x < 1 ? (int)(x * PIECES) : PIECES - 1;

	return knot[piece] + (x * PIECES - piece) * (knot[piece + 1] - knot[piece]);
}

/* The work that is left after this many rounds. */
static double
work_left_s(const struct sw_problem *p, const struct sw_bidder *b, int count)
{
	double lost_s = b->running ? 0 : sw_problem_restart_s(p, b);
	double run_s = (count * p->settings->round_s - lost_s) * b->speed;

	return run_s < 0                           ? b->job->forecast.remaining_s
	    : run_s < b->job->forecast.remaining_s ? b->job->forecast.remaining_s - run_s
						   : 0;
}

double
sw_paper_value(const struct sw_problem *p, const struct sw_bidder *b, int count)
{
	double left_s = work_left_s(p, b, count);

	return left_s == 0 ? 0
			   : b->offer->value *
		straight_log(
		    1 - left_s / (b->job->forecast.attained_s + b->job->forecast.remaining_s));
}

double
sw_paper_left_s(const struct sw_problem *p, const struct sw_bidder *b, int count)
{
	return b->priority_class == p->bidder->priority_class ? work_left_s(p, b, count) / b->speed
							      : 0;
}

double
sw_paper_least_h_s(const struct sw_problem *p)
{
	double h_s = 0;

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		h_s = fmax(h_s, sw_paper_left_s(p, b, b->most));
	return h_s;
}

static double
value(const struct sw_problem *p, const struct sw_schedule *s)
{
	double sum = 0, h_s = 0;

	for (size_t j = p->count; j-- > 0;) {
		sum += sw_paper_value(p, &p->bidder[j], s->count[j]);
		h_s = fmax(h_s, sw_paper_left_s(p, &p->bidder[j], s->count[j]));
	}
	return sum - p->settings->lambda * h_s;
}

/* Only a job that is late gets more than its weight. */
static void
bid(struct sw_problem *p)
{
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		double rho = fmax(b->job->rho, 1),
		       budget = fmin(pow(rho, p->settings->k), LARGEST_POWER);

		if (b->job->forecast.remaining_s < p->settings->round_s)
			budget = fmin(pow(rho, LAST_ROUND_K), LAST_ROUND_MOST * budget);
		b->bid = sw_job_weight(b->job) * budget;
	}
}

/* An offer's value is the job's budget. */
static void
value_offers(struct sw_problem *p)
{
	double scale = 1 / ((double)p->count * p->window);

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		if (b > p->bidder && b->priority_class != b[-1].priority_class)
			scale *= CLASS_STEP;
		b->offer->value = scale * b->bid;
	}
}

struct turn {
	int priority_class;
	bool tight; /* it needs every round that is left */
	double key; /* the largest goes first */
	size_t bidder;
};

static int
by_key(const void *pa, const void *pb)
{
	const struct turn *a = pa, *b = pb;

	if (a->priority_class != b->priority_class)
		return SW_ORDER(b->priority_class, a->priority_class);
	if (a->tight != b->tight)
		return b->tight - a->tight;
	return a->key != b->key ? SW_ORDER(b->key, a->key) : SW_ORDER(a->bidder, b->bidder);
}

/* Gives a job round t if there is room, and its whole run if it may not be preempted. */
static void
add_round(const struct sw_problem *p, struct sw_schedule *s, int *idle, size_t j, int t)
{
	const struct sw_bidder *b = &p->bidder[j];
	int *room = &idle[b->pool * p->window];
	int end = !b->non_preemptible ? t + 1 : t + b->most < p->window ? t + b->most : p->window;

	if (t < b->first || s->run[j * p->window + t] || s->count[j] == b->most ||
	    (b->non_preemptible && s->count[j] > 0))
		return;
	for (int round = t; round < end; round++)
		if (room[round] < b->gpus)
			return;
	for (; t < end; t++) {
		room[t] -= b->gpus;
		s->run[j * p->window + t] = 1;
		s->count[j]++;
	}
}

/*
 * Lays out counts round by round: first the jobs that need every round left, the longest ahead, and
 * then by budget per GPU-round. GPUs that would idle go to the longest jobs. NULL is no counts.
 */
static void
lay_out(const struct sw_problem *p, struct sw_schedule *s, const int *count)
{
	struct turn *turn = sw_alloc(p->count, sizeof *turn);
	int *idle = sw_schedule_idle(s, p);

	for (int t = 0; t < p->window; t++) {
		for (size_t j = 0; j < p->count; j++) {
			const struct sw_bidder *b = &p->bidder[j];
			int wanted = count == NULL ? 0 : count[j] - s->count[j];
			bool tight = wanted >= p->window - t;

			turn[j] = (struct turn){b->priority_class, tight,
			    wanted > 0 && !tight ? b->bid / count[j] / b->gpus
						 : -1 / (1 + work_left_s(p, b, s->count[j])),
			    j};
		}
		sw_sort(turn, p->count, sizeof *turn, by_key);
		for (size_t i = 0; i < p->count; i++)
			add_round(p, s, idle, turn[i].bidder, t);
	}
	s->objective = value(p, s);
	free(idle);
	free(turn);
}

static void
search(const struct sw_problem *p, struct sw_schedule *best, double *bound)
{
	int *count = sw_alloc(p->count, sizeof *count);
	double most = sw_paper_counts(p, count);

	sw_schedule_clear(best, p);
	lay_out(p, best, count);
	if (bound != NULL)
		*bound = fmax(most, best->objective);
	free(count);
}

static void
polish(const struct sw_problem *p, struct sw_schedule *s)
{
	lay_out(p, s, NULL);
}

const struct sw_objective sw_paper_objective = {.bid = bid,
    .value_offers = value_offers,
    .value = value,
    .search = search,
    .program = sw_paper_milp_build,
    .polish = polish};
