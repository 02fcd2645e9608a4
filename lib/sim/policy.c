#include "sim/policy.h"

#include <stdlib.h>

#include "model/fit.h"
#include "model/leases.h"
#include "solve/solve.h"

const struct sw_policy *const sw_policy_list[] = {&sw_policy_shockwave, &sw_policy_paper,
    &sw_policy_ossp, &sw_policy_themis, &sw_policy_gavel, &sw_policy_allox, &sw_policy_mst,
    &sw_policy_gandiva_fair, &sw_policy_fifo, &sw_policy_srpt, &sw_policy_tiresias,
    &sw_policy_slurm, NULL};

static int
by_keys(const void *pa, const void *pb)
{
	const struct sw_claim *a = pa, *b = pb;

	for (size_t k = 0; k < SW_COUNT(a->key); k++)
		if (a->key[k] != b->key[k])
			return a->key[k] < b->key[k] ? -1 : 1;
	return (a->job > b->job) - (a->job < b->job);
}

void
sw_policy_sort(struct sw_claim *claim, size_t count)
{
	sw_sort(claim, count, sizeof *claim, by_keys);
}

void
sw_policy_grant(struct sw_sim *sim, struct sw_claim *claim, size_t count, bool strict)
{
	const struct sw_cluster *cluster = &sim->world.cluster;
	struct sw_jobs *jobs = &sim->world.jobs;
	int vacant = cluster->up;

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		enum sw_lease_status tenure = sw_fit_lease_status(job, cluster);

		job->request = tenure == SW_PINNED || tenure == SW_DRAINS;
		for (int i = 0; job->request && i < job->lease.place.count; i++)
			vacant -= sw_fit_node(cluster, &job->lease.place, i)->state == SW_UP;
	}
	sw_policy_sort(claim, count);
	for (size_t k = 0; k < count; k++) {
		struct sw_job *job = &jobs->job[claim[k].job];

		job->rank = (int)k + 1;
		if (job->request)
			continue;
		job->request = job->gpus <= vacant;
		vacant = job->request ? vacant - job->gpus : strict ? 0 : vacant;
	}
}

static int
decide_by_market(struct sw_sim *sim, struct sw_error *e)
{
	return sw_solve_round(&sim->world.jobs, &sim->world.cluster, &sim->world.settings, e);
}

/* Serves the jobs in the order of one key. */
static int
queue_by(
    struct sw_sim *sim, double (*key)(const struct sw_sim *, const struct sw_job *), bool strict)
{
	const struct sw_jobs *jobs = &sim->world.jobs;
	struct sw_claim *claim = sw_alloc(jobs->count, sizeof *claim);

	for (size_t i = 0; i < jobs->count; i++)
		claim[i] = (struct sw_claim){{key(sim, &jobs->job[i])}, i};
	sw_policy_grant(sim, claim, jobs->count, strict);
	free(claim);
	return 0;
}

static double
waits(const struct sw_sim *sim, const struct sw_job *job)
{
	(void)sim;
	return !sw_lease_live(&job->lease);
}

static double
remaining_s(const struct sw_sim *sim, const struct sw_job *job)
{
	(void)sim;
	return job->remaining_s;
}

static double
demoted(const struct sw_sim *sim, const struct sw_job *job)
{
	return job->gpus * sw_lease_served_s(&job->lease, sim->world.settings.now) >=
	    sim->options.threshold_s;
}

static int
decide_fifo(struct sw_sim *sim, struct sw_error *e)
{
	(void)e;
	return queue_by(sim, waits, true);
}

static int
decide_srpt(struct sw_sim *sim, struct sw_error *e)
{
	(void)e;
	return queue_by(sim, remaining_s, false);
}

static int
decide_tiresias(struct sw_sim *sim, struct sw_error *e)
{
	(void)e;
	return queue_by(sim, demoted, false);
}

const struct sw_policy sw_policy_shockwave = {
    "shockwave", decide_by_market, .forecasts = true, .steady = true};
const struct sw_policy sw_policy_paper = {
    "paper", decide_by_market, .forecasts = true, .steady = true};
const struct sw_policy sw_policy_fifo = {"fifo", decide_fifo, .steady = true};
const struct sw_policy sw_policy_srpt = {"srpt", decide_srpt, .forecasts = true, .steady = true};
const struct sw_policy sw_policy_tiresias = {"tiresias", decide_tiresias, .steady = true};
