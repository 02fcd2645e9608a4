#include "exec-slurm/node_fit.h"

#include <math.h>
#include <stdlib.h>

#include "exec-slurm/constraints.h"
#include "model/shape.h"

int
sw_node_fit_make(struct sw_node_fit *fit, const struct sw_nodes *nodes,
    const struct sw_squeue *queue, const struct sw_slurm_config *conf, struct sw_error *e)
{
	bool memory = sw_cluster_counts_memory(conf);

	*fit = (struct sw_node_fit){.nodes = nodes, .queue = queue};
	fit->gpus = sw_arena_alloc(&fit->arena, nodes->gres_count * sizeof *fit->gpus);
	fit->node = sw_arena_alloc(&fit->arena, nodes->count * sizeof *fit->node);
	for (size_t g = 0; g < nodes->gres_count; g++)
		fit->gpus[g] = nodes->gres[g].gpus - nodes->gres[g].used - nodes->gres[g].shared;
	for (size_t n = 0; n < nodes->count; n++)
		fit->node[n] = (struct sw_free_node){nodes->node[n].idle_cpus,
		    memory ? nodes->node[n].idle_memory_mb : INFINITY,
		    nodes->node[n].state != SW_UP};
	return sw_allocation_assign(&fit->allocation, queue, nodes, &fit->arena, e);
}

void
sw_node_fit_release(struct sw_node_fit *fit, const struct sw_slurm_job *job, int sign)
{
	const struct sw_allocation *allocation = &fit->allocation[job - fit->queue->job];
	bool *seen = sw_alloc(fit->nodes->count, sizeof *seen);

	for (int i = 0; i < allocation->count; i++) {
		size_t g = allocation->gpu[i].gres, n = fit->nodes->gres[g].node;

		fit->gpus[g] += sign;
		if (seen[n])
			continue;
		seen[n] = true;
		fit->node[n].cpus += sign * floor(job->cpus / job->nodes);
		fit->node[n].memory_mb += sign * floor(job->memory_mb / job->nodes);
	}
	free(seen);
}

int
sw_node_fit_idle(const struct sw_node_fit *fit, size_t gres, const struct sw_slurm_job *job)
{
	return fit->nodes->node[fit->nodes->gres[gres].node].state == SW_UP &&
		sw_nodes_usable_by(fit->nodes, gres, job)
	    ? fit->gpus[gres]
	    : 0;
}

/* The CPUs that the job needs of a node, if it runs on `spread` of them. */
static double
cpus_on(const struct sw_sinfo_node *node, const struct sw_slurm_job *job, int spread)
{
	return fmax(ceil(job->cpus / spread), job->exclusive ? node->cpus : 0);
}

/* Slurm may give a job GPUs of several types, so a node offers them all together. */
static int
offer(const struct sw_node_fit *fit, size_t n, const struct sw_slurm_job *job, int spread)
{
	const struct sw_sinfo_node *node = &fit->nodes->node[n];
	const struct sw_free_node *idle = &fit->node[n];
	int gpus = 0;

	if (idle->closed || idle->cpus < cpus_on(node, job, spread) ||
	    idle->memory_mb < floor(job->memory_mb / job->nodes) ||
	    !sw_shape_has_features(
		&(struct sw_job){.shape.features = job->features}, node->features))
		return 0;
	for (size_t g = node->first_gres; g < node->first_gres + node->gres_count; g++)
		gpus += sw_node_fit_idle(fit, g, job);
	if (job->gpus_per_node > 0)
		return gpus >= job->gpus_per_node ? job->gpus_per_node : 0;
	return job->gpus_per_task > 0 ? gpus - gpus % job->gpus_per_task : gpus;
}

/*
 * Whether the job fits on just so many nodes. It takes the fullest node that can give an even share
 * of what is missing: if no node can, no choice of nodes will do.
 */
static bool
fits_spread(struct sw_node_fit *fit, const struct sw_slurm_job *job, int spread)
{
	struct sw_free_node *end = fit->node + fit->nodes->count;
	int missing = job->gpus;

	for (struct sw_free_node *n = fit->node; n < end; n++) {
		n->offer = offer(fit, (size_t)(n - fit->node), job, spread);
		n->part = 0;
	}
	for (int left = spread; left > 0; left--) {
		struct sw_free_node *best = NULL;

		for (struct sw_free_node *n = fit->node; n < end; n++)
			if (n->part == 0 && n->offer >= (double)missing / left &&
			    (best == NULL || n->offer < best->offer))
				best = n;
		if (best == NULL || missing < left)
			return false;
		missing -= best->part = (int)fmin(best->offer, missing - (left - 1));
	}
	return true;
}

static void
take_parts(struct sw_node_fit *fit, const struct sw_slurm_job *job, int spread)
{
	for (size_t n = 0; n < fit->nodes->count; n++) {
		const struct sw_sinfo_node *node = &fit->nodes->node[n];
		int part = fit->node[n].part;

		if (part == 0)
			continue;
		fit->node[n].cpus -= cpus_on(node, job, spread);
		fit->node[n].memory_mb -= floor(job->memory_mb / job->nodes);
		for (size_t g = node->first_gres; g < node->first_gres + node->gres_count; g++)
			for (; part > 0 && sw_node_fit_idle(fit, g, job) > 0; part--)
				fit->gpus[g]--;
	}
}

/* Tries each partition of the job, and each number of nodes that it allows. */
bool
sw_node_fit_fits(struct sw_node_fit *fit, const struct sw_slurm_job *job, bool take)
{
	int most = (int)fmin(fmax(job->nodes, job->max_nodes), (double)fit->nodes->count);
	const char *partitions = job->partition;
	struct sw_slurm_job one = *job;

	if (job->other_needs != NULL ||
	    (job->features != NULL &&
		(one.features = sw_constraints_features(job->features, &fit->arena)) == NULL))
		return false;
	while ((one.partition = sw_list_take(&partitions, ",", &fit->arena)) != NULL)
		for (int spread = job->nodes; spread <= most; spread++)
			if (sw_nodes_tier(fit->nodes, &one) >= 0 &&
			    fits_spread(fit, &one, spread)) {
				if (take)
					take_parts(fit, &one, spread);
				return true;
			}
	return false;
}

bool
sw_node_fit_blocked_by_shape(struct sw_node_fit *fit, const struct sw_slurm_job *job)
{
	int gpus = 0;

	for (size_t g = 0; g < fit->nodes->gres_count; g++)
		gpus += sw_node_fit_idle(fit, g, job);
	return gpus >= job->gpus && !job->other_needs && !sw_node_fit_fits(fit, job, false);
}

void
sw_node_fit_free(struct sw_node_fit *fit)
{
	sw_arena_free(&fit->arena);
}
