/* Which GPUs each job has. */
#ifndef SW_EXEC_SLURM_ALLOCATION_H
#define SW_EXEC_SLURM_ALLOCATION_H

#include "slurm-parse/sinfo.h"

/* The GPUs of a job. */
struct sw_allocation {
	struct sw_allocated_gpu {
		size_t gres;
		int index;
	} * gpu;
	int count;
};

/*
 * Sets *allocation to an array in the arena, by job of the queue. squeue names a job's nodes but
 * not its GPUs, so these are numbered here. A job gets fewer than it holds if its nodes run out.
 */
int sw_allocation_assign(struct sw_allocation **allocation, const struct sw_squeue *queue,
    const struct sw_nodes *nodes, struct sw_arena *arena, struct sw_error *e);

#endif
