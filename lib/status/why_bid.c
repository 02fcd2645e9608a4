/* A job's bid against the price of a GPU, in words. */
#include <math.h>
#include <stdlib.h>

#include "model/leases.h"
#include "plan/show.h"
#include "round/assemble.h"
#include "status/status.h"

enum { NAMED = 3 };

/* The jobs that run in round 0 in the pool that a job waits for. */
struct competition {
	const struct sw_job *cheapest[NAMED]; /* of those that rank above it, the last first */
	int above;
	int higher_class;      /* how many of those do by their class */
	int preemptible, kept; /* the others: lower bids, and jobs that may not be stopped now */
};

/* A bid or a price. */
static const char *
amount(double value, struct sw_arena *arena)
{
	if (value > 0 && value < 0.001)
		return "almost 0";
	return value >= 999.5 && value < 1e9 ? sw_arena_printf(arena, "%.0f", value)
					     : sw_arena_printf(arena, "%.3g", value);
}

static bool
runs_in(const struct sw_jobs *jobs, const struct sw_job *job, int round)
{
	return jobs->matrix[(job - jobs->job) * jobs->window + round];
}

static struct competition
find_competition(const struct sw_jobs *jobs, const struct sw_job *job)
{
	struct sw_job **order = sw_alloc(jobs->count, sizeof(struct sw_job *));
	struct competition c = {0};
	size_t count = 0;

	for (struct sw_job *other = jobs->job; other < jobs->job + jobs->count; other++)
		if (other->request && sw_name_order(other->pool, job->pool) == 0)
			order[count++] = other;
	sw_jobs_by_rank(order, count);
	while (count-- > 0) {
		const struct sw_job *other = order[count];

		bool kept = other->firm || (!other->preemptible && sw_lease_live(other->lease));

		if (kept || other->rank > job->rank) {
			*(kept ? &c.kept : &c.preemptible) += 1;
			continue;
		}
		c.higher_class += other->priority_class > job->priority_class;
		if (c.above++ < NAMED)
			c.cheapest[c.above - 1] = other;
	}
	free(order);
	return c;
}

/* Such as "a (1.1), b (1.4) and 2 more jobs". */
static const char *
name_bidders(const struct competition *c, struct sw_arena *arena)
{
	int named = c->above < NAMED ? c->above : NAMED, more = c->above - named;
	const char *text = "";

	for (int i = 0; i < named; i++)
		text = sw_arena_printf(arena, "%s%s%s (%s)", text,
		    i == 0                 ? ""
			: i + 1 < c->above ? ", "
					   : " and ",
		    c->cheapest[i]->name, amount(c->cheapest[i]->bid, arena));
	return more == 0
	    ? text
	    : sw_arena_printf(arena, "%s and %d more job%s", text, more, more == 1 ? "" : "s");
}

static const char *
cause(const struct sw_jobs *jobs, const struct sw_job *job, double price, struct sw_arena *arena)
{
	struct competition c = find_competition(jobs, job);

	if (job->reason != NULL)
		return "but it waits for the reason above";
	if (c.above > 0 && c.higher_class == c.above && c.preemptible + c.kept == 0)
		return "and jobs of a higher priority class go first, whatever they bid";
	if (c.above > 0 && (job->bid <= price || c.preemptible + c.kept == 0))
		return sw_arena_printf(arena, "because of the bids of %s", name_bidders(&c, arena));
	if (c.preemptible > 0)
		return "but stopping the lower bids would cost more than it gains, or free too few GPUs";
	return c.kept > 0 ? "but the jobs that hold them may not be stopped now"
			  : "but none is free yet";
}

static bool
any_waits(const struct sw_jobs *jobs, const char *pool)
{
	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (job->rank > 0 && job->status == SW_ACTIVE && job->place.count == 0 &&
		    sw_name_order(job->pool, pool) == 0)
			return true;
	return false;
}

/*
 * The plan's later rounds only count GPUs. They know nothing of features, nodes or Slurm's
 * backfill, so they are quoted only if the expected start is within a round of them.
 */
static const char *
planned_start(const struct sw_snapshot *s, int round, double expected_start, struct sw_arena *arena)
{
	double expected = (expected_start - s->settings.now) / s->settings.round_s;
	char ahead[SW_SHOW_DURATION];

	if (round == s->jobs.window)
		return expected <= round - 1
		    ? ""
		    : sw_arena_printf(
			  arena, "; the plan gives it none of the next %d rounds", round);
	return fabs(expected - round) <= 1
	    ? sw_arena_printf(arena, "; the plan starts it in round %d, after %s", round,
		  sw_show_duration(ahead, round * s->settings.round_s))
	    : "";
}

static const char *
explain_bid(const struct sw_snapshot *s, const struct sw_job *job, double expected_start,
    struct sw_arena *arena)
{
	const struct sw_jobs *jobs = &s->jobs;
	int pool = sw_cluster_pool(&s->cluster, job->pool), start = 0, falls = 0;
	const double *price = &jobs->price[(pool == -1 ? 0 : pool) * jobs->window];
	const char *bid = amount(job->bid, arena), *now = amount(price[0], arena);
	const char *gpu =
	    job->pool == NULL ? "a GPU" : sw_arena_printf(arena, "a GPU of type %s", job->pool);

	while (start < jobs->window && !runs_in(jobs, job, start))
		start++;
	if (start == 0)
		return sw_arena_printf(arena, "it bids %s; %s costs %s now%s", bid, gpu, now,
		    job->place.count == 0            ? "; it wins this round, but cannot be placed"
			: price[0] > 0               ? ""
			: any_waits(jobs, job->pool) ? ", since no waiting job can use one"
						     : ", since no job waits for one");
	if (job->place.count > 0)
		return sw_arena_printf(arena,
		    "it bids %s; %s costs %s now; it gets GPUs that the winning bids cannot use",
		    bid, gpu, now);

	double least = price[0];

	for (; falls < start && price[falls] > job->bid; falls++)
		least = fmin(least, price[falls]);

	const char *cost = sw_arena_printf(arena, "%s costs %s", gpu, now);
	const char *why = cause(jobs, job, price[0], arena);

	if (falls > 0)
		cost = sw_arena_printf(arena, "%s%s %s round %d", cost,
		    least < 0.99 * price[0]
			? sw_arena_printf(arena, " now and at least %s", amount(least, arena))
			: "",
		    falls < jobs->window ? "until" : "beyond",
		    falls < jobs->window ? falls : falls - 1);
	return sw_arena_printf(arena, "it bids %s; %s, %s%s", bid, cost, why,
	    planned_start(s, start, expected_start, arena));
}

int
sw_why_bid(struct sw_view *view, const char *name, double expected_start, const char **text,
    struct sw_error *e)
{
	struct sw_plan plan = {0};
	struct sw_snapshot s;
	int status = sw_assemble_read(&s, &view->record, &view->state, e);

	/* A record keeps neither the later rounds nor the prices, and planning again gives both. */
	if (status == 0)
		status = sw_plan_make(&plan, &s, e);

	const struct sw_job *job = status == 0 ? sw_jobs_find(&s.jobs, name) : NULL;

	*text = job != NULL && job->rank > 0
	    ? explain_bid(&s, job, expected_start, &view->state.arena)
	    : NULL;
	sw_actions_free(&plan.actions);
	sw_snapshot_free(&s);
	return status;
}
