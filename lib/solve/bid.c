/* Only +, x, / and sqrt are used, so that every machine ranks jobs alike. */
#include "solve/bid.h"

#include <math.h>

#include "model/scaling.h"
#include "solve/constants.h"
#include "solve/undeclared.h"

#define LARGEST_RATIO 100 /* keeps the eighth powers finite */
#define HOUR_S 3600.0

struct queue {
	double jobs;
	double level; /* the GPUs that a wide job would get now under equal sharing */
	double spread_s, makespan_s;
};

/* Nearly 0 below 1, and steep above it. */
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

/*
 * The speed at which a job's time alone is reckoned: that of its slowest type, but at least half
 * the mean. At the mean, every job that has had a slow GPU would count as late, and take a fast one
 * from a shorter job.
 */
static double
fair_speed(const struct sw_problem *p, const struct sw_bidder *b)
{
	const struct sw_pool *end = p->cluster->pool + p->cluster->pools;
	double slowest = b->speed;

	for (const struct sw_pool *pool = p->cluster->pool; p->cluster->pools > 1 && pool < end;
	     pool++)
		if (sw_fit_pool_speed(b->job, pool) < slowest && sw_fit_pool(b->job, pool))
			slowest = sw_fit_pool_speed(b->job, pool);
	return slowest > b->speed / 2 ? slowest : b->speed / 2;
}

static double
fairness(const struct sw_problem *p, const struct queue *q, const struct sw_bidder *b)
{
	const struct sw_job *job = b->job;
	double alone_s = fmax(job->attained_s + job->remaining_s, 1e-3) / fair_speed(p, b);
	double soonest_s = job->age_s + job->remaining_s / b->speed;
	double crowding = job->contention > 1 ? job->contention : fmin(1, 1 / q->level);
	double equal_s =
	    fmax(alone_s, fmin(alone_s * b->gpus * crowding, job->age_s + q->spread_s));
	double late = soonest_s / (alone_s * fmax(job->contention, sw_constants.slowdown));
	int narrowest = b->job->scaling.count > 0 ? sw_scaling_narrowest(job) : b->gpus;
	double width = narrowest / p->gpus;

	return fmin(eighth_power(late), q->jobs / 3) +
	    (eighth_power(late / sw_constants.starving) +
		eighth_power(soonest_s / equal_s / sw_constants.unequal)) *
	    (1 + sw_constants.wide * (narrowest - 1) * width * width);
}

/* Raises the bid of a job that would end last. Forcing it to run could starve a wide gang. */
static double
guard(const struct sw_problem *p, const struct queue *q, const struct sw_bidder *b)
{
	/* A generous time limit must not buy a place at the head of the queue. */
	if (!p->settings->guard || sw_job_guessed(b->job))
		return 0;
	/* An elastic job can catch up later, on more GPUs. */
	if (b->job->scaling.count > 0)
		return 0;

	double need_s = fmax(b->job->remaining_hi_s, b->job->remaining_s) / b->speed +
	    (b->running ? sw_constants.guard_rounds * p->settings->round_s : 0);
	double u = eighth_power(fmin(need_s / q->makespan_s, sw_constants.packing));

	return q->jobs / 5 * (u * u) * (u * u);
}

static struct queue
measure_queue(const struct sw_problem *p)
{
	struct queue q = {(double)p->count, water_level(p), 0, 1e-3};
	double throughput = sw_cluster_throughput(p->cluster);

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		q.spread_s += b->gpus * b->job->remaining_s / throughput;
		q.makespan_s = fmax(q.makespan_s, b->job->remaining_s / b->speed);
	}
	q.makespan_s = fmax(q.makespan_s, sw_constants.packing * q.spread_s);
	return q;
}

static bool
any_undeclared(const struct sw_problem *p)
{
	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		if (!b->job->preemptible && sw_job_guessed(b->job))
			return true;
	return false;
}

/* Whether some job gives its own widths or speeds. */
static bool
any_flexible(const struct sw_problem *p)
{
	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		if (b->job->scaling.count > 0 || b->job->speeds.count > 0)
			return true;
	return false;
}

/*
 * On a guess, the terms for fairness would soon order jobs that may not be preempted by their age
 * alone. Declared ones then do without those terms too, or declaring would put them at the back.
 */
void
sw_bid_set(struct sw_problem *p)
{
	/* Jobs that can be fitted together in many ways are best served by least work first. */
	bool by_work = any_flexible(p);
	struct queue q = {0};
	bool undeclared = any_undeclared(p);

	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		double left_s = b->job->remaining_s > 1e-3 ? b->job->remaining_s : 1e-3;
		double budget = sw_job_weight(b->job);

		b->undeclared = undeclared && !b->job->preemptible;
		if (!b->undeclared) {
			q = q.jobs > 0 ? q : measure_queue(p);
			budget = budget * (1 + fairness(p, &q, b) + guard(p, &q, b)) /
			    (by_work ? b->gpus : sqrt(sqrt(b->gpus)));
		}
		b->bid = budget * HOUR_S / left_s;
	}
	if (undeclared)
		sw_undeclared_raise_overdue(p);
}
