/*
 * The Shockwave authors' six baselines. Each gives jobs time shares x in [0, 1] with the sum of
 * g x at most M, and one mechanism turns shares into rounds. sw-method(7) has the formulas.
 */
#include <math.h>
#include <stdlib.h>

#include "model/fit.h"
#include "model/leases.h"
#include "model/trajectory.h"
#include "sim/gavel.h"
#include "sim/policy.h"

#define HEAD_START_S 60 /* added to the time run since a reallocation, which may be 0 */

enum { BISECTIONS = 60, DEFAULT_SAMPLES = 50000 };

/* A job on one type of GPU. Only gavel tells types apart. */
struct job_share {
	bool known; /* the job was present at the last reallocation, and fits the type */
	double share;
	double attained_s; /* at that reallocation */
	double run_s;      /* since then */
	double deficit_s;  /* share x time less the time run, up to that reallocation */
	double fair_s;     /* the time that its service would have taken at an equal share */
	double equal;      /* that share, since the last reallocation */
};

struct baseline_state {
	double reallocated, decided;
	bool started, pending;  /* there has been a reallocation; jobs have come or gone since */
	struct job_share job[]; /* [id * types + type] */
};

/* The input of one reallocation. queue[] is scratch space for the policy. */
struct reallocation {
	const struct sw_sim *sim;
	const struct sw_job **job; /* those with GPUs */
	size_t count, types;
	double gpus;
	struct baseline_state *state;
	struct sw_queue_entry *queue;
	bool failed;
};

/* The share of the first type, which the others follow. */
static struct job_share *
share_of(const struct reallocation *d, size_t i)
{
	return &d->state->job[d->sim->id[d->job[i] - d->sim->snapshot.jobs.job] * d->types];
}

static void
share_types(struct reallocation *d)
{
	double *share = sw_alloc(d->count * d->types, sizeof *share);

	d->failed = !sw_gavel_shares(share, d->job, d->count, &d->sim->snapshot.cluster);
	for (size_t k = 0; k < d->count * d->types; k++)
		share_of(d, k / d->types)[k % d->types].share = share[k];
	free(share);
}

/* Max-min fairness. On one type that is water-filling. */
static void
share_gavel(struct reallocation *d)
{
	double left = d->gpus;

	if (d->types > 1) {
		share_types(d);
		return;
	}
	for (size_t i = 0; i < d->count; i++)
		d->queue[i] = (struct sw_queue_entry){{d->job[i]->gpus}, i};
	sw_policy_sort(d->queue, d->count);
	for (size_t k = 0; k < d->count; k++) {
		double gpus = fmin(d->queue[k].key[0], left / (double)(d->count - k));

		share_of(d, d->queue[k].job)->share = gpus / d->queue[k].key[0];
		left -= gpus;
	}
}

static void
share_gandiva_fair(struct reallocation *d)
{
	for (size_t i = 0; i < d->count; i++)
		share_of(d, i)->share = fmin(1, d->gpus / (double)d->count);
}

/* Shares with which all jobs end together, at the smallest possible makespan. */
static void
share_ossp(struct reallocation *d)
{
	for (size_t i = 0; i < d->count; i++)
		share_of(d, i)->share = d->job[i]->forecast.remaining_s /
		    fmax(d->job[i]->h_s, d->job[i]->forecast.remaining_s);
}

/* A trace has no steps, so they come from the size of the model's data set. */
static double
steps_per_second(const struct sw_job *job)
{
	double samples = sw_samples_per_epoch(job->model);

	if (job->forecast.regimes.count == 0)
		return 1;

	int batch = job->log->batch != 0 ? job->log->batch : job->forecast.regimes.pair[0].batch;

	return (samples > 0 ? samples : DEFAULT_SAMPLES) / batch /
	    sw_trajectory_epoch_s(&job->forecast.epoch_s, batch);
}

/* Maximises the total of steps per second, as a fractional knapsack. */
static void
share_mst(struct reallocation *d)
{
	double left = d->gpus;

	for (size_t i = 0; i < d->count; i++)
		d->queue[i] =
		    (struct sw_queue_entry){{-steps_per_second(d->job[i]) / d->job[i]->gpus}, i};
	sw_policy_sort(d->queue, d->count);
	for (size_t k = 0; k < d->count; k++) {
		double width = d->job[d->queue[k].job]->gpus, gpus = fmin(width, left);

		share_of(d, d->queue[k].job)->share = gpus / width;
		left -= gpus;
	}
}

static double
themis_fair_s(const struct reallocation *d, size_t i)
{
	return share_of(d, i)->fair_s + d->job[i]->forecast.remaining_s / share_of(d, i)->equal;
}

/* Gives the first jobs of queue[] the shares that reach this rho. Returns the GPUs needed. */
static double
themis_demand(struct reallocation *d, size_t count, double rho)
{
	double gpus = 0;

	for (size_t k = 0; k < count; k++) {
		size_t i = d->queue[k].job;
		double allowed_s = rho * themis_fair_s(d, i) - d->job[i]->age_s;

		share_of(d, i)->share = d->job[i]->forecast.remaining_s /
		    fmax(allowed_s, d->job[i]->forecast.remaining_s);
		gpus += share_of(d, i)->share * d->job[i]->gpus;
	}
	return gpus;
}

/* Minimises the largest rho, by bisection. With --filter only the worst-off jobs take part. */
static void
share_themis(struct reallocation *d)
{
	size_t count = (size_t)fmax(1, ceil((1 - d->sim->options.filter) * (double)d->count));
	double low = 0, high = 1;

	for (size_t i = 0; i < d->count; i++) {
		const struct sw_job *job = d->job[i];
		struct job_share *a = share_of(d, i);

		a->share = 0;
		d->queue[i] = (struct sw_queue_entry){
		    {-(job->age_s + job->forecast.remaining_s / a->equal) / themis_fair_s(d, i)},
		    i};
	}
	sw_policy_sort(d->queue, d->count);
	for (int i = 0; i < BISECTIONS && themis_demand(d, count, high) > d->gpus; i++)
		high *= 2;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle = (low + high) / 2;

		*(themis_demand(d, count, middle) > d->gpus ? &low : &high) = middle;
	}
	themis_demand(d, count, high);
}

/*
 * On identical GPUs, AlloX's least-cost matching of jobs to places in the GPUs' queues is shortest
 * job first, so the head of each queue is one of the shortest.
 */
static void
share_allox(struct reallocation *d)
{
	double idle = d->gpus;
	size_t waiting = 0;

	for (size_t i = 0; i < d->count; i++)
		if (share_of(d, i)->share == 1) {
			idle -= d->job[i]->gpus;
		} else {
			share_of(d, i)->share = 0;
			d->queue[waiting++] =
			    (struct sw_queue_entry){{d->job[i]->forecast.remaining_s}, i};
		}

	size_t oldest = (size_t)fmin(fmax(floor((double)waiting / 5), idle), (double)waiting);

	sw_policy_sort(d->queue, oldest);
	for (size_t k = 0; k < oldest && (double)k < idle; k++)
		share_of(d, d->queue[k].job)->share = 1.0 / d->job[d->queue[k].job]->gpus;
}

/* On one type a job's service counts, and on several the time for which it has held each. */
static void
note_runs(struct reallocation *d)
{
	const struct sw_snapshot *w = &d->sim->snapshot;

	for (size_t i = 0; i < d->count; i++) {
		const struct sw_node *node = sw_fit_node(&w->cluster, &d->job[i]->lease->place, 0);

		if (d->types == 1)
			share_of(d, i)->run_s =
			    d->job[i]->forecast.attained_s - share_of(d, i)->attained_s;
		else if (sw_lease_live(d->job[i]->lease) && node != NULL)
			share_of(d, i)[node->pool].run_s += w->settings.now - d->state->decided;
	}
	d->state->decided = w->settings.now;
}

static void
reallocate(struct reallocation *d, void (*share)(struct reallocation *))
{
	const struct sw_snapshot *w = &d->sim->snapshot;

	for (size_t k = 0; k < d->count * d->types; k++) {
		const struct sw_job *job = d->job[k / d->types];
		struct job_share *a = &share_of(d, k / d->types)[k % d->types];
		double equal = fmin(1, d->gpus / (double)d->count / job->gpus);

		a->fair_s += a->run_s / (a->known ? a->equal : equal);
		if (a->known)
			a->deficit_s +=
			    a->share * (w->settings.now - d->state->reallocated) - a->run_s;
		a->attained_s = job->forecast.attained_s;
		a->run_s = 0;
		a->equal = equal;
		a->known = d->types == 1 || sw_fit_pool(job, &w->cluster.pool[k % d->types]);
	}
	share(d);
	d->state->reallocated = w->settings.now;
	d->state->started = true;
	d->state->pending = false;
}

/* As sw_policy_grant, for a queue of job * pools + pool. A job runs on one type. */
static void
grant_types(struct sw_sim *sim, struct sw_queue_entry *queue, size_t count)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;
	struct sw_jobs *jobs = &sim->snapshot.jobs;
	int *used = sw_alloc((size_t)cluster->pools, sizeof *used), rank = 0;

	sw_policy_grant(sim, NULL, 0, false);
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (job->plan.request && job->gpus > 0)
			used[sw_fit_node(cluster, &job->lease->place, 0)->pool] +=
			    sw_sim_gpus_up(sim, job);
	sw_policy_sort(queue, count);
	for (size_t k = 0; k < count; k++) {
		struct sw_job *job = &jobs->job[queue[k].job / cluster->pools];
		int pool = (int)(queue[k].job % cluster->pools);

		if (job->plan.request || used[pool] + job->gpus > cluster->pool[pool].up)
			continue;
		used[pool] += job->gpus;
		job->plan.request = 1;
		job->plan.rank = ++rank;
		job->plan.pool = cluster->pool[pool].type;
	}
	free(used);
}

/* Each round, the jobs furthest behind their shares go first. */
static int
decide(struct sw_sim *sim, void (*share)(struct reallocation *), struct sw_error *e)
{
	const struct sw_snapshot *w = &sim->snapshot;
	size_t types = share == share_gavel && w->cluster.pools > 1 ? (size_t)w->cluster.pools : 1;
	size_t count = 0;

	if (sim->state == NULL)
		sim->state = sw_alloc(
		    1, sizeof(struct baseline_state) + sim->ids * types * sizeof(struct job_share));

	struct baseline_state *state = sim->state;
	struct reallocation d = {sim, sw_alloc(w->jobs.count, sizeof(struct sw_job *)), 0, types,
	    fmax(1, w->cluster.up), state, sw_alloc(w->jobs.count * types, sizeof *d.queue)};

	for (const struct sw_job *job = w->jobs.job; job < w->jobs.job + w->jobs.count; job++)
		if (job->gpus > 0 && job->status == SW_ACTIVE)
			d.job[d.count++] = job;
	note_runs(&d);
	state->pending |= sim->changed;
	if (state->pending && d.count > 0 &&
	    (!state->started || w->settings.now - state->reallocated >= sim->options.reallocate_s))
		reallocate(&d, share);
	for (size_t k = 0; k < d.count * types; k++) {
		const struct job_share *a = &share_of(&d, k / types)[k % types];

		if (a->known)
			d.queue[count++] = (struct sw_queue_entry){
			    {-a->share / (HEAD_START_S + a->run_s), -a->deficit_s, -a->share},
			    (size_t)(d.job[k / types] - w->jobs.job) * types + k % types};
	}
	if (types > 1)
		grant_types(sim, d.queue, count);
	else
		sw_policy_grant(sim, d.queue, count, false);
	free(d.queue);
	free(d.job);
	return d.failed ? sw_fail(e, "round %lld: GLPK found no shares for gavel", sim->round) : 0;
}

#define BASELINE(symbol, text)                                                                     \
	static int decide_##symbol(struct sw_sim *sim, struct sw_error *e)                         \
	{                                                                                          \
		return decide(sim, share_##symbol, e);                                             \
	}                                                                                          \
	const struct sw_policy sw_policy_##symbol = {                                              \
	    text, decide_##symbol, free, .forecasts = true, .rule = SW_GREEDY}

BASELINE(gavel, "gavel");
BASELINE(gandiva_fair, "gandiva-fair");
BASELINE(ossp, "ossp");
BASELINE(mst, "mst");
BASELINE(themis, "themis");
BASELINE(allox, "allox");
