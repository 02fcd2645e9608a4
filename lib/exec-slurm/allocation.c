#include "exec-slurm/allocation.h"

#include <stdlib.h>

struct usher {
	const struct sw_nodes *nodes;
	int *taken; /* by bank */
};

/* Jobs whose share of each node is known go first, and those that are leaving last. */
static int
turn_of(const struct sw_slurm_job *job)
{
	if (job->gpus == 0 || job->phase == SW_SLURM_PENDING || job->phase == SW_SLURM_ENDED)
		return -1;
	if (job->phase == SW_SLURM_COMPLETING)
		return 2;
	return job->nodes == 1 || job->gpus_per_node > 0 ? 0 : 1;
}

/* Gives the job one more GPU of the node; if `used`, only one that sinfo counts as in use. */
static bool
seat_one(struct usher *u, const struct sw_slurm_job *job, const struct sw_machine *node, bool used,
    struct sw_allocation *seats)
{
	for (size_t b = node->bank; b < node->bank + node->banks; b++) {
		const struct sw_bank *bank = &u->nodes->bank[b];

		if (u->taken[b] < (used ? bank->used : bank->gpus) &&
		    (node->banks == 1 || job->type == NULL ||
			sw_name_order(job->type, bank->type) == 0)) {
			seats->seat[seats->count++] = (struct sw_allocated_gpu){b, u->taken[b]++};
			return true;
		}
	}
	return false;
}

static int
seat_job(struct usher *u, const struct sw_slurm_job *job, struct sw_allocation *seats,
    struct sw_arena *arena, struct sw_error *e)
{
	size_t *node, count;
	int status = sw_nodes_list(u->nodes, job->node_list, &node, &count, e);
	int gpus = job->gpus < SW_MAX_GPUS ? job->gpus : SW_MAX_GPUS;

	seats->seat = sw_arena_alloc(arena, (size_t)gpus * sizeof *seats->seat);
	for (int used = 1; used >= 0; used--)
		for (int before = -1; seats->count > before;) {
			before = seats->count;
			for (size_t i = 0; i < count && seats->count < gpus; i++)
				seat_one(u, job, &u->nodes->node[node[i]],
				    used && job->gpus_per_node == 0, seats);
		}
	free(node);
	return status == -1 ? sw_fail_in(e, "squeue: job %s: NodeList", job->name) : 0;
}

int
sw_allocation_assign(struct sw_allocation **seats, const struct sw_squeue *queue,
    const struct sw_nodes *nodes, struct sw_arena *arena, struct sw_error *e)
{
	struct usher u = {nodes, sw_alloc(nodes->banks, sizeof *u.taken)};
	int status = 0;

	*seats = sw_arena_alloc(arena, (queue->count + 1) * sizeof **seats);
	for (int turn = 0; turn <= 2; turn++)
		for (size_t j = 0; j < queue->count && status == 0; j++)
			if (turn_of(&queue->job[j]) == turn)
				status = seat_job(&u, &queue->job[j], &(*seats)[j], arena, e);
	free(u.taken);
	return status;
}
