#include "slurm-sched/multifactor.h"

#include <math.h>

#include "slurm-sched/usage.h"

static int
check_sources(const struct sw_multifactor *m, struct sw_error *e)
{
	const struct sw_slurm_config *c = m->config;

	if ((c->fairshare > 0 || c->assoc > 0) && m->tree->count == 0)
		return sw_fail(e, "PriorityWeight%s needs the account tree",
		    c->fairshare > 0 ? "Fairshare" : "Assoc");
	if (c->qos > 0 && m->qos->file == NULL)
		return sw_fail(e, "PriorityWeightQOS needs the output of sacctmgr -P show qos");
	if ((c->partition_weight > 0 || c->tres.count > 0) && c->partitions == 0)
		return sw_fail(e, "the weights need the partitions: add scontrol show partition");
	if (c->size > 0 && c->all_cpus == 0)
		return sw_fail(e, "PriorityWeightJobSize needs the nodes: add scontrol show node");
	return 0;
}

int
sw_multifactor_prepare(struct sw_multifactor *m, struct sw_error *e)
{
	struct sw_share_rule rule = sw_share_rule_of(m->config);
	struct sw_assoc *assoc = m->tree->assoc;
	bool given = false;

	if (check_sources(m, e) == -1)
		return sw_fail_in(e, "%s", m->config->file);
	m->top_priority = 0;
	for (size_t i = 0; i < m->tree->count; i++) {
		if (isnan(assoc[i].priority))
			assoc[i].priority = i == 0 ? 0 : assoc[assoc[i].up].priority;
		m->top_priority = fmax(m->top_priority, assoc[i].priority);
		given |= !isnan(assoc[i].fairshare);
	}
	if (!given && m->tree->count > 0)
		sw_fairshare(m->tree, &rule);
	return 0;
}

/* value / largest, unless the NO_NORMAL flag `raw` is set. */
static double
normalised(const struct sw_slurm_config *c, unsigned raw, double value, double largest)
{
	return c->flags & raw ? value : largest > 0 ? value / largest : 0;
}

static double
age_factor(const struct sw_slurm_config *c, const struct sw_batch_job *job, double now)
{
	double age_s = job->accrued_s;

	if (c->flags & SW_ACCRUE_ALWAYS && !isnan(job->submit))
		age_s = now - job->submit;
	else if (isnan(age_s) && !job->blocked)
		age_s = now - fmax(job->submit + fmax(job->held_s, 0), job->eligible);
	age_s = fmax(age_s, 0);
	return age_s < c->max_age_s ? age_s / c->max_age_s : 1;
}

/* From 0 to 1, by nodes and CPUs as parts of the whole cluster. GPUs play no part. */
static double
size_factor(const struct sw_slurm_config *c, double nodes, double cpus, double limit_s)
{
	double factor;

	if (c->flags & SW_RELATIVE_TO_TIME) {
		factor = fmax(nodes * c->all_cpus / c->all_nodes, cpus) /
		    fmin(ceil(limit_s / 60), SW_MAX_U32) / c->all_cpus;
		factor = c->favor_small ? 1 - factor : factor;
	} else if (c->favor_small) {
		factor = (fmax(c->all_nodes - nodes, 0) / c->all_nodes +
			     (c->all_cpus - cpus) / c->all_cpus) /
		    2;
	} else {
		factor = (nodes / c->all_nodes + cpus / c->all_cpus) / 2;
	}
	return fmin(fmax(factor, 0), 1);
}

/* Each resource counts as a part of what the job's partition has. */
static double
tres_term(
    const struct sw_slurm_config *c, const struct sw_tres *requested, const struct sw_partition *p)
{
	double sum = 0;

	for (const struct sw_tres_item *w = c->tres.item; w < c->tres.item + c->tres.count; w++)
		sum += w->value *
		    normalised(c, SW_RAW_TRES, sw_tres_amount(requested, w->name),
			sw_tres_amount(&p->total, w->name));
	return sum;
}

static int
set_resource_terms(
    const struct sw_slurm_config *c, struct sw_batch_job *job, double now, struct sw_error *e)
{
	const struct sw_partition *p = sw_slurm_partition(c, job->partition);
	double nodes = fmax(job->nodes, 1);
	struct sw_tres requested;

	if (p == NULL && (c->partition_weight > 0 || c->tres.count > 0))
		return job->partition == NULL
		    ? sw_fail(e, "partition: none is given, and none is the default")
		    : sw_fail(e, "partition: '%.80s' is not in %s", job->partition, c->file);
	if (sw_tres_compose(
		job->tres, job->cpus > 0 ? job->cpus : nodes, job->gpus, &requested, e) == -1 ||
	    (sw_tres_get(&requested, "node") == 0 &&
		sw_tres_add(&requested, "node", nodes, e) == -1))
		return sw_fail_in(e, "tres");

	/* After its submission Slurm counts a CPU on each of the nodes that it would choose. */
	double cpus = fmax(sw_tres_get(&requested, "cpu"), job->submit > now ? 0 : nodes);

	if (c->size > 0)
		job->terms.size = c->size *
		    size_factor(c, sw_tres_get(&requested, "node"), cpus,
			!isnan(job->limit_s) ? job->limit_s
			    : p != NULL      ? p->max_s
					     : INFINITY);
	if (p == NULL)
		return 0;
	if (c->tres.count > 0 && p->total.count == 0)
		return sw_fail(
		    e, "partition: %s does not describe the nodes of '%.80s'", c->file, p->name);
	job->tier = p->tier;
	job->terms.partition =
	    c->partition_weight * normalised(c, SW_RAW_PARTITION, p->factor, c->top_factor);
	job->terms.tres = tres_term(c, &requested, p);
	return 0;
}

static int
set_association_terms(const struct sw_multifactor *m, struct sw_batch_job *job, struct sw_error *e)
{
	const struct sw_slurm_config *c = m->config;
	const struct sw_partition *p = sw_slurm_partition(c, job->partition);
	struct sw_qos qos;

	if (sw_qos_find(m->qos, job->qos, &qos, e) == -1)
		return -1;
	job->terms.qos = c->qos * normalised(c, SW_RAW_QOS, qos.priority, m->qos->top_priority);
	if (c->fairshare == 0 && c->assoc == 0)
		return 0;

	size_t i = sw_tree_find(m->tree, job->account, job->user, p ? p->name : job->partition);

	if (i == SW_NONE || isnan(m->tree->assoc[i].fairshare))
		return sw_fail(e, "user: %s has no fair share for '%.80s' in account '%.80s'",
		    m->tree->file, job->user ? job->user : "", job->account ? job->account : "");
	job->terms.fairshare = c->fairshare * m->tree->assoc[i].fairshare;
	job->terms.assoc =
	    c->assoc * normalised(c, SW_RAW_ASSOC, m->tree->assoc[i].priority, m->top_priority);
	return 0;
}

int
sw_multifactor_job(
    const struct sw_multifactor *m, struct sw_batch_job *job, double now, struct sw_error *e)
{
	struct sw_priority_terms *t = &job->terms;

	*t = (struct sw_priority_terms){.age = m->config->age * age_factor(m->config, job, now)};
	if (set_resource_terms(m->config, job, now, e) == -1 ||
	    set_association_terms(m, job, e) == -1)
		return -1;
	if (job->held || !isnan(job->fixed_priority)) {
		*t = (struct sw_priority_terms){0};
		job->priority = job->held ? 0 : floor(job->fixed_priority);
		return 0;
	}

	/* Add in Slurm's order, because a rounding error can change the floor of the sum. */
	double sum = t->age + t->assoc + t->fairshare + t->size + t->partition + t->qos + t->tres +
	    job->site - job->nice;

	job->priority = fmin(floor(fmax(sum, 1)), SW_MAX_U32);
	*t = (struct sw_priority_terms){rint(t->age), rint(t->assoc), rint(t->fairshare),
	    rint(t->size), rint(t->partition), rint(t->qos), rint(t->tres)};
	return 0;
}

int
sw_multifactor_queue(
    const struct sw_multifactor *m, struct sw_batch *queue, double now, struct sw_error *e)
{
	for (size_t i = 0; i < queue->count; i++)
		if (queue->job[i].nodelist == NULL &&
		    sw_multifactor_job(m, &queue->job[i], now, e) == -1)
			return sw_batch_blame(queue, &queue->job[i], e);
	sw_batch_sort(queue);
	return 0;
}
