#include "sim/advisory.h"

#include <stdlib.h>
#include <string.h>

#include "model/leases.h"
#include "place/place.h"
#include "plan/plan.h"
#include "sim/controller.h"
#include "slurm-sched/raises.h"
#include "slurm-sched/steering.h"

struct advisor {
	struct sw_controller *slurm;
	long long next_round;  /* the first that has not been planned */
	const char **features; /* by partition: what a job needs of its nodes, or NULL */
};

struct steered_round {
	struct sw_controller *slurm;
	struct sw_sim *sim;
	struct sw_planned_job *order; /* of all jobs */
	double began;
	size_t preemptor;
};

static void
release(void *state)
{
	sw_controller_free(((struct advisor *)state)->slurm);
	free(state);
}

/* As in a capture, the planner knows a node's partitions as its features. */
static void
describe_partitions(struct advisor *a, struct sw_cluster *cluster)
{
	struct sw_controller *c = a->slurm;

	a->features = sw_arena_alloc(&c->arena, (c->config.partitions + 1) * sizeof *a->features);
	for (size_t p = 0; p < c->config.partitions; p++) {
		if (c->member[p] == NULL || memchr(c->member[p], false, cluster->nodes) == NULL)
			continue;
		a->features[p] = sw_arena_printf(&cluster->arena, "partition=%zu", p);
		for (size_t n = 0; n < cluster->nodes; n++)
			if (c->member[p][n])
				cluster->node[n].features =
				    sw_list_append(cluster->node[n].features, ",", a->features[p],
					&cluster->arena);
	}
	sw_cluster_index(cluster);
}

/* Gives job i the columns that a capture would. */
static void
capture(const struct advisor *a, struct sw_sim *sim, size_t i)
{
	const struct sw_controller *c = a->slurm;
	const struct sw_submitted_job *s = &c->job[sim->id[i]];
	struct sw_job *job = &sim->snapshot.jobs.job[i];

	job->priority_class = s->priority_class;
	job->quotas = s->quotas;
	if (!c->by_node || s->batch.name == NULL)
		return;
	if (s->partition != NULL)
		job->shape.features = a->features[s->partition - c->config.partition];
	if (s->per_node > 0 && job->gpus % s->per_node == 0) {
		job->shape.pod_gpus = s->per_node;
		job->shape.min_nodes = job->shape.max_nodes = job->gpus / s->per_node;
	}
}

/*
 * If the simulator passed over the start of the round, it was because no job could start then. So
 * the order is by rank alone. The plan only advises: no job stays held by it.
 */
static int
plan(const struct advisor *a, struct steered_round *r, struct sw_error *e)
{
	struct sw_snapshot *w = &r->sim->snapshot;
	struct sw_job *jobs = w->jobs.job;
	bool on_time = w->settings.now < r->began + 1e-3;

	for (size_t i = 0; i < w->jobs.count; i++)
		capture(a, r->sim, i);
	if (sw_plan_assess(NULL, w, e) == -1 ||
	    sw_solve_round(&w->jobs, &w->cluster, &w->settings, e) == -1 ||
	    (on_time && sw_place(&w->jobs, &w->cluster, &w->settings, e) == -1))
		return -1;
	for (size_t i = 0; i < w->jobs.count; i++) {
		bool runs = sw_lease_live(jobs[i].lease), placed = jobs[i].place.text != NULL;

		r->order[i] =
		    (struct sw_planned_job){&jobs[i], placed && !runs, on_time && runs && !placed};
		jobs[i].plan.rank = jobs[i].status == SW_ACTIVE ? jobs[i].plan.rank : 0;
		jobs[i].status = SW_ACTIVE;
		jobs[i].quotas = NULL;
	}
	sw_steering_sort(r->order, w->jobs.count);
	return 0;
}

static size_t
number_of(const struct steered_round *r, const struct sw_job *job)
{
	return (size_t)(job - r->sim->snapshot.jobs.job);
}

static struct sw_submitted_job *
submitted(const struct steered_round *r, const struct sw_job *job)
{
	return &r->slurm->job[r->sim->id[number_of(r, job)]];
}

static bool
waited_at_round(const struct steered_round *r, const struct sw_job *job)
{
	return job->submit <= r->began && sw_controller_is_pending(r->sim, job);
}

/* As in the executor, a job that a limit stops is neither raised nor swapped in. */
static bool
is_steered(const struct steered_round *r, const struct sw_job *job)
{
	return job->plan.rank > 0 && !submitted(r, job)->limited;
}

static double
room_of(const struct steered_round *r, const struct sw_job *job)
{
	const struct sw_controller *c = r->slurm;
	const struct sw_batch_job *q = &submitted(r, job)->batch;

	return sw_steering_room(&c->config, &c->qos, &c->assoc_limits, q->user, q->qos);
}

/* Returns whether it changed a SiteFactor. */
static bool
raise_jobs(const struct steered_round *r)
{
	size_t count = r->sim->snapshot.jobs.count, order[SW_MAX_ADVISED_JOBS];
	struct sw_raises raises = {.job = sw_alloc(count, sizeof *raises.job), .order = order};
	bool changed = false;

	for (const struct sw_planned_job *p = r->order; p < r->order + count; p++) {
		const struct sw_batch_job *q = &submitted(r, p->job)->batch;

		if (!waited_at_round(r, p->job))
			continue;
		if (is_steered(r, p->job) && raises.ordered < SW_MAX_ADVISED_JOBS)
			order[raises.ordered++] = raises.count;
		raises.job[raises.count++] = (struct sw_waiting_job){.own = q->priority,
		    .base = q->priority,
		    .most = fmin(SW_SITE_FACTOR, room_of(r, p->job)),
		    .level = sw_qos_class(&r->slurm->qos, q->qos, 0),
		    .orderable = is_steered(r, p->job)};
	}
	sw_raises_set(&raises);
	for (size_t k = 0, n = 0; k < count; k++)
		if (waited_at_round(r, r->order[k].job)) {
			struct sw_submitted_job *s = submitted(r, r->order[k].job);
			double raise = fmax(raises.job[n++].factor, 0);

			changed |= raise != s->raise;
			s->raise = raise;
		}
	free(raises.job);
	return changed;
}

static bool
may_stop(void *context, const struct sw_job *job)
{
	(void)context;
	return job->plan.firm;
}

static void
release_job(void *context, const struct sw_job *job, int sign)
{
	struct steered_round *r = context;

	sw_scheduler_release(r->slurm, r->sim, number_of(r, job), sign);
}

static bool
preemptor_fits(void *context)
{
	struct steered_round *r = context;

	return sw_scheduler_fits(r->slurm, r->sim, r->preemptor);
}

/* Whether a job waits that is of a higher class, or of a lower one but ahead in Slurm's order. */
static bool
has_competitor(const struct steered_round *r, const struct sw_job *preemptor)
{
	const struct sw_batch_job *own = &submitted(r, preemptor)->batch;

	for (const struct sw_planned_job *p = r->order; p < r->order + r->sim->snapshot.jobs.count;
	     p++) {
		const struct sw_batch_job *q = &submitted(r, p->job)->batch;

		if (p->job->priority_class != preemptor->priority_class && !p->job->plan.request &&
		    waited_at_round(r, p->job) &&
		    (p->job->priority_class > preemptor->priority_class ||
			(q->tier == own->tier && q->priority >= own->priority)))
			return true;
	}
	return false;
}

/* Starts the jobs that the plan starts, if need be in the place of others. */
static void
preempt(struct steered_round *r)
{
	const struct sw_snapshot *w = &r->sim->snapshot;
	const struct sw_job **victim = sw_alloc(w->jobs.count, sizeof(const struct sw_job *));
	struct sw_swap swap = {r->order, w->jobs.count, w->settings.now, w->settings.min_lease_s, r,
	    may_stop, release_job, preemptor_fits};

	for (size_t k = 0, swaps = 0; k < swap.count && swaps < SW_MAX_PREEMPTIONS; k++) {
		const struct sw_job *job = r->order[k].job;

		if (!r->order[k].starts || !is_steered(r, job) ||
		    room_of(r, job) < SW_MIN_SWAP_ROOM || has_competitor(r, job))
			continue;
		r->preemptor = number_of(r, job);

		int victims = sw_steering_victims(&swap, job, victim);

		for (int v = 0; v < victims; v++)
			sw_scheduler_requeue(r->slurm, r->sim, number_of(r, victim[v]));
		if (preemptor_fits(r))
			sw_scheduler_start(r->slurm, r->sim, r->preemptor);
		swaps += victims > 0;
	}
	free(victim);
}

/* Plans the round that `r->began`, and acts on it. Sets *changed if Slurm will notice. */
static int
steer(struct advisor *a, struct steered_round *r, bool *changed, struct sw_error *e)
{
	const struct sw_jobs *jobs = &r->sim->snapshot.jobs;
	bool stops = false;

	r->order = sw_alloc(jobs->count, sizeof *r->order);

	int status = plan(a, r, e) == -1 ? -1 : sw_controller_prioritize(r->slurm, r->sim, e);

	if (status == 0) {
		sw_scheduler_begin(r->slurm, r->sim);
		*changed |= raise_jobs(r);
		for (size_t k = 0; k < jobs->count; k++)
			stops |= r->order[k].stops;
	}
	if (stops)
		preempt(r);
	*changed |= stops;
	free(r->order);
	return status;
}

static int
decide(struct sw_sim *sim, struct sw_error *e)
{
	struct sw_snapshot *w = &sim->snapshot;
	struct advisor *a = sim->state = sim->state != NULL ? sim->state : sw_alloc(1, sizeof *a);

	if (sw_controller_update(&a->slurm, sim, e) == -1)
		return -1;
	if (a->features == NULL)
		describe_partitions(a, &w->cluster);

	struct steered_round r = {a->slurm, sim, .began = sw_sim_round_start(sim, sim->round)};
	bool changed = sim->changed, needed = false;

	for (size_t i = 0; i < w->jobs.count && sim->round >= a->next_round && !needed; i++)
		needed = waited_at_round(&r, &w->jobs.job[i]);
	a->next_round = sim->round + 1;
	if (!needed)
		sw_scheduler_begin(a->slurm, sim);
	else if (steer(a, &r, &changed, e) == -1)
		return -1;
	if (sw_scheduler_run(a->slurm, sim, changed, e) == -1)
		return -1;
	/* The next round may be planned only after a job's end, when its limits have lifted. */
	for (size_t i = 0; i < w->jobs.count && a->slurm->claims > 0; i++) {
		struct sw_submitted_job *s = &a->slurm->job[sim->id[i]];

		s->limited = !sw_scheduler_within_limits(a->slurm, s);
	}
	return 0;
}

const struct sw_policy sw_policy_advisory = {"advisory", decide, release, .steady = true};
