#include "sim/controller.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/fit.h"
#include "model/leases.h"
#include "model/shape.h"

void
sw_controller_free(struct sw_controller *c)
{
	if (c == NULL)
		return;
	sw_backfill_free(&c->chooser);
	sw_host_map_free(&c->hosts);
	sw_slurm_config_free(&c->config);
	sw_qos_free(&c->qos);
	sw_assoc_limits_free(&c->assoc_limits);
	sw_tree_free(&c->tree);
	sw_index_free(&c->counters);
	free(c->counter);
	free(c->claim);
	sw_arena_free(&c->arena);
	free(c);
}

static void
tune(struct sw_controller *c, const struct sw_slurm_options *o)
{
	if (o->quick) {
		c->parameters.bf_interval = fmin(c->parameters.bf_interval, 1);
		c->parameters.batch_sched_delay = 0;
	}
	if (o->short_weight > 0) {
		c->config.size = o->short_weight;
		c->config.flags |= SW_RELATIVE_TO_TIME;
		c->config.favor_small = false;
	}
}

static int
configure(struct sw_controller *c, const struct sw_sim *sim, struct sw_error *e)
{
	struct sw_slurm_config *config = &c->config;
	const struct sw_slurm_options *o = &sim->options.slurm;
	const char *path = o->config;

	if (sw_slurm_config_read(config, path, e) == -1 || sw_qos_read(&c->qos, o->qos, e) == -1 ||
	    sw_assoc_limits_read(
		&c->assoc_limits, o->assoc, sw_slurm_config_value(config, "ClusterName"), e) == -1)
		return -1;
	if (path == NULL) {
		config->fairshare = SW_ASSUMED_FAIRSHARE_WEIGHT;
		config->age = config->size = config->fairshare / 10;
	}
	if (path == NULL || sw_settings_given(&sim->snapshot.settings, "half-life"))
		config->half_life_s = sim->snapshot.settings.half_life_s;
	c->knows_cpus = config->all_cpus > 0;
	if (!c->knows_cpus) {
		config->all_nodes = fmax(1, c->size_nodes);
		config->all_cpus = fmax(1, c->size_gpus);
	}
	c->parameters = sw_sched_parameters_of(config);
	tune(c, o);
	sw_qos_classify(&c->qos, config, o->same_class);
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

/* Pools that no job can use do not count. */
static void
measure_cluster(struct sw_controller *c, const struct sw_sim *sim)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;

	for (int pool = 0; pool < cluster->pools; pool++) {
		if (!any_fits(&sim->snapshot.jobs, 0, &cluster->pool[pool]) &&
		    !any_fits(&sim->arrivals, sim->arrived, &cluster->pool[pool]))
			continue;
		c->size_gpus += cluster->pool[pool].gpus;
		for (size_t n = 0; n < cluster->nodes; n++)
			c->size_nodes += cluster->node[n].pool == pool;
	}
}

/* Whether the jobs ask nothing of their nodes but GPUs, and a number of nodes. */
static bool
are_plain(const struct sw_jobs *jobs, size_t first)
{
	for (size_t i = first; i < jobs->count; i++) {
		struct sw_job job = jobs->job[i];

		job.shape.pod_gpus = job.shape.min_nodes = job.shape.max_nodes = 0;
		if (sw_shape_matters(&job))
			return false;
	}
	return true;
}

static void *
array(struct sw_controller *c, size_t count, size_t size)
{
	return sw_arena_alloc(&c->arena, count * size);
}

/* Whether the configuration describes both the cluster's nodes and the partition's. */
static bool
is_described(const struct sw_controller *c, const struct sw_partition *partition)
{
	const struct sw_slurm_config *config = &c->config;

	if (partition->hosts.count == 0 ||
	    sw_index_find(&config->node_index, partition->hosts.name[0]) == SW_NONE)
		return false;
	for (size_t n = 0; n < config->nodes; n++)
		if (sw_index_find(&c->hosts.first, config->node[n].name) != SW_NONE)
			return true;
	return false;
}

static void
set_up_nodes(struct sw_controller *c, const struct sw_sim *sim)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;

	c->by_node = sim->options.slurm.by_node && cluster->reservations == 0 &&
	    sw_commands_stages(&sim->options.commands) == 0 && are_plain(&sim->snapshot.jobs, 0) &&
	    are_plain(&sim->arrivals, sim->arrived);
	c->pools.nodes = (size_t)cluster->pools;
	c->pools.node = array(c, c->pools.nodes, sizeof *c->pools.node);
	for (int pool = 0; pool < cluster->pools; pool++)
		c->pools.node[pool] =
		    (struct sw_node){.gpus = cluster->pool[pool].up, .pool = pool};
	c->nodes = c->by_node ? cluster : &c->pools;

	size_t nodes = c->nodes->nodes;

	c->usable = array(c, nodes, sizeof *c->usable);
	c->idle = array(c, nodes, sizeof *c->idle);
	c->all = array(c, nodes, sizeof *c->all);
	c->taken = array(c, (size_t)cluster->gpus, sizeof *c->taken);
	c->member = array(c, c->config.partitions, sizeof *c->member);
	for (size_t n = 0; n < nodes; n++)
		c->all[n] = c->nodes->node[n].state == SW_UP ? c->nodes->node[n].gpus : 0;
	sw_backfill_init(&c->chooser, c->nodes, 0, SW_RESERVE_GPUS);
	sw_host_map_init(&c->hosts, cluster, &c->config);
	for (size_t p = 0; c->by_node && p < c->config.partitions; p++) {
		const bool *member = sw_host_map_members(&c->hosts, &c->config.partition[p]);

		c->member[p] =
		    memchr(member, true, nodes) != NULL || is_described(c, &c->config.partition[p])
		    ? member
		    : NULL;
	}
}

static int
start_controller(struct sw_controller **controller, struct sw_sim *sim, struct sw_error *e)
{
	struct sw_controller *c = *controller = sw_alloc(1, sizeof *c + sim->ids * sizeof *c->job);

	c->running = array(c, sim->ids, sizeof *c->running);
	c->charged = sim->snapshot.settings.now;
	c->calculated = c->last_pass = -INFINITY;
	for (int pass = 0; pass < SW_PASSES; pass++)
		c->due[pass] = INFINITY;
	measure_cluster(c, sim);
	if (configure(c, sim, e) == -1)
		return -1;
	set_up_nodes(c, sim);
	return copy_tree(c, &sim->snapshot.ledger, e);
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

static size_t
find_counter(struct sw_controller *c, uint64_t key, double most)
{
	size_t count = c->counters.count, i = sw_index_add_key(&c->counters, key, count);

	c->counter = sw_grow(c->counter, &c->counter_room, i + 1, sizeof *c->counter);
	if (i == count)
		c->counter[i] = (struct sw_limit_counter){most};
	return i;
}

struct claimant {
	struct sw_controller *c;
	struct sw_submitted_job *job;
	const struct sw_tres *held;
	bool too_large; /* it alone is over a limit */
};

/* What the partition has of a resource. For the whole cluster, that of the largest partition. */
static double
total_of(const struct sw_controller *c, const struct sw_limit *limit)
{
	double total = 0;

	if (limit->partition == NULL && strcmp(limit->tres, "gres/gpu") == 0)
		return c->size_gpus;
	for (const struct sw_partition *p = c->config.partition;
	     p < c->config.partition + c->config.partitions; p++)
		if (limit->partition == NULL || strcmp(p->name, limit->partition) == 0)
			total = fmax(total, sw_tres_amount(&p->total, limit->tres));
	return total > 0 ? total : INFINITY;
}

static void
add_claim(void *context, const struct sw_limit *limit)
{
	struct claimant *x = context;
	struct sw_controller *c = x->c;
	const char *unit = sw_limit_unit(limit);
	double amount = limit->tres == NULL ? 1 : sw_tres_amount(x->held, limit->tres);
	double most = limit->percent && limit->tres != NULL
	    ? floor(limit->most * total_of(c, limit) / 100)
	    : limit->most;
	uint64_t key =
	    sw_key_mix(sw_name_hash(limit->scope), sw_name_hash(unit != NULL ? unit : limit->tres));

	x->too_large |= amount > most;
	*SW_PUSH(c->claim, c->claims, c->claim_room) =
	    (struct sw_limit_claim){find_counter(c, key, most), amount};
	x->job->claims++;
	if (unit != NULL && isfinite(most))
		x->job->quotas = sw_list_append(x->job->quotas, ",",
		    sw_arena_printf(&c->arena, "%s:%s=%.0f", limit->scope, unit, most), &c->arena);
}

/* Returns whether the job's limits could ever let it run. */
static bool
set_limits(struct sw_controller *c, struct sw_submitted_job *job, const struct sw_tres *held)
{
	const struct sw_batch_job *q = &job->batch;
	const char *partition = job->partition != NULL ? job->partition->name : q->partition;
	uint64_t user = sw_name_hash(q->user),
		 in = sw_name_hash(partition != NULL ? partition : "");
	const uint64_t group[SW_TEST_GROUPS] = {user, in, sw_key_mix(user, in), job->assoc};
	struct claimant claimant = {c, job, held};
	struct sw_arena arena = {0};

	for (int g = 0; g < SW_TEST_GROUPS; g++)
		job->tests[g] = isinf(c->parameters.bf_max_job[g])
		    ? SW_NONE
		    : find_counter(
			  c, sw_key_mix((uint64_t)g, group[g]), c->parameters.bf_max_job[g]);
	job->first_claim = c->claims;
	if (sw_limits_are_enforced(&c->config))
		sw_limits_find(&(struct sw_limit_search){&c->qos, &c->assoc_limits, &c->tree,
				   &arena, add_claim, &claimant},
		    &(struct sw_slurm_job){.user = q->user,
			.account = q->account,
			.partition = partition,
			.qos = q->qos},
		    job->partition != NULL ? job->partition->qos : NULL);
	sw_arena_free(&arena);
	return !claimant.too_large;
}

struct sw_backfill_request
sw_controller_request(struct sw_controller *c, const struct sw_sim *sim, size_t i)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;
	const struct sw_job *job = &sim->snapshot.jobs.job[i];
	const struct sw_submitted_job *s = &c->job[sim->id[i]];
	const bool *member =
	    s->partition != NULL ? c->member[s->partition - c->config.partition] : NULL;
	double now = sim->snapshot.settings.now;
	bool fits = false;

	for (size_t n = 0; n < c->nodes->nodes; n++) {
		const struct sw_node *node = &c->nodes->node[n];

		if (n == 0 || node->pool != node[-1].pool)
			fits = sw_fit_pool(job, &cluster->pool[node->pool]);
		c->usable[n] = fits && (member == NULL || member[n]);
	}
	return (struct sw_backfill_request){.gpus = job->gpus,
	    .per_node = s->per_node,
	    .one_type = true,
	    .earliest = now,
	    .latest = now,
	    .usable = c->usable};
}

/* Returns whether the job could start if the cluster were idle. `nodes` is 0 if it names none. */
static bool
set_shape(struct sw_controller *c, const struct sw_sim *sim, size_t i, int nodes)
{
	const struct sw_job *job = &sim->snapshot.jobs.job[i];
	struct sw_submitted_job *s = &c->job[sim->id[i]];
	struct sw_backfill_request r = sw_controller_request(c, sim, i);

	if (job->shape.pod_gpus > 1 || job->shape.max_nodes > 0 || job->shape.min_nodes > 1)
		nodes = (int)fmax(job->shape.min_nodes,
		    sw_shape_fewest_nodes(job, &(struct sw_pool){.largest = sim->largest_node}));
	r.per_node = job->gpus;
	if (c->by_node)
		sw_backfill_spread(&c->chooser, &r, nodes, s->partition);
	s->per_node = r.per_node;
	return sw_backfill_refusal(s->partition, nodes) == NULL &&
	    (!c->by_node || sw_backfill_fit(&c->chooser, &r, c->all));
}

/* Without `tres`, a job takes the same fraction of the cluster's nodes and CPUs as of its GPUs. */
static int
submit(struct sw_controller *c, struct sw_sim *sim, size_t i, struct sw_error *e)
{
	struct sw_job *job = &sim->snapshot.jobs.job[i];
	struct sw_submitted_job *submitted = &c->job[sim->id[i]];
	struct sw_batch_job *q = &submitted->batch;
	struct sw_billing billing = {.config = &c->config};
	double part = job->gpus / fmax(job->gpus, c->size_gpus);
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
	submitted->partition = sw_slurm_partition(&c->config, q->partition);
	submitted->priority_class = sw_qos_class(
	    &c->qos, q->qos, submitted->partition != NULL ? submitted->partition->tier : 0);
	submitted->calculated = NAN;

	bool allowed = set_limits(c, submitted, &held);

	if ((!set_shape(c, sim, i, (int)fmin(sw_tres_get(&held, "node"), SW_MAX_INT)) ||
		!allowed) &&
	    !sw_lease_live(job->lease)) {
		sim->truth[sim->id[i]].dropped = true;
		job->status = SW_UNFIT;
	}
	return 0;
}

/* A job that has ended since the last decision is charged up to its end. */
static void
charge(struct sw_controller *c, const struct sw_sim *sim)
{
	double now = sim->snapshot.settings.now, decay = sw_share_decay(&c->rule);

	sw_share_idle(&c->tree, &c->rule, NULL, now - c->charged);
	for (size_t k = 0; k < c->running_count; k++) {
		const struct sw_submitted_job *submitted = &c->job[c->running[k]];
		double end = sim->results.row[c->running[k]].finish;

		sw_tree_charge(&c->tree, submitted->assoc,
		    submitted->units * sw_usage_decayed_s(c->charged, end, now, decay));
	}
	c->charged = now;
}

bool
sw_controller_is_pending(const struct sw_sim *sim, const struct sw_job *job)
{
	return job->gpus > 0 && job->status == SW_ACTIVE &&
	    !sim->truth[sim->id[job - sim->snapshot.jobs.job]].dropped &&
	    sw_fit_lease_status(job, &sim->snapshot.cluster) == SW_WAITS;
}

int
sw_controller_prioritize(struct sw_controller *c, const struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;

	for (size_t i = 0; i < jobs->count; i++) {
		struct sw_submitted_job *s = &c->job[sim->id[i]];

		if (s->calculated == c->calculated || !sw_controller_is_pending(sim, &jobs->job[i]))
			continue;
		if (c->stale || isnan(c->tree.assoc[s->assoc].fairshare))
			sw_fairshare(&c->tree, &c->rule);
		c->stale = false;
		s->calculated = c->calculated;
		if (sw_multifactor_job(&c->multifactor, &s->batch, c->calculated, e) == -1)
			return fail_at_job(sim, &jobs->job[i], e);
	}
	return 0;
}

int
sw_controller_update(struct sw_controller **controller, struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;

	if (*controller == NULL && start_controller(controller, sim, e) == -1)
		return -1;

	struct sw_controller *c = *controller;
	double now = sim->snapshot.settings.now, period = c->parameters.calc_period;
	double phase_s = sim->options.slurm.calc_phase_s;

	charge(c, sim);
	for (size_t i = 0; i < jobs->count; i++)
		if (c->job[sim->id[i]].batch.name == NULL &&
		    (jobs->job[i].status == SW_ACTIVE || sw_lease_live(jobs->job[i].lease)) &&
		    submit(c, sim, i, e) == -1)
			return fail_at_job(sim, &jobs->job[i], e);
	if (now >= c->calculated + period) {
		c->calculated =
		    period > 0 ? floor((now - phase_s) / period) * period + phase_s : now;
		c->stale = period == 0;
		if (!c->stale)
			sw_fairshare(&c->tree, &c->rule);
	}
	return 0;
}
