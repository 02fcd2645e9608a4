/*
 * The Shockwave authors' six baselines. Each gives jobs time shares x in [0, 1] with the sum of
 * g x at most M, and one mechanism turns shares into rounds. sw-method(7) has the formulas.
 */
#include <math.h>
#include <stdlib.h>

#include "model/trajectory.h"
#include "sim/gavel.h"

enum { BISECTIONS = 60, DEFAULT_SAMPLES = 50000 };

struct job_share {
	bool known; /* the job was present at the last reallocation */
	double share;
	double attained_s; /* at that reallocation */
	double deficit_s;  /* share x time less the time run, up to that reallocation */
	double fair_s;     /* the time that its service would have taken at an equal share */
	double equal;      /* that share, since the last reallocation */
};

struct baseline_state {
	double reallocated;
	bool started, pending;  /* there has been a reallocation; jobs have come or gone since */
	struct job_share job[]; /* by id */
};

/* The input of one reallocation. queue[] is scratch space for the policy. */
struct reallocation {
	const struct sw_sim *sim;
	const struct sw_job **job; /* those with GPUs */
	size_t count;
	double gpus;
	struct baseline_state *state;
	struct sw_queue_entry *queue;
};

static struct job_share *
share_of(const struct reallocation *d, size_t i)
{
	return &d->state->job[d->sim->id[d->job[i] - d->sim->snapshot.jobs.job]];
}

/* Max-min fairness in GPUs of one type, by water-filling. */
static void
share_gavel(struct reallocation *d)
{
	double left = d->gpus;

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
		share_of(d, i)->share =
		    d->job[i]->remaining_s / fmax(d->job[i]->h_s, d->job[i]->remaining_s);
}

/* A trace has no steps, so they come from the size of the model's data set. */
static double
steps_per_second(const struct sw_job *job)
{
	double samples = sw_samples_per_epoch(job->model);

	if (job->forecast.count == 0)
		return 1;

	int batch = job->log->batch != 0 ? job->log->batch : job->forecast.pair[0].batch;

	return (samples > 0 ? samples : DEFAULT_SAMPLES) / batch /
	    sw_trajectory_epoch_s(&job->epoch_s, batch);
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
	return share_of(d, i)->fair_s + d->job[i]->remaining_s / share_of(d, i)->equal;
}

/* Gives the first jobs of queue[] the shares that reach this rho. Returns the GPUs needed. */
static double
themis_demand(struct reallocation *d, size_t count, double rho)
{
	double gpus = 0;

	for (size_t k = 0; k < count; k++) {
		size_t i = d->queue[k].job;
		double allowed_s = rho * themis_fair_s(d, i) - d->job[i]->age_s;

		share_of(d, i)->share =
		    d->job[i]->remaining_s / fmax(allowed_s, d->job[i]->remaining_s);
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
		    {-(job->age_s + job->remaining_s / a->equal) / themis_fair_s(d, i)}, i};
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
			d->queue[waiting++] = (struct sw_queue_entry){{d->job[i]->remaining_s}, i};
		}

	size_t oldest = (size_t)fmin(fmax(floor((double)waiting / 5), idle), (double)waiting);

	sw_policy_sort(d->queue, oldest);
	for (size_t k = 0; k < oldest && (double)k < idle; k++)
		share_of(d, d->queue[k].job)->share = 1.0 / d->job[d->queue[k].job]->gpus;
}

static void
reallocate(struct reallocation *d, void (*share)(struct reallocation *))
{
	double now = d->sim->snapshot.settings.now;

	for (size_t i = 0; i < d->count; i++) {
		struct job_share *a = share_of(d, i);
		double run_s = d->job[i]->attained_s - a->attained_s;
		double equal = fmin(1, d->gpus / (double)d->count / d->job[i]->gpus);

		a->fair_s += run_s / (a->known ? a->equal : equal);
		if (a->known)
			a->deficit_s += a->share * (now - d->state->reallocated) - run_s;
		a->attained_s = d->job[i]->attained_s;
		a->equal = equal;
		a->known = true;
	}
	share(d);
	d->state->reallocated = now;
	d->state->started = true;
	d->state->pending = false;
}

/* Each round, the jobs furthest behind their shares go first. */
static int
decide(struct sw_sim *sim, void (*share)(struct reallocation *))
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;

	if (sim->state == NULL)
		sim->state = sw_alloc(
		    1, sizeof(struct baseline_state) + sim->ids * sizeof(struct job_share));

	struct baseline_state *state = sim->state;
	struct reallocation d = {sim, sw_alloc(jobs->count, sizeof(struct sw_job *)), 0,
	    fmax(1, sim->snapshot.cluster.up), state, sw_alloc(jobs->count, sizeof *d.queue)};
	size_t count = 0;

	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->job[i].gpus > 0 && jobs->job[i].status == SW_ACTIVE)
			d.job[d.count++] = &jobs->job[i];
	state->pending |= sim->changed;
	if (state->pending && d.count > 0 &&
	    (!state->started ||
		sim->snapshot.settings.now - state->reallocated >= sim->options.reallocate_s))
		reallocate(&d, share);
	for (size_t i = 0; i < d.count; i++) {
		const struct job_share *a = share_of(&d, i);
		double used_s = SW_GAVEL_HEAD_START_S + d.job[i]->attained_s - a->attained_s;

		if (a->known)
			d.queue[count++] =
			    (struct sw_queue_entry){{-a->share / used_s, -a->deficit_s, -a->share},
				(size_t)(d.job[i] - jobs->job)};
	}
	sw_policy_grant(sim, d.queue, count, false);
	free(d.queue);
	free(d.job);
	return 0;
}

#define BASELINE(symbol, text)                                                                     \
	static int decide_##symbol(struct sw_sim *sim, struct sw_error *e)                         \
	{                                                                                          \
		(void)e;                                                                           \
		return decide(sim, share_##symbol);                                                \
	}                                                                                          \
	const struct sw_policy sw_policy_##symbol = {                                              \
	    text, decide_##symbol, free, .forecasts = true, .rule = SW_GREEDY}

BASELINE(gandiva_fair, "gandiva-fair");
BASELINE(ossp, "ossp");
BASELINE(mst, "mst");
BASELINE(themis, "themis");
BASELINE(allox, "allox");

static int
decide_gavel(struct sw_sim *sim, struct sw_error *e)
{
	return sim->snapshot.cluster.pools > 1 ? sw_gavel_decide(sim, e) : decide(sim, share_gavel);
}

const struct sw_policy sw_policy_gavel = {
    "gavel", decide_gavel, free, .forecasts = true, .rule = SW_GREEDY};
