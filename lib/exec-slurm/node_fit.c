#include "exec-slurm/node_fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "exec-slurm/constraints.h"

#define MIB_PER_GIB 1024

enum node_rule { ALLOWED, REQUIRED, EXCLUDED };

/* A pending job, in one of its partitions and on a given number of nodes. */
struct fit_request {
	struct sw_node_fit *fit;
	struct sw_slurm_job job;
	struct sw_resources each; /* the CPUs and memory that it needs on each node */
	enum node_rule *rule;     /* by node of sinfo */
	size_t required;
	struct sw_node_parts chosen;
};

static int
location_of(const struct sw_node_fit *fit, size_t n)
{
	size_t own = sw_index_find(&fit->cluster.index, fit->nodes->node[n].name);

	return fit->cluster.node[own].in[SW_BY_NODE];
}

static size_t
number_at(const struct sw_node_fit *fit, int at)
{
	return sw_index_find(&fit->nodes->index, fit->cluster.located[at]->name);
}

/* Slurm may give a job GPUs of several types, so here a node is one node whatever its types. */
static void
make_cluster(struct sw_cluster *cluster, const struct sw_nodes *nodes, bool memory)
{
	cluster->nodes = nodes->count;
	cluster->node = sw_alloc(nodes->count, sizeof *cluster->node);
	for (size_t n = 0; n < nodes->count; n++) {
		const struct sw_sinfo_node *node = &nodes->node[n];

		cluster->node[n] = (struct sw_node){.name = node->name,
		    .features = node->features,
		    .state = (int)node->state,
		    .cpus = node->cpus,
		    .mem_gib = memory ? node->memory_mb / MIB_PER_GIB : 0};
	}
	for (size_t g = 0; g < nodes->gres_count; g++)
		cluster->node[nodes->gres[g].node].gpus += nodes->gres[g].gpus;
	sw_cluster_index(cluster);
}

int
sw_node_fit_make(struct sw_node_fit *fit, const struct sw_nodes *nodes,
    const struct sw_squeue *queue, const struct sw_slurm_config *conf, struct sw_error *e)
{
	*fit = (struct sw_node_fit){.nodes = nodes, .queue = queue};
	fit->gpus = sw_arena_alloc(&fit->arena, nodes->gres_count * sizeof *fit->gpus);
	make_cluster(
	    &fit->cluster, nodes, sw_slurm_config_contains(conf, "SelectTypeParameters", "MEMORY"));
	sw_vacancy_init(&fit->vacancy, &fit->cluster);
	for (size_t n = 0; n < nodes->count; n++) {
		const struct sw_sinfo_node *node = &nodes->node[n];
		struct sw_resources used = {0, node->cpus - node->idle_cpus,
		    (node->memory_mb - node->idle_memory_mb) / MIB_PER_GIB};

		for (size_t g = node->first_gres; g < node->first_gres + node->gres_count; g++) {
			fit->gpus[g] =
			    nodes->gres[g].gpus - nodes->gres[g].used - nodes->gres[g].shared;
			used.gpus += nodes->gres[g].gpus - fit->gpus[g];
		}
		sw_vacancy_use(&fit->vacancy, location_of(fit, n), used, false, 1);
	}
	return sw_allocation_assign(&fit->allocation, queue, nodes, &fit->arena, e);
}

void
sw_node_fit_release(struct sw_node_fit *fit, const struct sw_slurm_job *job, int sign)
{
	const struct sw_allocation *allocation = &fit->allocation[job - fit->queue->job];
	struct sw_resources first = {
	    1, floor(job->cpus / job->nodes), floor(job->memory_mb / job->nodes) / MIB_PER_GIB};
	bool *seen = sw_alloc(fit->nodes->count, sizeof *seen);

	for (const struct sw_allocated_gpu *s = allocation->gpu;
	     s < allocation->gpu + allocation->count; s++) {
		size_t n = fit->nodes->gres[s->gres].node;

		fit->gpus[s->gres] += sign;
		sw_vacancy_use(&fit->vacancy, location_of(fit, n),
		    seen[n] ? (struct sw_resources){.gpus = 1} : first, false, -sign);
		seen[n] = true;
	}
	free(seen);
}

static bool
mark_nodes(
    const struct sw_node_fit *fit, struct fit_request *q, const char *hosts, enum node_rule rule)
{
	struct sw_error ignored;
	size_t *node, count;
	bool understood = sw_nodes_list(fit->nodes, hosts, &node, &count, &ignored) == 0;

	for (size_t i = 0; i < count; i++) {
		understood &= rule != EXCLUDED || q->rule[node[i]] != REQUIRED;
		q->rule[node[i]] = rule;
	}
	q->required += rule == REQUIRED ? count : 0;
	free(node);
	return understood && (rule != REQUIRED || hosts == NULL || count > 0);
}

/* Slurm's own rules for a node. Sets the free GPUs that are of the job's type and partition. */
static bool
allows(const void *context, int at, int *gpus)
{
	const struct fit_request *q = context;
	const struct sw_node_fit *fit = q->fit;
	size_t n = number_at(fit, at);
	const struct sw_sinfo_node *node = &fit->nodes->node[n];
	struct sw_resources free = fit->vacancy.node[at].free;

	*gpus = 0;
	for (size_t g = node->first_gres; g < node->first_gres + node->gres_count; g++)
		*gpus += sw_nodes_usable_by(fit->nodes, g, &q->job) ? fit->gpus[g] : 0;
	if (q->job.gpus_per_node > 0 && *gpus > q->job.gpus_per_node)
		*gpus = q->job.gpus_per_node;
	return q->rule[n] != EXCLUDED &&
	    free.cpus >= fmax(q->each.cpus, q->job.exclusive * node->cpus) &&
	    free.mem_gib + SW_SHAPE_SLACK >= q->each.mem_gib;
}

static bool
allows_others(const void *context, int at, int *gpus)
{
	const struct fit_request *q = context;

	return q->rule[number_at(q->fit, at)] != REQUIRED && allows(q, at, gpus);
}

/* Whether the nodes that the job names, and others up to `spread` in all, have room for it. */
static bool
fits_spread(struct fit_request *q, struct sw_job job, int spread)
{
	struct sw_vacancy *v = &q->fit->vacancy;
	int pod = job.pod_gpus, others = spread - (int)q->required, rest = job.gpus;
	struct sw_vacancy_request request = {&job, 0, 0, (int)v->cluster->nodes, others, allows, q};
	struct sw_node_vacancy room;

	q->each = (struct sw_resources){
	    0, ceil(q->job.cpus / spread), q->job.memory_mb / q->job.nodes / MIB_PER_GIB};
	q->chosen.count = 0;
	for (size_t n = 0; q->required > 0 && n < q->fit->nodes->count; n++)
		if (q->rule[n] == REQUIRED) {
			int at = location_of(q->fit, n);
			int part = sw_vacancy_room(v, &request, at, &room)
			    ? sw_node_vacancy_offer(&room, &job)
			    : 0;

			if (part == 0)
				return false;
			sw_node_parts_add(&q->chosen, (struct sw_node_part){at, part, 0});
			rest -= part;
		}
	if (others <= 0)
		return others == 0 && rest <= 0;

	struct sw_node_parts more = {0};

	job.gpus = pod * (int)fmax(others, ceil((double)rest / pod));
	job.min_nodes = others;
	request.allows = allows_others;

	bool fits = sw_vacancy_select(v, &request, &more);

	for (size_t i = 0; i < more.count; i++)
		sw_node_parts_add(&q->chosen, more.chosen[i]);
	free(more.chosen);
	return fits;
}

/* Tries each partition of the job, and each number of nodes that it allows. */
static bool
find_nodes(struct fit_request *q)
{
	const struct sw_slurm_job *source = &q->job;
	int most = (int)fmin(fmax(source->nodes, source->max_nodes), (double)q->fit->nodes->count);
	struct sw_job job = sw_job_default;

	job.gpus = source->gpus;
	job.pod_gpus =
	    source->gpus_per_node > 0 ? source->gpus_per_node : (int)fmax(1, source->gpus_per_task);
	if (source->features != NULL)
		job.features = sw_constraints_features(source->features, &q->fit->arena);
	if (job.gpus == 0 || (source->features != NULL && job.features == NULL))
		return false;
	for (const char *p = source->partition; p != NULL && *p != '\0'; p += *p == ',') {
		int length = (int)strcspn(p, ",");

		q->job.partition = sw_arena_printf(&q->fit->arena, "%.*s", length, p);
		for (int spread = source->nodes; spread <= most; spread++)
			if (fits_spread(q, job, spread))
				return true;
		p += length;
	}
	return false;
}

static void
take_nodes(const struct fit_request *q)
{
	struct sw_node_fit *fit = q->fit;
	int left = q->job.gpus;

	for (const struct sw_node_part *c = q->chosen.chosen;
	     c < q->chosen.chosen + q->chosen.count; c++) {
		const struct sw_sinfo_node *node = &fit->nodes->node[number_at(fit, c->at)];
		struct sw_resources use = q->each;

		for (size_t g = node->first_gres; g < node->first_gres + node->gres_count; g++)
			for (; sw_nodes_usable_by(fit->nodes, g, &q->job) && fit->gpus[g] > 0 &&
			     use.gpus < c->part && left > 0;
			     use.gpus++, left--)
				fit->gpus[g]--;
		use.cpus = q->job.exclusive ? node->cpus : use.cpus;
		sw_vacancy_use(&fit->vacancy, c->at, use, false, 1);
	}
}

bool
sw_node_fit_fits(
    struct sw_node_fit *fit, const struct sw_slurm_job *job, const char *excluded, bool take)
{
	struct fit_request q = {
	    .fit = fit, .job = *job, .rule = sw_alloc(fit->nodes->count, sizeof *q.rule)};
	bool fits = job->other_needs == NULL &&
	    mark_nodes(fit, &q, job->required_nodes, REQUIRED) &&
	    mark_nodes(fit, &q, excluded, EXCLUDED) && find_nodes(&q);

	if (fits && take)
		take_nodes(&q);
	free(q.rule);
	free(q.chosen.chosen);
	return fits;
}

bool
sw_node_fit_blocked_by_shape(struct sw_node_fit *fit, const struct sw_slurm_job *job)
{
	const struct sw_nodes *nodes = fit->nodes;
	int gpus = 0;

	for (size_t g = 0; g < nodes->gres_count; g++)
		if (fit->gpus[g] > 0 && nodes->node[nodes->gres[g].node].state == SW_UP &&
		    sw_nodes_usable_by(nodes, g, job))
			gpus += fit->gpus[g];
	return gpus >= job->gpus && !job->other_needs && !sw_node_fit_fits(fit, job, NULL, false);
}

void
sw_node_fit_free(struct sw_node_fit *fit)
{
	sw_vacancy_free(&fit->vacancy);
	sw_cluster_free(&fit->cluster);
	sw_arena_free(&fit->arena);
}
