#include "solve/lazy.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/scaling.h"

/* The round of its plan that a job is in now, or -1 if there is none. */
static int
round_of(const struct sw_problem *p, const struct sw_lastplan *last, const struct sw_job *job,
    const struct sw_planned *row)
{
	double round =
	    row == NULL ? -1 : floor((job->now - row->now) / p->settings->round_s + 1e-9);

	return round >= 0 && round < last->window ? (int)round : -1;
}

static bool
must_run(const struct sw_bidder *b)
{
	return b->lease_status == SW_PINNED || b->lease_status == SW_DRAINS || b->firm;
}

static int
planned_width(const struct sw_bidder *b, const struct sw_planned *row)
{
	return row->width > 0 ? row->width : b->job->gpus;
}

struct usage {
	double used;
	int narrowest; /* of the jobs that wait and could be preempted; 0 if there is none */
};

static bool
tally(const struct sw_problem *p, const struct sw_lastplan *last, struct usage *usage)
{
	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		const struct sw_planned *row = sw_lastplan_find(last, b->job->name);
		int t = round_of(p, last, b->job, row);
		int pool = t == -1 ? -1 : sw_cluster_pool(p->cluster, row->pool);

		if (pool == -1 || (row->run[t] ? b->lease_status == SW_LEAVING : must_run(b)))
			return false;
		if (row->run[t] && !must_run(b) &&
		    !sw_fit_type(b->job, p->cluster->pool[pool].type))
			return false;
		if (row->run[t] &&
		    (must_run(b) ? planned_width(b, row) != b->width
				 : sw_scaling_speed(b->job, planned_width(b, row)) == 0))
			return false;
		if (row->run[t])
			usage[pool].used += planned_width(b, row);
		else if (b->job->preemptible && b->lease_status != SW_LEAVING &&
		    (usage[pool].narrowest == 0 || b->gpus < usage[pool].narrowest))
			usage[pool].narrowest = b->gpus;
	}
	return true;
}

static bool
still_holds(const struct sw_problem *p, const struct sw_lastplan *last)
{
	struct usage *usage = sw_alloc((size_t)p->cluster->pools, sizeof *usage);
	bool valid = p->count > 0 && p->count == last->count && tally(p, last, usage);

	for (int pool = 0; pool < p->cluster->pools && valid; pool++) {
		double idle = p->cluster->pool[pool].up - usage[pool].used;

		valid = idle >= 0 && (usage[pool].narrowest == 0 || usage[pool].narrowest > idle);
	}
	free(usage);
	return valid;
}

bool
sw_lazy_follow(const struct sw_problem *p, const struct sw_lastplan *last, struct sw_schedule *s)
{
	if (!still_holds(p, last))
		return false;
	for (size_t j = 0; j < p->count; j++) {
		struct sw_bidder *b = &p->bidder[j];
		const struct sw_planned *row = sw_lastplan_find(last, b->job->name);
		int t = round_of(p, last, b->job, row);

		memcpy(&s->run[j * p->window], row->run + t,
		    (size_t)fmin(last->window - t, p->window));
		b->offer->pool = sw_cluster_pool(p->cluster, row->pool);
		b->offer->gpus = b->offer->width = planned_width(b, row);
		b->job->plan.rank = row->rank;
	}
	return true;
}

void
sw_lazy_remember(struct sw_jobs *jobs)
{
	sw_lastplan_free(&jobs->last);
	jobs->last.window = jobs->window;
	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];

		if (job->plan.rank != 0)
			sw_lastplan_add(&jobs->last,
			    &(struct sw_planned){job->name, job->plan.pool, job->now,
				job->plan.rank, &jobs->matrix[i * jobs->window], job->plan.width});
	}
}
