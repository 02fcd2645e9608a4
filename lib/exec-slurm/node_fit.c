#include "exec-slurm/node_fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum node_rule { ALLOWED, REQUIRED, EXCLUDED };

/* A node that could take a part of the job. */
struct node_offer {
	size_t node;
	int gpus;
	bool required;
};

struct fit_request {
	const struct sw_slurm_job *job;
	enum node_rule *rule; /* by node */
	size_t required;
	struct node_offer *offer;
};

int
sw_node_fit_make(struct sw_node_fit *fit, const struct sw_nodes *nodes,
    const struct sw_squeue *queue, const struct sw_slurm_config *conf, struct sw_error *e)
{
	bool memory = sw_slurm_config_contains(conf, "SelectTypeParameters", "MEMORY");

	*fit = (struct sw_node_fit){.nodes = nodes, .queue = queue, .memory = memory};
	fit->gpus = sw_arena_alloc(&fit->arena, nodes->gres_count * sizeof *fit->gpus);
	fit->cpus = sw_arena_alloc(&fit->arena, nodes->count * sizeof *fit->cpus);
	fit->memory_mb = sw_arena_alloc(&fit->arena, nodes->count * sizeof *fit->memory_mb);
	for (size_t g = 0; g < nodes->gres_count; g++)
		fit->gpus[g] = nodes->gres[g].gpus - nodes->gres[g].used;
	for (size_t n = 0; n < nodes->count; n++) {
		fit->cpus[n] = nodes->node[n].idle_cpus;
		fit->memory_mb[n] = nodes->node[n].idle_memory_mb;
	}
	return sw_allocation_assign(&fit->allocation, queue, nodes, &fit->arena, e);
}

void
sw_node_fit_release(struct sw_node_fit *fit, const struct sw_slurm_job *job, int sign)
{
	const struct sw_allocation *allocation = &fit->allocation[job - fit->queue->job];
	bool *seen = sw_alloc(fit->nodes->count, sizeof *seen);

	for (const struct sw_allocated_gpu *s = allocation->gpu;
	     s < allocation->gpu + allocation->count; s++) {
		size_t n = fit->nodes->gres[s->gres].node;

		fit->gpus[s->gres] += sign;
		if (!seen[n]) {
			fit->cpus[n] += sign * floor(job->cpus / job->nodes);
			fit->memory_mb[n] += sign * floor(job->memory_mb / job->nodes);
		}
		seen[n] = true;
	}
	free(seen);
}

/* Only a&b&c and a|b|c are understood. */
static bool
has_features(const struct sw_sinfo_node *node, const char *wanted, struct sw_arena *arena)
{
	if (wanted == NULL)
		return true;

	bool any = strchr(wanted, '|') != NULL;
	char *list = sw_arena_text(arena, wanted);

	if (strpbrk(wanted, any ? "&,*[(" : "*[(") != NULL)
		return false;
	for (char *p = list; (p = strpbrk(p, "&|")) != NULL;)
		*p = ',';
	return any ? sw_lists_overlap(list, node->features)
		   : sw_list_is_subset(list, node->features);
}

static bool
mark_nodes(
    const struct sw_node_fit *fit, struct fit_request *q, const char *hosts, enum node_rule rule)
{
	struct sw_error ignored;
	size_t *node, count;
	bool understood = sw_nodes_list(fit->nodes, hosts, &node, &count, &ignored) == 0;

	for (size_t i = 0; i < count; i++)
		q->rule[node[i]] = rule;
	q->required += rule == REQUIRED ? count : 0;
	free(node);
	return understood && (rule != REQUIRED || hosts == NULL || count > 0);
}

/* The GPUs that a node can give to a job that is spread over so many, all in one partition. */
static int
usable_gpus(struct sw_node_fit *fit, const struct sw_slurm_job *job, size_t n, int spread)
{
	const struct sw_sinfo_node *node = &fit->nodes->node[n];
	int gpus = 0;

	if (node->state != SW_UP || fit->cpus[n] < ceil(job->cpus / spread) ||
	    (job->exclusive && fit->cpus[n] < node->cpus) ||
	    (fit->memory && fit->memory_mb[n] < job->memory_mb / job->nodes))
		return 0;
	for (size_t g = node->first_gres; g < node->first_gres + node->gres_count; g++)
		gpus += sw_nodes_usable_by(fit->nodes, g, job) ? fit->gpus[g] : 0;
	if (gpus <= 0 || !has_features(node, job->features, &fit->arena))
		return 0;
	if (job->gpus_per_node > 0)
		return gpus >= job->gpus_per_node ? job->gpus_per_node : 0;
	return job->gpus_per_task > 0 ? gpus - gpus % job->gpus_per_task : gpus;
}

static int
by_size(const void *pa, const void *pb)
{
	const struct node_offer *a = pa, *b = pb;

	if (a->required != b->required)
		return b->required - a->required;
	return a->gpus != b->gpus ? b->gpus - a->gpus : (a->node > b->node) - (a->node < b->node);
}

/* Leaves the nodes that would do in offer[0] to offer[spread - 1]. */
static bool
fits_spread(
    struct sw_node_fit *fit, struct fit_request *q, const struct sw_slurm_job *job, int spread)
{
	size_t count = 0, required = 0;
	double gpus = 0;

	for (size_t n = 0; n < fit->nodes->count; n++) {
		q->offer[count] = (struct node_offer){
		    n, usable_gpus(fit, job, n, spread), q->rule[n] == REQUIRED};
		count += q->rule[n] != EXCLUDED && q->offer[count].gpus > 0;
	}
	if (count < (size_t)spread)
		return false;
	sw_sort(q->offer, count, sizeof *q->offer, by_size);
	for (int i = 0; i < spread; i++) {
		gpus += q->offer[i].gpus;
		required += q->offer[i].required;
	}
	return gpus >= job->gpus && required == q->required;
}

static void
take_offers(struct sw_node_fit *fit, const struct fit_request *q, int spread)
{
	int left = q->job->gpus;

	for (const struct node_offer *o = q->offer; o < q->offer + spread; o++) {
		const struct sw_sinfo_node *node = &fit->nodes->node[o->node];
		int share = o->gpus;

		fit->cpus[o->node] -= q->job->exclusive ? node->cpus : ceil(q->job->cpus / spread);
		fit->memory_mb[o->node] -= q->job->memory_mb / q->job->nodes;
		for (size_t g = node->first_gres; g < node->first_gres + node->gres_count; g++)
			for (; sw_nodes_usable_by(fit->nodes, g, q->job) && fit->gpus[g] > 0 &&
			     share > 0 && left > 0;
			     share--, left--)
				fit->gpus[g]--;
	}
}

/* Returns the number of nodes on which the job fits, or 0. */
static int
find_spread(struct sw_node_fit *fit, struct fit_request *q)
{
	struct sw_slurm_job job = *q->job;
	int most = job.max_nodes > job.nodes ? job.max_nodes : job.nodes;

	for (const char *p = q->job->partition; p != NULL && *p != '\0'; p += *p == ',') {
		int length = (int)strcspn(p, ",");

		job.partition = sw_arena_printf(&fit->arena, "%.*s", length, p);
		for (int spread = job.nodes; spread <= most && (size_t)spread <= fit->nodes->count;
		     spread++)
			if (fits_spread(fit, q, &job, spread))
				return spread;
		p += length;
	}
	return 0;
}

bool
sw_node_fit_fits(
    struct sw_node_fit *fit, const struct sw_slurm_job *job, const char *excluded, bool take)
{
	size_t nodes = fit->nodes->count;
	struct fit_request q = {.job = job,
	    .rule = sw_alloc(nodes, sizeof *q.rule),
	    .offer = sw_alloc(nodes, sizeof *q.offer)};
	int spread = 0;

	if (!job->other_needs && mark_nodes(fit, &q, job->required_nodes, REQUIRED) &&
	    mark_nodes(fit, &q, excluded, EXCLUDED))
		spread = find_spread(fit, &q);
	if (take)
		take_offers(fit, &q, spread);
	free(q.rule);
	free(q.offer);
	return spread > 0;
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

bool
sw_node_fit_can_use_gpus_of(const struct sw_node_fit *fit, const struct sw_slurm_job *pending,
    const struct sw_slurm_job *running)
{
	const struct sw_allocation *allocation = &fit->allocation[running - fit->queue->job];

	for (int i = 0; i < allocation->count; i++)
		if (sw_nodes_usable_by(fit->nodes, allocation->gpu[i].gres, pending))
			return true;
	return false;
}

void
sw_node_fit_free(struct sw_node_fit *fit)
{
	sw_arena_free(&fit->arena);
}
