#include "sim/policy.h"

#include <stdlib.h>

#include "model/fit.h"
#include "model/leases.h"
#include "solve/solve.h"

const struct sw_policy *const sw_policy_list[] = {&sw_policy_shockwave, &sw_policy_paper,
    &sw_policy_ossp, &sw_policy_themis, &sw_policy_gavel, &sw_policy_allox, &sw_policy_mst,
    &sw_policy_gandiva_fair, &sw_policy_fifo, &sw_policy_srpt, &sw_policy_tiresias, &sw_policy_qssf,
    &sw_policy_pollux, &sw_policy_slurm, NULL};

static int
by_keys(const void *pa, const void *pb)
{
	const struct sw_queue_entry *a = pa, *b = pb;

	for (size_t k = 0; k < SW_COUNT(a->key); k++)
		if (a->key[k] != b->key[k])
			return a->key[k] < b->key[k] ? -1 : 1;
	return SW_ORDER(a->job, b->job);
}

void
sw_policy_sort(struct sw_queue_entry *queue, size_t count)
{
	sw_sort(queue, count, sizeof *queue, by_keys);
}

void
sw_policy_grant(struct sw_sim *sim, struct sw_queue_entry *queue, size_t count, bool strict)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;
	struct sw_jobs *jobs = &sim->snapshot.jobs;
	int idle = cluster->up;

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		enum sw_lease_status status = sw_fit_lease_status(job, cluster);

		job->plan.request = status == SW_PINNED || status == SW_DRAINS;
		idle -= job->plan.request ? sw_sim_gpus_up(sim, job) : 0;
	}
	sw_policy_sort(queue, count);
	for (size_t k = 0; k < count; k++) {
		struct sw_job *job = &jobs->job[queue[k].job];

		if (job->status != SW_ACTIVE && !job->plan.request)
			continue;
		job->plan.rank = (int)k + 1;
		if (job->plan.request)
			continue;
		job->plan.request = job->gpus <= idle;
		idle = job->plan.request ? idle - job->gpus : strict ? 0 : idle;
	}
}

/* A command after the solver reads the whole plan. Built-in stages need only its first round. */
static int
decide_by_market(struct sw_sim *sim, struct sw_error *e)
{
	if (sim->plan.replaced >= SW_SOLVE)
		return sw_plan_solve(&sim->plan, &sim->snapshot, e);
	return sw_solve_round(
	    &sim->snapshot.jobs, &sim->snapshot.cluster, &sim->snapshot.settings, e);
}

/*
 * fifo and qssf keep running jobs first, and then qssf takes the least GPU time. srpt takes the
 * shortest job, and tiresias has two queues.
 */
static double
queue_key(const struct sw_sim *sim, const struct sw_job *job)
{
	if (sim->options.policy == &sw_policy_fifo)
		return !sw_lease_live(job->lease);
	if (sim->options.policy == &sw_policy_qssf)
		return sw_lease_live(job->lease) ? -1 : job->gpus * job->forecast.remaining_s;
	if (sim->options.policy == &sw_policy_srpt)
		return job->forecast.remaining_s;
	return job->gpus * sw_lease_served_s(job->lease, sim->snapshot.settings.now) >=
	    sim->options.threshold_s;
}

/* Serves the jobs in the order of the policy's key. fifo and qssf let no job overtake. */
static int
decide_by_key(struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;
	struct sw_queue_entry *queue = sw_alloc(jobs->count, sizeof *queue);

	(void)e;
	for (size_t i = 0; i < jobs->count; i++)
		queue[i] = (struct sw_queue_entry){{queue_key(sim, &jobs->job[i])}, i};
	sw_policy_grant(sim, queue, jobs->count,
	    sim->options.policy == &sw_policy_fifo || sim->options.policy == &sw_policy_qssf);
	free(queue);
	return 0;
}

const struct sw_policy sw_policy_shockwave = {
    "shockwave", decide_by_market, .forecasts = true, .elastic = true, .steady = true};
const struct sw_policy sw_policy_paper = {
    "paper", decide_by_market, .forecasts = true, .steady = true};
const struct sw_policy sw_policy_command = {
    "command", decide_by_market, .forecasts = true, .elastic = true};
const struct sw_policy sw_policy_fifo = {"fifo", decide_by_key, .steady = true};
const struct sw_policy sw_policy_qssf = {"qssf", decide_by_key, .forecasts = true, .steady = true};
const struct sw_policy sw_policy_srpt = {"srpt", decide_by_key, .forecasts = true, .steady = true};
const struct sw_policy sw_policy_tiresias = {"tiresias", decide_by_key, .steady = true};
