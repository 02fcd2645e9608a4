/*
 * The default objective's budgets; sw-method(7) explains each term. The constants were fitted to
 * generated workloads: bursts, queues that never drain, and gangs under a stream of small jobs.
 * Only +, x, / and sqrt are used, so that every machine ranks jobs alike.
 */
#include "solve/bid.h"

#include <math.h>

#define INCUMBENCY 0.7 /* a running job's remaining time counts as so much of itself */
#define SLOWDOWN 2.5   /* completion time over time alone that is never late */
#define STARVING 1.6   /* times late */
#define UNEQUAL 1.75   /* times its completion time under equal sharing */
#define PACKING 1.05   /* the makespan that can be had, over the work spread evenly */
#define GUARD_ROUNDS 2 /* a running job stays guarded so much longer */
#define LARGEST_RATIO 100

struct queue {
	double jobs;
	double level; /* the GPUs that a wide job would get now under equal sharing */
	double spread_s, makespan_s;
};

/* Nothing below 1, and steep above it. */
static double
eighth_power(double x)
{
	x = fmin(x, LARGEST_RATIO);
	x *= x;
	x *= x;
	return x * x;
}

/* Narrow jobs leave part of their share to the others. Each pass settles at least one width. */
static double
water_level(const struct sw_problem *p)
{
	double level = 0;

	for (;;) {
		double left = p->gpus, wider = 0;

		for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
			if (b->gpus <= level)
				left -= b->gpus;
			else
				wider++;
		if (wider == 0 || left / wider <= level)
			return level;
		level = left / wider;
	}
}

double
sw_bid_horizon_s(const struct sw_bidder *b)
{
	return fmax(b->job->remaining_s, 1e-3) * (b->running ? INCUMBENCY : 1);
}

static double
fairness(const struct sw_problem *p, const struct queue *q, const struct sw_bidder *b)
{
	const struct sw_job *job = b->job;
	double alone_s = fmax(job->attained_s + job->remaining_s, 1e-3) / b->speed;
	double soonest_s = job->age_s + job->remaining_s / b->speed;
	double crowding = job->contention > 1 ? job->contention : fmin(1, 1 / q->level);
	double equal_s =
	    fmax(alone_s, fmin(alone_s * b->gpus * crowding, job->age_s + q->spread_s));
	double late = soonest_s / (alone_s * fmax(job->contention, SLOWDOWN));
	double width = b->gpus / p->gpus;

	return fmin(eighth_power(late), q->jobs / 3) +
	    (eighth_power(late / STARVING) + eighth_power(soonest_s / equal_s / UNEQUAL)) *
	    (1 + 5 * (b->gpus - 1) * width * width);
}

/* A price and never a floor: as a floor it would starve whatever cannot run beside the job. */
static double
guard(const struct sw_problem *p, const struct queue *q, const struct sw_bidder *b)
{
	/* A generous time limit must not buy a place at the head of the queue. */
	if (!p->settings->guard || sw_job_guessed(b->job))
		return 0;

	double need_s = fmax(b->job->remaining_hi_s, b->job->remaining_s) / b->speed +
	    (b->running ? GUARD_ROUNDS * p->settings->round_s : 0);
	double u = eighth_power(fmin(need_s / q->makespan_s, PACKING));

	return q->jobs / 5 * (u * u) * (u * u);
}

void
sw_bid_set_budgets(struct sw_problem *p)
{
	struct queue q = {(double)p->count, water_level(p), 0, 1e-3};
	double power = sw_cluster_throughput(p->cluster);

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		q.spread_s += b->gpus * b->job->remaining_s / power;
		q.makespan_s = fmax(q.makespan_s, b->job->remaining_s / b->speed);
	}
	q.makespan_s = fmax(q.makespan_s, PACKING * q.spread_s);
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		b->budget = sw_job_weight(b->job) * sqrt(b->gpus * sqrt(b->gpus)) *
		    (1 + fairness(p, &q, b) + guard(p, &q, b));
}
