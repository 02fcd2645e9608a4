/* Which GPUs each job has. */
#include "exec-slurm/cluster_state.h"

struct gpu_assigner {
	const struct sw_nodes *nodes;
	int *taken; /* by entry of nodes->gres */
};

/* Jobs with a known count on each node are assigned first, and completing jobs last. */
static int
pass_of(const struct sw_slurm_job *job)
{
	if (job->gpus == 0 || job->phase == SW_SLURM_PENDING || job->phase == SW_SLURM_ENDED)
		return -1;
	if (job->phase == SW_SLURM_COMPLETING)
		return 2;
	return job->nodes == 1 || job->gpus_per_node > 0 ? 0 : 1;
}

/* Gives the job one more GPU of the node; if `used`, only one that sinfo counts as in use. */
static bool
assign_gpu(struct gpu_assigner *a, const struct sw_slurm_job *job, const struct sw_sinfo_node *node,
    bool used, struct sw_allocation *allocation)
{
	for (size_t g = node->first_gres; g < node->first_gres + node->gres_count; g++) {
		const struct sw_node_gres *gres = &a->nodes->gres[g];

		if (a->taken[g] < (used ? gres->used : gres->gpus) &&
		    (node->gres_count == 1 || job->type == NULL ||
			sw_name_order(job->type, gres->type) == 0)) {
			allocation->gpu[allocation->count++] =
			    (struct sw_allocated_gpu){g, a->taken[g]++};
			return true;
		}
	}
	return false;
}

static int
assign_job(struct gpu_assigner *a, const struct sw_slurm_job *job, struct sw_allocation *allocation,
    struct sw_arena *arena, struct sw_error *e)
{
	const struct sw_sinfo_node *const *node = sw_nodes_list(a->nodes, job->node_list, arena, e);
	int gpus = job->gpus < SW_MAX_GPUS ? job->gpus : SW_MAX_GPUS;

	if (node == NULL)
		return sw_fail_in(e, "squeue: job %s: NodeList", job->name);
	allocation->gpu = sw_arena_alloc(arena, (size_t)gpus * sizeof *allocation->gpu);
	for (int used = 1; used >= 0; used--)
		for (int before = -1; allocation->count > before;) {
			before = allocation->count;
			for (size_t i = 0; node[i] != NULL && allocation->count < gpus; i++)
				assign_gpu(
				    a, job, node[i], used && job->gpus_per_node == 0, allocation);
		}
	return 0;
}

int
sw_allocation_assign(struct sw_allocation **allocation, const struct sw_squeue *queue,
    const struct sw_nodes *nodes, struct sw_arena *arena, struct sw_error *e)
{
	struct gpu_assigner a = {nodes, sw_arena_alloc(arena, nodes->gres_count * sizeof *a.taken)};

	*allocation = sw_arena_alloc(arena, (queue->count + 1) * sizeof **allocation);
	for (int pass = 0; pass <= 2; pass++)
		for (size_t j = 0; j < queue->count; j++)
			if (pass_of(&queue->job[j]) == pass &&
			    assign_job(&a, &queue->job[j], &(*allocation)[j], arena, e) == -1)
				return -1;
	return 0;
}
