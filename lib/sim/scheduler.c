/*
 * Slurm's two schedulers, and the policy that is Slurm alone. The main scheduler starts jobs in the
 * order of their priority, until one has to wait. Only backfill, which runs on a timer, lets a job
 * pass another. Neither preempts.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/fit.h"
#include "model/leases.h"
#include "sim/controller.h"
#include "sim/policy.h"

#define RECONSIDER_S 300 /* without an event, since priorities and the window move on */

struct pending_queue {
	struct sw_queue_entry *entry;
	size_t count;
};

/*
 * Steps through what a job holds. Returns its GPUs on one of the controller's nodes, or 0 at the
 * end. *at is 0 at first.
 */
static int
next_part(const struct sw_controller *c, const struct sw_sim *sim, size_t i, int *at, size_t *node)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;
	const struct sw_job *job = &sim->snapshot.jobs.job[i];
	const struct sw_gpus *place = job->place.text != NULL ? &job->place : &job->lease->place;
	int first = *at;

	if (first >= job->gpus)
		return 0;
	if (!c->by_node) {
		*at = job->gpus;
		*node =
		    (size_t)(job->plan.firm ? sw_fit_node(cluster, place, place->count - 1)->pool
					    : sw_cluster_pool(cluster, job->plan.pool));
		return job->plan.firm ? sim->truth[sim->id[i]].gpus_up : job->gpus;
	}
	if (first >= place->count)
		return 0;
	*node = (size_t)cluster->node_of[place->gpu[first]];
	while (*at < place->count && cluster->node_of[place->gpu[*at]] == (int)*node)
		++*at;
	return *at - first;
}

void
sw_scheduler_release(struct sw_controller *c, const struct sw_sim *sim, size_t i, int sign)
{
	const struct sw_submitted_job *s = &c->job[sim->id[i]];
	const struct sw_gpus *place = &sim->snapshot.jobs.job[i].place;
	size_t node;

	for (int at = 0, gpus; (gpus = next_part(c, sim, i, &at, &node)) > 0;)
		if (c->all[node] > 0) {
			c->idle[node] += sign * gpus;
			c->idle_gpus += sign * gpus;
		}
	for (int k = 0; k < place->count; k++)
		c->taken[place->gpu[k]] = sign < 0;
	for (size_t k = s->first_claim; k < s->first_claim + s->claims; k++)
		c->counter[c->claim[k].counter].used -= sign * c->claim[k].amount;
}

void
sw_scheduler_begin(struct sw_controller *c, struct sw_sim *sim)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;

	memcpy(c->idle, c->all, c->nodes->nodes * sizeof *c->idle);
	memset(c->taken, 0, (size_t)cluster->gpus * sizeof *c->taken);
	c->idle_gpus = cluster->up;
	for (size_t k = 0; k < c->counters.count; k++)
		c->counter[k].used = 0;
	for (size_t i = 0; i < sim->snapshot.jobs.count; i++) {
		struct sw_job *job = &sim->snapshot.jobs.job[i];

		job->plan.request = job->plan.firm = sw_fit_lease_status(job, cluster) != SW_WAITS;
		job->place = job->plan.firm && c->by_node ? job->lease->place : (struct sw_gpus){0};
		job->plan.pool = NULL;
		if (job->plan.firm)
			sw_scheduler_release(c, sim, i, -1);
	}
}

bool
sw_scheduler_within_limits(const struct sw_controller *c, const struct sw_submitted_job *s)
{
	for (size_t k = s->first_claim; k < s->first_claim + s->claims; k++) {
		const struct sw_limit_counter *counter = &c->counter[c->claim[k].counter];

		if (c->claim[k].amount > 0 && counter->used + c->claim[k].amount > counter->most)
			return false;
	}
	return true;
}

bool
sw_scheduler_fits(struct sw_controller *c, const struct sw_sim *sim, size_t i)
{
	struct sw_backfill_request r = sw_controller_request(c, sim, i);

	return sw_scheduler_within_limits(c, &c->job[sim->id[i]]) &&
	    sw_backfill_fit(&c->chooser, &r, c->idle);
}

/* Starts job i on the GPUs that were allocated last. */
static void
start_on(struct sw_controller *c, struct sw_sim *sim, size_t i, const struct sw_backfill *b)
{
	struct sw_snapshot *w = &sim->snapshot;
	struct sw_job *job = &w->jobs.job[i];
	int *gpu = sw_arena_alloc(&w->jobs.notes, (size_t)job->gpus * sizeof *gpu), count = 0;
	const struct sw_pool *pool = NULL;

	for (size_t n = 0; n < c->nodes->nodes; n++) {
		int wanted = b->node[n].allocated;

		pool = wanted > 0 ? &w->cluster.pool[c->nodes->node[n].pool] : pool;
		for (int g = c->nodes->node[n].first; c->by_node && wanted > 0; g++)
			if (!c->taken[g]) {
				gpu[count++] = g;
				wanted--;
			}
	}
	job->plan.request = 1;
	job->plan.pool = pool != NULL ? pool->type : NULL;
	if (c->by_node) {
		job->place = sw_gpus_make(&w->cluster, gpu, count, &w->jobs.notes);
		job->speed = sw_fit_work_speed(job, pool, count);
	}
	c->job[sim->id[i]].raise = 0;
	sw_scheduler_release(c, sim, i, -1);
}

void
sw_scheduler_start(struct sw_controller *c, struct sw_sim *sim, size_t i)
{
	start_on(c, sim, i, &c->chooser);
}

void
sw_scheduler_requeue(struct sw_controller *c, struct sw_sim *sim, size_t i)
{
	struct sw_submitted_job *s = &c->job[sim->id[i]];
	struct sw_job *job = &sim->snapshot.jobs.job[i];

	sw_scheduler_release(c, sim, i, 1);
	job->plan.request = job->plan.firm = false;
	job->place = (struct sw_gpus){0};
	s->batch.submit = sim->snapshot.settings.now;
	s->calculated = NAN;
	s->requeued_s = sw_lease_served_s(job->lease, s->batch.submit);
	job->limit_s = s->requeued_s + s->batch.limit_s; /* over all runs, as a capture gives it */
}

/* Forgets the last jobs of the queue while they are too wide to start. */
static bool
has_more(const struct sw_controller *c, const struct sw_sim *sim, struct pending_queue *q, size_t k)
{
	while (
	    q->count > k && sim->snapshot.jobs.job[q->entry[q->count - 1].job].gpus > c->idle_gpus)
		q->count--;
	return k < q->count;
}

/* A job that waits for a limit is passed over. One that waits for GPUs closes its partition's
 * nodes. */
static void
run_main(struct sw_controller *c, struct sw_sim *sim, struct pending_queue *q, double depth)
{
	int *open = memcpy(
	    sw_alloc(c->nodes->nodes, sizeof *open), c->idle, c->nodes->nodes * sizeof *open);
	int open_gpus = c->idle_gpus;

	for (size_t k = 0; (double)k < depth && open_gpus > 0 && has_more(c, sim, q, k); k++) {
		size_t i = q->entry[k].job;
		const struct sw_submitted_job *s = &c->job[sim->id[i]];
		const bool *member =
		    s->partition != NULL ? c->member[s->partition - c->config.partition] : NULL;

		if (!sw_scheduler_within_limits(c, s))
			continue;

		struct sw_backfill_request r = sw_controller_request(c, sim, i);
		bool starts = sw_backfill_fit(&c->chooser, &r, open);

		if (starts)
			start_on(c, sim, i, &c->chooser);
		for (size_t n = 0; n < c->nodes->nodes; n++) {
			bool closes = !starts && (member != NULL ? member[n] : r.usable[n]);
			int gone = closes ? open[n] : c->chooser.node[n].allocated;

			open[n] -= gone;
			open_gpus -= gone;
		}
	}
	free(open);
}

/*
 * How much longer the job may run: Slurm gives each run the whole limit. One that is over its limit
 * may end at any moment.
 */
static double
length_s(const struct sw_controller *c, const struct sw_sim *sim, size_t i)
{
	const struct sw_submitted_job *s = &c->job[sim->id[i]];

	return fmax(1,
	    sw_backfill_length_s(s->batch.limit_s, s->partition) + s->requeued_s -
		sw_lease_served_s(sim->snapshot.jobs.job[i].lease, sim->snapshot.settings.now));
}

/* Counts a test of the job, unless one of its groups has had all its tests. */
static bool
may_test(struct sw_controller *c, const struct sw_submitted_job *s)
{
	for (int g = 0; g < SW_TEST_GROUPS; g++)
		if (s->tests[g] != SW_NONE &&
		    c->counter[s->tests[g]].used >= c->counter[s->tests[g]].most)
			return false;
	for (int g = 0; g < SW_TEST_GROUPS; g++)
		if (s->tests[g] != SW_NONE)
			c->counter[s->tests[g]].used++;
	return true;
}

static void
run_backfill(struct sw_controller *c, struct sw_sim *sim, struct pending_queue *q)
{
	const struct sw_sched_parameters *p = &c->parameters;
	const struct sw_jobs *jobs = &sim->snapshot.jobs;
	double now = sim->snapshot.settings.now, tested = 0, started = 0;
	struct sw_backfill b;
	size_t k = 0, node;

	while (has_more(c, sim, q, k) && jobs->job[q->entry[k].job].plan.request)
		k++;
	if (k >= q->count)
		return;
	sw_backfill_init(&b, c->nodes, now, c->by_node ? SW_RESERVE_NODES : SW_RESERVE_GPUS);
	b.resolution_s = p->bf_resolution;
	for (size_t i = 0; i < jobs->count; i++)
		for (int at = 0, gpus;
		     jobs->job[i].plan.request && (gpus = next_part(c, sim, i, &at, &node)) > 0;)
			sw_availability_book(
			    &b.node[node].free, gpus, now, now + length_s(c, sim, i));
	for (;
	     has_more(c, sim, q, k) && tested < p->bf_max_job_test && started < p->bf_max_job_start;
	     k++) {
		size_t i = q->entry[k].job;

		if (jobs->job[i].plan.request ||
		    !sw_scheduler_within_limits(c, &c->job[sim->id[i]]) ||
		    !may_test(c, &c->job[sim->id[i]]))
			continue;

		struct sw_backfill_request r = sw_controller_request(c, sim, i);

		r.length_s = length_s(c, sim, i);
		r.latest = now + p->bf_window;
		tested++;
		if (sw_backfill_schedule(&b, &r) == now) {
			start_on(c, sim, i, &b);
			started++;
		}
	}
	sw_backfill_free(&b);
}

static int
run_passes(
    struct sw_controller *c, struct sw_sim *sim, const bool due[SW_PASSES], struct sw_error *e)
{
	struct sw_jobs *jobs = &sim->snapshot.jobs;

	if (sw_controller_prioritize(c, sim, e) == -1)
		return -1;

	struct pending_queue q = {sw_alloc(jobs->count, sizeof *q.entry)};

	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_submitted_job *s = &c->job[sim->id[i]];

		if (!jobs->job[i].plan.request && sw_controller_is_pending(sim, &jobs->job[i]))
			q.entry[q.count++] = (struct sw_queue_entry){
			    {-s->batch.tier, -s->batch.priority - s->raise}, i};
	}
	sw_policy_sort(q.entry, q.count);
	for (size_t k = 0; k < q.count; k++)
		jobs->job[q.entry[k].job].plan.rank = (int)k + 1;
	if (due[SW_BRIEF_PASS] || due[SW_FULL_PASS])
		run_main(
		    c, sim, &q, due[SW_FULL_PASS] ? INFINITY : c->parameters.default_queue_depth);
	if (due[SW_BACKFILL_PASS])
		run_backfill(c, sim, &q);
	free(q.entry);
	return 0;
}

/* If not, no pass can start a job. */
static bool
any_may_start(const struct sw_controller *c, const struct sw_sim *sim)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;

	for (size_t i = 0; i < jobs->count && c->idle_gpus > 0; i++)
		if (!jobs->job[i].plan.request && jobs->job[i].gpus <= c->idle_gpus &&
		    sw_controller_is_pending(sim, &jobs->job[i]) &&
		    sw_scheduler_within_limits(c, &c->job[sim->id[i]]))
			return true;
	return false;
}

/* The first tick of a timer from a time on. */
static double
next_tick(double phase_s, double time, double interval)
{
	if (interval == 0 || isinf(interval))
		return time + interval;
	return ceil((time - phase_s) / interval) * interval + phase_s;
}

/* A pass is made only if something has changed since its last, as it would start nothing else. */
static void
plan_passes(struct sw_controller *c, double phase_s, double from, bool brief)
{
	const struct sw_sched_parameters *p = &c->parameters;
	double at[SW_PASSES] = {brief && !isinf(p->sched_interval)
		? fmax(from, c->last_pass + p->batch_sched_delay)
		: INFINITY,
	    next_tick(phase_s, from, p->sched_interval), next_tick(phase_s, from, p->bf_interval)};

	/* A backfill pass at every event leaves nothing for the full pass. */
	if (p->bf_interval == 0)
		at[SW_FULL_PASS] = INFINITY;
	for (int pass = 0; pass < SW_PASSES; pass++)
		c->due[pass] = fmin(c->due[pass], at[pass]);
}

int
sw_scheduler_run(struct sw_controller *c, struct sw_sim *sim, bool changed, struct sw_error *e)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;
	double now = sim->snapshot.settings.now, phase_s = sim->options.slurm.phase_s;
	int idle_gpus = c->idle_gpus;
	bool due[SW_PASSES], any = false;

	if (changed || now < sim->wake)
		plan_passes(c, phase_s, now, changed);
	for (int pass = 0; pass < SW_PASSES; pass++) {
		any |= due[pass] = c->due[pass] <= now;
		c->due[pass] = due[pass] ? INFINITY : c->due[pass];
	}
	if (due[SW_BRIEF_PASS] || due[SW_FULL_PASS])
		c->last_pass = now;
	if (any && any_may_start(c, sim) && run_passes(c, sim, due, e) == -1)
		return -1;
	if (c->idle_gpus < idle_gpus && c->parameters.bf_interval > 0)
		plan_passes(c, phase_s, now + 1e-3, false);
	sim->wake =
	    fmin(c->due[SW_BRIEF_PASS], fmin(c->due[SW_FULL_PASS], c->due[SW_BACKFILL_PASS]));
	if (isfinite(sim->wake) && !any_may_start(c, sim))
		sim->wake = c->due[SW_BRIEF_PASS] = c->due[SW_FULL_PASS] =
		    c->due[SW_BACKFILL_PASS] = INFINITY;
	sim->placed = c->by_node;
	c->running_count = 0;
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->job[i].plan.request)
			c->running[c->running_count++] = sim->id[i];
	return 0;
}

static int
decide(struct sw_sim *sim, struct sw_error *e)
{
	struct sw_controller *c = sim->state;
	int status = sw_controller_update(&c, sim, e);

	sim->state = c;
	if (status == -1)
		return -1;
	sw_scheduler_begin(c, sim);
	return sw_scheduler_run(c, sim, sim->changed, e);
}

static void
release(void *state)
{
	sw_controller_free(state);
}

const struct sw_policy sw_policy_slurm = {
    "slurm", decide, release, .steady = true, .period_s = RECONSIDER_S};
