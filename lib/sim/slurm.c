/*
 * Slurm: multifactor priority, conservative backfill and no preemption, by the functions of
 * sw-share, sw-prio and sw-backfill. As for every policy, the GPUs of a type are interchangeable,
 * so backfill sees each pool as one node.
 */
#include <math.h>
#include <stdlib.h>

#include "model/fit.h"
#include "model/leases.h"
#include "sim/policy.h"
#include "slurm-sched/backfill.h"
#include "slurm-sched/multifactor.h"
#include "slurm-sched/usage.h"

#define CALC_PERIOD_S 300        /* Slurm's PriorityCalcPeriod */
enum { MAX_RESERVATIONS = 500 }; /* and its bf_max_job_test */

struct entry {
	struct sw_batch_job job; /* its name is NULL until it has been submitted */
	size_t assoc;
	double units; /* of usage, for each second that it runs */
};

struct controller {
	struct sw_slurm_config config;
	struct sw_qos_list qos;
	struct sw_tree tree;
	struct sw_multifactor multifactor;
	struct sw_share_rule rule;
	bool knows_cpus; /* if not, a GPU stands for a CPU */

	struct sw_cluster pools;
	bool *usable; /* by pool */

	double charged;  /* the time up to which usage is counted */
	size_t *running; /* the ids of the jobs that have run since */
	size_t runners;
	struct entry entry[]; /* by id */
};

static void
release(void *state)
{
	struct controller *c = state;

	sw_slurm_config_free(&c->config);
	sw_qos_free(&c->qos);
	sw_tree_free(&c->tree);
	free(c->pools.node);
	free(c->usable);
	free(c->running);
	free(c);
}

static int
configure(struct controller *c, const struct sw_sim *sim, struct sw_error *e)
{
	struct sw_slurm_config *config = &c->config;
	const char *path = sim->options.config, *qos = sim->options.qos;

	if (sw_slurm_config_read(config, path, e) == -1 || sw_qos_read(&c->qos, qos, e) == -1)
		return -1;
	if (path == NULL) {
		config->fairshare = 10000;
		config->age = config->size = 1000;
	}
	if (path == NULL || sw_settings_given(&sim->world.settings, "half-life"))
		config->half_life_s = sim->world.settings.half_life_s;
	c->knows_cpus = config->all_cpus > 0;
	if (!c->knows_cpus) {
		config->all_nodes = fmax(1, (double)sim->world.cluster.nodes);
		config->all_cpus = fmax(1, sim->world.cluster.gpus);
	}
	c->rule = sw_share_rule_of(config);
	return 0;
}

/* The ledger keeps its own usage, in other units, so this takes a copy of the tree. */
static int
plant(struct controller *c, const struct sw_ledger *ledger, struct sw_error *e)
{
	c->tree.file = ledger->tree.file;
	for (size_t i = 0; i < ledger->listed; i++) {
		sw_tree_add(&c->tree, &ledger->tree.assoc[i]);
		c->tree.assoc[i].fairshare = NAN;
	}
	c->multifactor = (struct sw_multifactor){&c->config, &c->qos, &c->tree};
	return sw_tree_link(&c->tree, e) == -1 ? -1 : sw_multifactor_prepare(&c->multifactor, e);
}

static int
boot(struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_cluster *cluster = &sim->world.cluster;
	struct controller *c = sim->state = sw_alloc(1, sizeof *c + sim->ids * sizeof *c->entry);

	c->pools.nodes = (size_t)cluster->pools;
	c->pools.node = sw_alloc(c->pools.nodes, sizeof *c->pools.node);
	for (int pool = 0; pool < cluster->pools; pool++)
		c->pools.node[pool].gpus = cluster->pool[pool].up;
	c->usable = sw_alloc(c->pools.nodes, sizeof *c->usable);
	c->running = sw_alloc(sim->ids, sizeof *c->running);
	c->charged = sim->world.settings.now;
	return configure(c, sim, e) == -1 ? -1 : plant(c, &sim->world.ledger, e);
}

/* Finds the job's association. An account or a user that the tree lacks gets one share. */
static size_t
enrol(struct sw_tree *tree, struct sw_batch_job *job)
{
	size_t i = sw_tree_find(tree, job->account, job->user, job->partition), up = 0;

	if (i == SW_NONE) {
		if (job->account != NULL &&
		    (up = sw_tree_find(tree, job->account, NULL, NULL)) == SW_NONE) {
			up = sw_tree_graft(tree, 0, job->account, NULL);
			tree->assoc[up].priority = tree->assoc[0].priority;
		}
		i = sw_tree_find(tree, tree->assoc[up].account, job->user, job->partition);
	}
	if (i == SW_NONE) {
		i = sw_tree_graft(tree, up, tree->assoc[up].account, job->user);
		tree->assoc[i].priority = tree->assoc[up].priority;
	}
	job->account = tree->assoc[i].account;
	return i;
}

/* A part of the job's request that only Slurm knows of, and only a trace has. */
static const char *
asked(const struct sw_sim *sim, const struct sw_job *job, const char *column)
{
	const struct sw_job *traced = sw_jobs_find(&sim->trace, job->name);
	const char *cell = traced != NULL ? sw_jobs_cell(&sim->trace, traced, column) : NULL;

	return cell != NULL && cell[0] != '\0' ? cell : NULL;
}

static int
blame(const struct sw_sim *sim, const struct sw_job *job, struct sw_error *e)
{
	bool traced = sw_jobs_find(&sim->trace, job->name) != NULL;

	return sw_fail_in(e, "%s:%zu", traced ? sim->trace.file : sim->world.jobs.file, job->line);
}

/* A job that names no resources takes the same part of the nodes and CPUs as of the GPUs. */
static int
submit(struct controller *c, const struct sw_sim *sim, size_t i, struct sw_error *e)
{
	const struct sw_job *job = &sim->world.jobs.job[i];
	struct entry *entry = &c->entry[sim->id[i]];
	struct sw_batch_job *q = &entry->job;
	struct sw_billing billing = {.config = &c->config};
	double part = job->gpus / fmax(job->gpus, sim->world.cluster.gpus);
	const char *tres = asked(sim, job, "tres");
	struct sw_tres held;
	struct sw_qos qos;

	*q = sw_batch_job_default;
	q->name = job->name;
	q->user = job->user != NULL ? job->user : "*";
	q->account = job->account;
	q->partition = asked(sim, job, "partition");
	q->qos = asked(sim, job, "qos");
	q->tres = c->knows_cpus ? tres : NULL;
	q->submit = sw_job_start(job);
	q->limit_s = job->limit_s;
	q->gpus = job->gpus;
	q->nodes = (int)ceil(part * c->config.all_nodes - 1e-9);
	q->cpus = (int)fmin(ceil(part * c->config.all_cpus - 1e-9), SW_MAX_INT);
	entry->assoc = enrol(&c->tree, q);
	if (sw_tres_compose(tres, q->cpus, q->gpus, &held, e) == -1)
		return sw_fail_in(e, "tres");
	if (sw_qos_find(&c->qos, q->qos, &qos, e) == -1)
		return -1;
	entry->units = sw_usage_units(&billing, q->partition, &held) * qos.usage_factor;
	return 0;
}

/* A job that has ended since the last decision is charged up to its end. */
static void
charge(struct controller *c, const struct sw_sim *sim)
{
	double now = sim->world.settings.now, decay = sw_share_decay(&c->rule);

	sw_share_idle(&c->tree, &c->rule, NULL, now - c->charged);
	for (size_t k = 0; k < c->runners; k++) {
		const struct entry *entry = &c->entry[c->running[k]];
		double end = sim->results.row[c->running[k]].finish;

		sw_tree_charge(&c->tree, entry->assoc,
		    entry->units * sw_usage_decayed_s(c->charged, end, now, decay));
	}
	c->charged = now;
}

/* How much longer the job may run. One that is over its limit may end at any moment. */
static double
length_s(const struct controller *c, const struct sw_sim *sim, size_t i)
{
	const struct sw_batch_job *q = &c->entry[sim->id[i]].job;
	double limit_s =
	    sw_backfill_length_s(q->limit_s, sw_slurm_partition(&c->config, q->partition));

	return fmax(
	    1, limit_s - sw_lease_served_s(&sim->world.jobs.job[i].lease, sim->world.settings.now));
}

static bool
runs(const struct sw_sim *sim, const struct sw_job *job)
{
	return sw_fit_lease_status(job, &sim->world.cluster) != SW_WAITS;
}

/* Whether a job might start now ahead of one that cannot. If not, no job's end matters. */
static bool
contested(const struct sw_sim *sim)
{
	const struct sw_jobs *jobs = &sim->world.jobs;
	double wanted = 0;
	size_t waiting = 0;

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		wanted += job->gpus;
		waiting += !runs(sim, job);
	}
	return waiting > 1 && (sim->world.cluster.pools > 1 || wanted > sim->world.cluster.up);
}

/* Books the running jobs, and returns the GPUs that they leave. */
static int
book_running(const struct controller *c, struct sw_sim *sim, struct sw_backfill *backfill)
{
	const struct sw_cluster *cluster = &sim->world.cluster;
	double now = sim->world.settings.now;
	bool ends_matter = contested(sim);
	int idle = cluster->up;

	for (size_t i = 0; i < sim->world.jobs.count; i++) {
		struct sw_job *job = &sim->world.jobs.job[i];
		int gpus = 0, pool = 0;

		job->request = runs(sim, job);
		for (int k = 0; job->request && k < job->lease.place.count; k++) {
			const struct sw_node *node = sw_fit_node(cluster, &job->lease.place, k);

			gpus += node->state == SW_UP;
			pool = node->pool;
		}
		if (gpus > 0)
			sw_availability_book(&backfill->node[pool].free, gpus, now,
			    now + (ends_matter ? length_s(c, sim, i) : 1));
		idle -= gpus;
	}
	return idle;
}

/* Gives each job in turn the first gap that delays none before it, while any could start now. */
static void
schedule_pending(struct controller *c, struct sw_sim *sim, struct sw_backfill *backfill,
    const struct sw_claim *claim, size_t count, int idle)
{
	const struct sw_cluster *cluster = &sim->world.cluster;
	struct sw_job *jobs = sim->world.jobs.job;
	double now = sim->world.settings.now;

	for (size_t k = 0, reserved = 0; k < count && reserved < MAX_RESERVATIONS; k++) {
		struct sw_job *job = &jobs[claim[k].job];
		struct sw_backfill_request r = {
		    job->gpus, job->gpus, length_s(c, sim, claim[k].job), now, INFINITY, c->usable};

		while (count > k && jobs[claim[count - 1].job].gpus > idle)
			count--;
		for (int pool = 0; pool < cluster->pools; pool++)
			c->usable[pool] = sw_fit_pool(job, &cluster->pool[pool]);

		double start = sw_backfill_schedule(backfill, &r);

		if (isinf(start))
			continue;
		job->rank = (int)k + 1;
		job->request = start == now;
		for (int pool = 0; job->request && pool < cluster->pools; pool++)
			if (backfill->node[pool].allocated > 0)
				job->pool = cluster->pool[pool].type;
		idle -= job->request ? job->gpus : 0;
		reserved += !job->request;
	}
}

static int
schedule(struct controller *c, struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_jobs *jobs = &sim->world.jobs;
	struct sw_claim *claim = sw_alloc(jobs->count, sizeof *claim);
	struct sw_backfill backfill;
	size_t count = 0;
	int status = 0;

	sw_backfill_init(&backfill, &c->pools, sim->world.settings.now, SW_RESERVE_GPUS);

	int idle = book_running(c, sim, &backfill);

	for (size_t i = 0; i < jobs->count && idle > 0 && status == 0; i++) {
		struct sw_batch_job *q = &c->entry[sim->id[i]].job;

		if (jobs->job[i].request || jobs->job[i].gpus == 0)
			continue;
		if (count == 0)
			sw_fairshare(&c->tree, &c->rule);
		if (sw_multifactor_job(&c->multifactor, q, sim->world.settings.now, e) == -1)
			status = blame(sim, &jobs->job[i], e);
		claim[count++] = (struct sw_claim){{-q->tier, -q->priority}, i};
	}
	if (status == 0) {
		sw_policy_sort(claim, count);
		schedule_pending(c, sim, &backfill, claim, count, idle);
	}
	sw_backfill_free(&backfill);
	free(claim);
	return status;
}

static int
decide(struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_jobs *jobs = &sim->world.jobs;

	if (sim->state == NULL && boot(sim, e) == -1)
		return -1;

	struct controller *c = sim->state;

	charge(c, sim);
	for (size_t i = 0; i < jobs->count; i++)
		if (c->entry[sim->id[i]].job.name == NULL && submit(c, sim, i, e) == -1)
			return blame(sim, &jobs->job[i], e);
	if (schedule(c, sim, e) == -1)
		return -1;
	c->runners = 0;
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->job[i].request)
			c->running[c->runners++] = sim->id[i];
	return 0;
}

const struct sw_policy sw_policy_slurm = {
    "slurm", decide, release, .steady = true, .period_s = CALC_PERIOD_S};
