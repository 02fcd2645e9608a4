#include "solve/undeclared.h"

#include <math.h>

#include "solve/constants.h"

static double
waited_s(const struct sw_bidder *b)
{
	double wait_s = b->job->age_s - b->job->attained_s / b->speed;

	return wait_s > 0 ? wait_s : 0;
}

struct sw_waiting
sw_undeclared_waiting(const struct sw_problem *p)
{
	struct sw_waiting w = {0};

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		if (b->lease_status == SW_WAITS) {
			double weight = sw_job_weight(b->job);

			w.jobs++;
			w.weight += weight;
			w.top_weight = weight > w.top_weight ? weight : w.top_weight;
		}
	return w;
}

/* A multiple of what is normal here and now: the mean wait of the jobs that run. */
static double
overdue_after_s(const struct sw_problem *p)
{
	double sum_s = 0, running = 0;

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		if (b->undeclared && b->running) {
			sum_s += waited_s(b);
			running++;
		}
	return fmin(sw_constants.overdue_most_s,
	    fmax(sw_constants.overdue_least_s,
		sw_constants.overdue_waits * sum_s / fmax(running, 1)));
}

/* A lighter job is overdue later, so that an account over its share gains nothing by queueing. */
static bool
is_overdue(const struct sw_bidder *b, double after_s, double top_weight)
{
	double weight = sw_job_weight(b->job), wait_s = waited_s(b);

	return wait_s >= after_s && weight > 0 &&
	    (weight == top_weight || wait_s >= after_s * sqrt(sqrt(sqrt(top_weight / weight))));
}

void
sw_undeclared_raise_overdue(struct sw_problem *p)
{
	double after_s = overdue_after_s(p), lane = p->settings->overdue_share * p->gpus;
	double idle = p->gpus, top_bid = 0, place = 0;

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		top_bid = b->bid > top_bid ? b->bid : top_bid;
		if (b->lease_status == SW_PINNED)
			idle -= b->gpus;
		if (b->undeclared && b->running && waited_s(b) >= after_s)
			lane -= b->gpus;
	}

	double top_weight = lane > 0 ? sw_undeclared_waiting(p).top_weight : 0;

	/* The bidders are still in the order of their submission. */
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count && lane > 0; b++) {
		if (!b->undeclared || !b->non_preemptible || !is_overdue(b, after_s, top_weight))
			continue;
		b->overdue = true;
		b->bid = top_bid * (2 + 1 / ++place);
		if (b->gpus <= idle) {
			idle -= b->gpus;
			lane -= b->gpus;
		}
	}
}

/* Idle GPUs delay every job in the queue by their share of the pool. Lighter jobs count for less.
 */
bool
sw_undeclared_may_reserve(const struct sw_problem *p, const struct sw_waiting *waiting,
    const struct sw_bidder *b, struct sw_availability *line)
{
	double others = fmin(waiting->jobs, waiting->weight / sw_job_weight(b->job)) - 1;
	double delay_s = sw_availability_idle(line, b->gpus) * p->settings->round_s /
	    p->cluster->pool[b->pool].up;
	double patience = b->overdue ? 1 : sw_constants.drain_waits;

	return waited_s(b) >= patience * others * (delay_s - sw_constants.free_drain_s);
}
