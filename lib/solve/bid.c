/*
 * A bid rests on the job's own row: its rho, overdue and h_s come from sw-estimate. Only +, x, /
 * and sqrt are used, so that every machine ranks jobs alike.
 */
#include "solve/bid.h"

#include <stdlib.h>

#include "model/constants.h"
#include "model/scaling.h"

#define LARGEST_RATIO 1e4 /* keeps the powers finite */
#define HOUR_S 3600.0

/* Nearly 0 below 1, and steep above it. */
static double
eighth_power(double x)
{
	x = x < LARGEST_RATIO ? x : LARGEST_RATIO;
	x *= x;
	x *= x;
	return x * x;
}

static double
fairness(const struct sw_problem *p, const struct sw_job *job, double gpus, bool guessed)
{
	double wide = 1 + sw_constants.wide * (gpus - 1) * gpus / p->gpus;
	double starved = job->rho / sw_constants.starving;

	/* The rho of a guess is rough, so it counts mildly, and helps no gang to stop others. */
	if (guessed)
		return (job->preemptible ? 1 : wide) * starved;
	return fmin(eighth_power(job->rho / sw_constants.late), (double)p->count) +
	    wide * eighth_power(starved);
}

/* Raises the bid of a job that would end last. Forcing it to run could starve a wide gang. */
static double
guard(const struct sw_problem *p, const struct sw_bidder *b)
{
	const struct sw_job *job = b->job;

	/* An elastic job can catch up later, on more GPUs. */
	if (!p->settings->guard || sw_scaling_elastic(job) || !(job->h_s > 0))
		return 0;

	double need_s = sw_job_pessimistic_s(job) / sw_fit_speeds(job, p->cluster).best +
	    (b->running ? sw_constants.guard_rounds * p->settings->round_s : 0);
	double u = eighth_power(fmin(need_s / job->h_s, sw_constants.guard_most));

	return sw_constants.guard * (double)p->count * (u * u) * (u * u);
}

double
sw_bid_standing(double weight, double other)
{
	return weight < other ? fmax(sqrt(sqrt(sqrt(weight / other))), sw_constants.least_standing)
			      : 1;
}

/* Whether the job needs more than half of a pool, and so a drain of most of it. */
static bool
needs_most(const struct sw_job *job, const struct sw_pool *pool)
{
	return 2 * sw_scaling_narrowest(job) > pool->up;
}

/*
 * If gangs and narrow jobs took turns, a long queue would spend its time on one drain after
 * another. So a gang takes a drained pool before `head`, the first overdue job, if it came before
 * that one was overdue. The widest goes first.
 */
static void
share_drains(struct sw_problem *p, const struct sw_bidder *head, double late_s, double top_bid)
{
	double *busy = sw_alloc((size_t)p->cluster->pools, sizeof *busy);

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		if (b->running)
			busy[b->pool] += b->job->lease->place.count * sw_job_share(b->job);
	for (int i = 0; i < p->cluster->pools; i++) {
		const struct sw_pool *pool = &p->cluster->pool[i];

		if (2 * busy[i] >= pool->up || needs_most(head->job, pool) ||
		    !sw_fit_pool(head->job, pool))
			continue;
		for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
			int gpus = sw_scaling_narrowest(b->job);

			if (b->non_preemptible && needs_most(b->job, pool) &&
			    gpus <= pool->up - busy[i] && sw_problem_waited_s(b) >= late_s &&
			    b->priority_class == head->priority_class &&
			    sw_job_weight(b->job) >= sw_job_weight(head->job) &&
			    sw_fit_pool(b->job, pool)) {
				b->bid = head->bid + top_bid * gpus;
				b->overdue = true;
			}
		}
	}
	free(busy);
}

/*
 * Overdue jobs go first, in the order in which they became so. A light one becomes so later, or its
 * account would gain by a long queue.
 */
static void
raise_overdue(struct sw_problem *p, double top_bid, double top_weight)
{
	const struct sw_bidder *head = NULL;
	double most_s = -1;

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		double weight = sw_job_weight(b->job), u = b->job->overdue;

		if (!(u >= 1 && weight > 0 && (u *= sw_bid_standing(weight, top_weight)) >= 1))
			continue;

		double late_s = sw_problem_late_s(b, u);

		b->bid = top_bid * (2 + late_s / HOUR_S);
		b->overdue = true;
		if (!b->running && late_s > most_s) {
			head = b;
			most_s = late_s;
		}
	}
	if (head != NULL)
		share_drains(p, head, most_s, top_bid);
}

void
sw_bid_set(struct sw_problem *p)
{
	double top_bid = 0, top_weight = 0;

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		const struct sw_job *job = b->job;
		/* An elastic job bids as if it did its work on its narrowest width. */
		double gpus = sw_scaling_narrowest(job), weight = sw_job_weight(job);
		double left_s =
		    (job->forecast.remaining_s > 1e-3 ? job->forecast.remaining_s : 1e-3) *
		    (job->gpus / gpus);
		bool guessed = sw_job_guessed(job);

		/* A guess is not guarded, since a generous time limit must buy nothing. */
		b->bid = weight *
		    (1 + fairness(p, job, gpus, guessed) + (guessed ? 0 : guard(p, b))) * HOUR_S /
		    (sqrt(gpus * sw_job_share(job)) * left_s);
		top_bid = b->bid > top_bid ? b->bid : top_bid;
		top_weight = weight > top_weight ? weight : top_weight;
	}
	raise_overdue(p, top_bid, top_weight);
}
