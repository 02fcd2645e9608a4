/*
 * Slurm: multifactor priority, conservative backfill and no preemption, by the functions of
 * sw-share, sw-prio and sw-backfill. As for every policy, the GPUs of a type are interchangeable,
 * so backfill sees each pool as one node.
 */
#include "sim/slurm.h"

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

struct submitted_job {
	struct sw_batch_job batch; /* its name is NULL until it has been submitted */
	size_t assoc;
	int priority_class;
	double requeued_s; /* the time of the runs that were requeued */
	double units;      /* of usage, for each second that it runs */
};

struct sw_controller {
	struct sw_slurm_config config;
	struct sw_qos_list qos;
	struct sw_tree tree;
	struct sw_multifactor multifactor;
	struct sw_share_rule rule;
	bool knows_cpus; /* if not, a GPU stands for a CPU */

	struct sw_cluster pools;
	bool *usable;       /* by pool */
	double nodes, gpus; /* of the pools that some job can use: what a job's size is a part of */

	double charged;  /* the time up to which usage is counted */
	size_t *running; /* the ids of the jobs that have run since */
	size_t running_count;
	struct submitted_job job[]; /* by id */
};

void
sw_controller_free(struct sw_controller *c)
{
	if (c == NULL)
		return;
	sw_slurm_config_free(&c->config);
	sw_qos_free(&c->qos);
	sw_tree_free(&c->tree);
	free(c->pools.node);
	free(c->usable);
	free(c->running);
	free(c);
}

static int
configure(struct sw_controller *c, const struct sw_sim *sim, struct sw_error *e)
{
	struct sw_slurm_config *config = &c->config;
	const char *path = sim->options.config, *qos = sim->options.qos;

	if (sw_slurm_config_read(config, path, e) == -1 || sw_qos_read(&c->qos, qos, e) == -1)
		return -1;
	if (path == NULL) {
		config->fairshare = 10000;
		config->age = config->size = 1000;
	}
	if (path == NULL || sw_settings_given(&sim->snapshot.settings, "half-life"))
		config->half_life_s = sim->snapshot.settings.half_life_s;
	c->knows_cpus = config->all_cpus > 0;
	if (!c->knows_cpus) {
		config->all_nodes = fmax(1, c->nodes);
		config->all_cpus = fmax(1, c->gpus);
	}
	sw_qos_classify(&c->qos, config, NULL);
	c->rule = sw_share_rule_of(config);
	return 0;
}

/* The ledger keeps its own usage, in other units, so this takes a copy of the tree. */
static int
copy_tree(struct sw_controller *c, const struct sw_ledger *ledger, struct sw_error *e)
{
	c->tree.file = ledger->tree.file;
	for (size_t i = 0; i < ledger->listed; i++) {
		sw_tree_add(&c->tree, &ledger->tree.assoc[i]);
		c->tree.assoc[i].fairshare = NAN;
	}
	c->multifactor = (struct sw_multifactor){&c->config, &c->qos, &c->tree};
	return sw_tree_link(&c->tree, e) == -1 ? -1 : sw_multifactor_prepare(&c->multifactor, e);
}

static bool
any_fits(const struct sw_jobs *jobs, size_t first, const struct sw_pool *pool)
{
	for (size_t i = first; i < jobs->count; i++)
		if (sw_fit_pool(&jobs->job[i], pool))
			return true;
	return false;
}

static void
measure_cluster(struct sw_controller *c, const struct sw_sim *sim)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;

	for (int pool = 0; pool < cluster->pools; pool++)
		c->usable[pool] = any_fits(&sim->snapshot.jobs, 0, &cluster->pool[pool]) ||
		    any_fits(&sim->arrivals, sim->arrived, &cluster->pool[pool]);
	for (const struct sw_node *node = cluster->node; node < cluster->node + cluster->nodes;
	     node++)
		if (c->usable[node->pool]) {
			c->nodes++;
			c->gpus += node->gpus;
		}
}

static int
start_controller(struct sw_controller **controller, struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;
	struct sw_controller *c = *controller = sw_alloc(1, sizeof *c + sim->ids * sizeof *c->job);

	c->pools.nodes = (size_t)cluster->pools;
	c->pools.node = sw_alloc(c->pools.nodes, sizeof *c->pools.node);
	for (int pool = 0; pool < cluster->pools; pool++)
		c->pools.node[pool].gpus = cluster->pool[pool].up;
	c->usable = sw_alloc(c->pools.nodes, sizeof *c->usable);
	c->running = sw_alloc(sim->ids, sizeof *c->running);
	c->charged = sim->snapshot.settings.now;
	measure_cluster(c, sim);
	return configure(c, sim, e) == -1 ? -1 : copy_tree(c, &sim->snapshot.ledger, e);
}

/* Finds the job's association. An account or a user that the tree lacks is added. */
static size_t
find_association(struct sw_tree *tree, struct sw_batch_job *job)
{
	size_t i = sw_tree_find(tree, job->account, job->user, job->partition);

	if (i == SW_NONE)
		i = sw_tree_ensure_user(tree,
		    job->account != NULL ? sw_tree_ensure_account(tree, job->account) : 0,
		    job->user, job->partition);
	job->account = tree->assoc[i].account;
	return i;
}

/* The job's cell in a column of the trace that only Slurm uses, or NULL if it is empty. */
static const char *
trace_cell(const struct sw_sim *sim, const struct sw_job *job, const char *column)
{
	const struct sw_job *traced = sw_jobs_find(&sim->trace, job->name);
	const char *cell = traced != NULL ? sw_jobs_cell(&sim->trace, traced, column) : NULL;

	return cell != NULL && cell[0] != '\0' ? cell : NULL;
}

static int
fail_at_job(const struct sw_sim *sim, const struct sw_job *job, struct sw_error *e)
{
	bool traced = sw_jobs_find(&sim->trace, job->name) != NULL;

	return sw_fail_in(
	    e, "%s:%zu", traced ? sim->trace.file : sim->snapshot.jobs.file, job->line);
}

/* Without `tres`, a job takes the same fraction of the cluster's nodes and CPUs as of its GPUs. */
static int
submit(struct sw_controller *c, const struct sw_sim *sim, size_t i, struct sw_error *e)
{
	const struct sw_job *job = &sim->snapshot.jobs.job[i];
	struct submitted_job *submitted = &c->job[sim->id[i]];
	struct sw_batch_job *q = &submitted->batch;
	struct sw_billing billing = {.config = &c->config};
	double part = job->gpus / fmax(job->gpus, c->gpus);
	const char *tres = trace_cell(sim, job, "tres");
	struct sw_tres held;
	struct sw_qos qos;

	*q = sw_batch_job_default;
	q->name = job->name;
	q->user = job->user != NULL ? job->user : "*";
	q->account = job->account;
	q->partition = trace_cell(sim, job, "partition");
	q->qos = trace_cell(sim, job, "qos");
	q->tres = c->knows_cpus ? tres : NULL;
	q->submit = sw_job_start(job);
	q->limit_s = job->limit_s;
	q->gpus = job->gpus;
	q->nodes = (int)ceil(part * c->config.all_nodes - 1e-9);
	q->cpus = (int)fmin(ceil(part * c->config.all_cpus - 1e-9), SW_MAX_INT);
	submitted->assoc = find_association(&c->tree, q);
	if (sw_tres_compose(tres, q->cpus, q->gpus, &held, e) == -1)
		return sw_fail_in(e, "tres");
	if (sw_qos_find(&c->qos, q->qos, &qos, e) == -1)
		return -1;
	submitted->units = sw_usage_units(&billing, q->partition, &held) * qos.usage_factor;

	const struct sw_partition *partition = sw_slurm_partition(&c->config, q->partition);

	submitted->priority_class =
	    sw_qos_class(&c->qos, q->qos, partition != NULL ? partition->tier : 0);
	return 0;
}

/* A job that has ended since the last decision is charged up to its end. */
static void
charge(struct sw_controller *c, const struct sw_sim *sim)
{
	double now = sim->snapshot.settings.now, decay = sw_share_decay(&c->rule);

	sw_share_idle(&c->tree, &c->rule, NULL, now - c->charged);
	for (size_t k = 0; k < c->running_count; k++) {
		const struct submitted_job *submitted = &c->job[c->running[k]];
		double end = sim->results.row[c->running[k]].finish;

		sw_tree_charge(&c->tree, submitted->assoc,
		    submitted->units * sw_usage_decayed_s(c->charged, end, now, decay));
	}
	c->charged = now;
}

/*
 * How much longer the job may run: Slurm gives each run the whole limit. One that is over its limit
 * may end at any moment.
 */
static double
length_s(const struct sw_controller *c, const struct sw_sim *sim, size_t i)
{
	const struct sw_batch_job *q = &c->job[sim->id[i]].batch;
	double limit_s =
	    sw_backfill_length_s(q->limit_s, sw_slurm_partition(&c->config, q->partition));
	const struct sw_lease *lease = sim->snapshot.jobs.job[i].lease;

	return fmax(1,
	    limit_s + c->job[sim->id[i]].requeued_s -
		sw_lease_served_s(lease, sim->snapshot.settings.now));
}

/* Whether a job might backfill past another. If not, the running jobs' ends are not needed. */
static bool
may_backfill(const struct sw_snapshot *s)
{
	double wanted = 0;
	size_t waiting = 0;

	for (const struct sw_job *job = s->jobs.job; job < s->jobs.job + s->jobs.count; job++) {
		wanted += job->gpus;
		waiting += sw_fit_lease_status(job, &s->cluster) == SW_WAITS;
	}
	return waiting > 1 && (s->cluster.pools > 1 || wanted > s->cluster.up);
}

int
sw_controller_pool(const struct sw_cluster *cluster, const struct sw_job *job)
{
	const struct sw_gpus *place = &job->lease->place;

	if (sw_fit_lease_status(job, cluster) == SW_WAITS)
		return sw_cluster_pool(cluster, job->pool);
	return sw_fit_node(cluster, place, place->count - 1)->pool;
}

/* Books the jobs that have a request, and returns the GPUs that they leave. Slurm moves no job. */
static int
book_running(const struct sw_controller *c, struct sw_sim *sim, struct sw_backfill *backfill)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;
	double now = sim->snapshot.settings.now;
	bool ends_matter = may_backfill(&sim->snapshot);
	int idle = cluster->up;

	for (size_t i = 0; i < sim->snapshot.jobs.count; i++) {
		struct sw_job *job = &sim->snapshot.jobs.job[i];
		bool runs = sw_fit_lease_status(job, cluster) != SW_WAITS;
		int gpus = !job->request ? 0 : runs ? sw_sim_gpus_up(sim, job) : job->gpus;

		job->firm = runs && job->request;
		if (gpus == 0)
			continue;
		sw_availability_book(&backfill->node[sw_controller_pool(cluster, job)].free, gpus,
		    now, now + (ends_matter ? length_s(c, sim, i) : 1));
		idle -= gpus;
	}
	return idle;
}

/* Schedules the jobs in order. It stops when none of the rest is small enough to start now. */
static void
schedule_pending(struct sw_controller *c, struct sw_sim *sim, struct sw_backfill *backfill,
    const struct sw_queue_entry *queue, size_t count, int idle)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;
	struct sw_job *jobs = sim->snapshot.jobs.job;
	double now = sim->snapshot.settings.now;

	for (size_t k = 0, reserved = 0; k < count && reserved < MAX_RESERVATIONS; k++) {
		struct sw_job *job = &jobs[queue[k].job];
		struct sw_backfill_request r = {
		    job->gpus, job->gpus, length_s(c, sim, queue[k].job), now, INFINITY, c->usable};

		while (count > k && jobs[queue[count - 1].job].gpus > idle)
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

/* Reorders each stretch of the queue that is of one class, so no job passes one of another. */
static void
follow_advice(
    const struct sw_sim *sim, struct sw_queue_entry *queue, size_t count, const int *advice)
{
	const struct sw_job *jobs = sim->snapshot.jobs.job;
	double stretch = 0;

	for (size_t k = 0; k < count; k++) {
		size_t i = queue[k].job;
		int position = advice[sim->id[i]];

		stretch += k > 0 && jobs[queue[k - 1].job].priority_class != jobs[i].priority_class;
		queue[k] = (struct sw_queue_entry){
		    {stretch, position > 0 ? (double)position : INFINITY, (double)k}, i};
	}
	sw_policy_sort(queue, count);
}

static bool
is_pending(const struct sw_sim *sim, const struct sw_job *job)
{
	return job->gpus > 0 && job->status == SW_ACTIVE &&
	    sw_fit_lease_status(job, &sim->snapshot.cluster) == SW_WAITS;
}

int
sw_controller_prioritize(struct sw_controller *c, const struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;

	for (size_t i = 0, count = 0; i < jobs->count; i++) {
		if (!is_pending(sim, &jobs->job[i]))
			continue;
		if (count++ == 0)
			sw_fairshare(&c->tree, &c->rule);
		if (sw_multifactor_job(&c->multifactor, &c->job[sim->id[i]].batch,
			sim->snapshot.settings.now, e) == -1)
			return fail_at_job(sim, &jobs->job[i], e);
	}
	return 0;
}

bool
sw_controller_is_ahead(const struct sw_controller *c, size_t id, size_t other)
{
	const struct sw_batch_job *a = &c->job[id].batch, *b = &c->job[other].batch;

	return a->tier != b->tier ? a->tier > b->tier : a->priority >= b->priority;
}

int
sw_controller_schedule(
    struct sw_controller *c, struct sw_sim *sim, const int *advice, struct sw_error *e)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;
	struct sw_queue_entry *queue = sw_alloc(jobs->count, sizeof *queue);
	struct sw_backfill backfill;
	size_t count = 0;

	sw_backfill_init(&backfill, &c->pools, sim->snapshot.settings.now, SW_RESERVE_GPUS);

	int idle = book_running(c, sim, &backfill);
	int status = idle > 0 ? sw_controller_prioritize(c, sim, e) : 0;

	for (size_t i = 0; i < jobs->count && idle > 0; i++) {
		const struct sw_batch_job *q = &c->job[sim->id[i]].batch;

		if (!jobs->job[i].request && is_pending(sim, &jobs->job[i]))
			queue[count++] = (struct sw_queue_entry){{-q->tier, -q->priority}, i};
	}
	if (status == 0) {
		sw_policy_sort(queue, count);
		if (advice != NULL)
			follow_advice(sim, queue, count, advice);
		schedule_pending(c, sim, &backfill, queue, count, idle);
	}
	c->running_count = 0;
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->job[i].request)
			c->running[c->running_count++] = sim->id[i];
	sw_backfill_free(&backfill);
	free(queue);
	return status;
}

int
sw_controller_update(struct sw_controller **controller, struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;

	if (*controller == NULL && start_controller(controller, sim, e) == -1)
		return -1;

	struct sw_controller *c = *controller;

	charge(c, sim);
	for (size_t i = 0; i < jobs->count; i++)
		if (c->job[sim->id[i]].batch.name == NULL &&
		    (jobs->job[i].status == SW_ACTIVE || sw_lease_live(jobs->job[i].lease)) &&
		    submit(c, sim, i, e) == -1)
			return fail_at_job(sim, &jobs->job[i], e);
	return 0;
}

double
sw_controller_requeue(struct sw_controller *c, const struct sw_sim *sim, size_t i)
{
	struct submitted_job *submitted = &c->job[sim->id[i]];
	double now = sim->snapshot.settings.now;

	submitted->batch.submit = now;
	submitted->requeued_s = sw_lease_served_s(sim->snapshot.jobs.job[i].lease, now);
	return submitted->requeued_s + submitted->batch.limit_s;
}

int
sw_controller_class(const struct sw_controller *c, size_t id)
{
	return c->job[id].priority_class;
}

static int
decide(struct sw_sim *sim, struct sw_error *e)
{
	struct sw_snapshot *w = &sim->snapshot;
	struct sw_controller *c = sim->state;
	int status = sw_controller_update(&c, sim, e);

	sim->state = c;
	for (struct sw_job *job = w->jobs.job; job < w->jobs.job + w->jobs.count; job++)
		job->request = sw_fit_lease_status(job, &w->cluster) != SW_WAITS;
	return status == -1 ? -1 : sw_controller_schedule(c, sim, NULL, e);
}

static void
release(void *state)
{
	sw_controller_free(state);
}

const struct sw_policy sw_policy_slurm = {
    "slurm", decide, release, .steady = true, .period_s = CALC_PERIOD_S};
