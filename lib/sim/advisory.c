#include "sim/advisory.h"

#include <stdlib.h>

#include "model/fit.h"
#include "model/leases.h"
#include "plan/plan.h"
#include "sim/slurm.h"
#include "slurm-sched/steering.h"

struct advisor {
	struct sw_controller *slurm;
	long long next_round; /* the first that has not been planned */
	int position[];       /* by id: the advice of sw_controller_schedule */
};

/* What one round changes besides the order. */
struct swaps {
	bool *flipped; /* by job: it is started, or requeued, by the planner and not by Slurm */
	int *idle;     /* by pool */
	size_t *victim;
};

static void
release(void *state)
{
	sw_controller_free(((struct advisor *)state)->slurm);
	free(state);
}

static bool
waits(const struct sw_job *job)
{
	return job->status == SW_ACTIVE && job->gpus > 0 && !sw_lease_live(job->lease);
}

/* Whether a job waits for the pool that is of a higher class, or of a lower one but ahead. */
static bool
has_competitor(const struct advisor *a, const struct sw_sim *sim, size_t preemptor, int pool)
{
	const struct sw_snapshot *w = &sim->snapshot;
	int class = w->jobs.job[preemptor].priority_class;

	for (size_t i = 0; i < w->jobs.count; i++) {
		const struct sw_job *job = &w->jobs.job[i];

		if (job->priority_class == class || !waits(job) ||
		    !sw_fit_pool(job, &w->cluster.pool[pool]))
			continue;
		if (job->priority_class > class ? !job->request
						: sw_controller_is_ahead(
						      a->slurm, sim->id[i], sim->id[preemptor]))
			return true;
	}
	return false;
}

/* Whether Slurm's priorities could keep one job from preempting for another. */
static bool
priorities_matter(const struct sw_jobs *jobs)
{
	bool preemptible = false, classes = false;

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		preemptible |= job->preemptible;
		classes |= job->priority_class != jobs->job[0].priority_class;
	}
	return preemptible && classes;
}

/*
 * Requeues jobs that the plan stops, the least urgent first and none that can be spared, so that
 * the preemptor fits. `order` has all jobs, the most urgent first. Returns false if they are too
 * few.
 */
static bool
make_room(struct swaps *s, const struct sw_snapshot *w, const struct sw_queue_entry *order,
    const struct sw_job *preemptor, int pool)
{
	int spare = s->idle[pool] - preemptor->gpus;
	size_t victims = 0;

	for (size_t k = w->jobs.count; k-- > 0 && spare < 0;) {
		const struct sw_job *job = &w->jobs.job[order[k].job];

		if (sw_lease_live(job->lease) && !job->request && job->preemptible &&
		    !s->flipped[order[k].job] && job->priority_class <= preemptor->priority_class &&
		    sw_controller_pool(&w->cluster, job) == pool) {
			s->victim[victims++] = order[k].job;
			spare += job->gpus;
		}
	}
	if (spare < 0)
		return false;
	while (victims-- > 0)
		if (w->jobs.job[s->victim[victims]].gpus <= spare)
			spare -= w->jobs.job[s->victim[victims]].gpus;
		else
			s->flipped[s->victim[victims]] = true;
	s->idle[pool] = spare;
	return true;
}

/* A job that the plan starts on idle GPUs is left to Slurm, which has it first in its queue. */
static void
preempt(const struct advisor *a, bool *flipped, const struct sw_sim *sim,
    const struct sw_queue_entry *order)
{
	const struct sw_snapshot *w = &sim->snapshot;
	struct swaps s = {flipped, sw_alloc((size_t)w->cluster.pools, sizeof *s.idle),
	    sw_alloc(w->jobs.count, sizeof *s.victim)};
	int preemptions = 0;

	for (int pool = 0; pool < w->cluster.pools; pool++)
		s.idle[pool] = w->cluster.pool[pool].up;
	for (const struct sw_job *job = w->jobs.job; job < w->jobs.job + w->jobs.count; job++)
		if (sw_lease_live(job->lease) && job->gpus > 0)
			s.idle[sw_controller_pool(&w->cluster, job)] -= sw_sim_gpus_up(sim, job);
	for (size_t k = 0; k < w->jobs.count && preemptions < SW_MAX_PREEMPTIONS; k++) {
		const struct sw_job *job = &w->jobs.job[order[k].job];
		int pool = waits(job) && job->request ? sw_controller_pool(&w->cluster, job) : -1;

		if (pool == -1)
			continue;
		if (job->gpus <= s.idle[pool]) {
			s.idle[pool] -= job->gpus;
		} else if (!has_competitor(a, sim, order[k].job, pool) &&
		    make_room(&s, w, order, job, pool)) {
			flipped[order[k].job] = true;
			preemptions++;
		}
	}
	free(s.idle);
	free(s.victim);
}

/*
 * Plans the round that began at `began`. If the simulator passed over that moment, it was because
 * no job could start then. So the order is by rank alone, and only of the jobs that had come by
 * then.
 */
static int
plan_round(struct advisor *a, struct sw_sim *sim, double began, bool *flipped, struct sw_error *e)
{
	struct sw_snapshot *w = &sim->snapshot;
	bool on_time = w->settings.now < began + 1e-3, needed = false;
	int advised = 0;

	for (size_t i = 0; i < w->jobs.count; i++) {
		a->position[sim->id[i]] = 0;
		needed |= waits(&w->jobs.job[i]) && w->jobs.job[i].submit <= began;
	}
	if (!needed)
		return 0;
	if (sw_plan_assess(NULL, w, e) == -1 ||
	    sw_solve_round(&w->jobs, &w->cluster, &w->settings, e) == -1 ||
	    (on_time && priorities_matter(&w->jobs) &&
		sw_controller_prioritize(a->slurm, sim, e) == -1))
		return -1;

	struct sw_queue_entry *order = sw_alloc(w->jobs.count, sizeof *order);

	for (size_t i = 0; i < w->jobs.count; i++)
		order[i] = (struct sw_queue_entry){
		    {!(on_time && w->jobs.job[i].request), w->jobs.job[i].rank}, i};
	sw_policy_sort(order, w->jobs.count);
	for (size_t k = 0; k < w->jobs.count && advised < SW_MAX_ADVISED_JOBS; k++)
		if (waits(&w->jobs.job[order[k].job]) && w->jobs.job[order[k].job].submit <= began)
			a->position[sim->id[order[k].job]] = ++advised;
	if (on_time)
		preempt(a, flipped, sim, order);
	free(order);
	return 0;
}

static int
decide(struct sw_sim *sim, struct sw_error *e)
{
	struct sw_snapshot *w = &sim->snapshot;

	if (sim->state == NULL)
		sim->state = sw_alloc(1, sizeof(struct advisor) + sim->ids * sizeof(int));

	struct advisor *a = sim->state;
	bool *flipped = sw_alloc(w->jobs.count, sizeof *flipped);
	int status = sw_controller_update(&a->slurm, sim, e);

	for (size_t i = 0; status == 0 && i < w->jobs.count; i++)
		w->jobs.job[i].priority_class = sw_controller_class(a->slurm, sim->id[i]);
	if (status == 0 && sim->round >= a->next_round)
		status = plan_round(
		    a, sim, sim->origin + (double)sim->round * w->settings.round_s, flipped, e);
	a->next_round = sim->round + 1;
	for (size_t i = 0; i < w->jobs.count; i++) {
		struct sw_job *job = &w->jobs.job[i];

		if (flipped[i] && sw_lease_live(job->lease))
			job->limit_s = sw_controller_requeue(a->slurm, sim, i);
		job->request = sw_lease_live(job->lease) != flipped[i];
		job->pool = flipped[i] ? job->pool : NULL;
		job->rank = 0;
	}
	free(flipped);
	return status == -1 ? -1 : sw_controller_schedule(a->slurm, sim, a->position, e);
}

const struct sw_policy sw_policy_advisory = {"advisory", decide, release, .steady = true};
