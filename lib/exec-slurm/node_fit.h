/*
 * Could Slurm start this job on what is free? The planner counts only GPUs. This also counts nodes,
 * CPUs and memory, and says no to whatever it cannot judge.
 */
#ifndef SW_EXEC_SLURM_NODE_FIT_H
#define SW_EXEC_SLURM_NODE_FIT_H

#include "exec-slurm/allocation.h"
#include "slurm-parse/access.h"

struct sw_node_fit {
	const struct sw_nodes *nodes;
	const struct sw_squeue *queue;
	bool memory; /* whether Slurm hands memory out */
	struct sw_allocation *seats;
	int *gpus;                /* free, by bank */
	double *cpus, *memory_mb; /* free, by node */
	struct sw_arena arena;
};

/* Borrows the nodes and the queue. Free the room even after a failure. */
int sw_node_fit_make(struct sw_node_fit *room, const struct sw_nodes *nodes,
    const struct sw_squeue *queue, const struct sw_slurm_config *site, struct sw_error *e);

/* Counts what a running job of the queue has as free, or with a sign of -1 as taken again. */
void sw_node_fit_vacate(struct sw_node_fit *room, const struct sw_slurm_job *job, int sign);

/*
 * Whether a pending job fits, on none of the nodes of the host list `excluded`, which may be NULL.
 * If it does and `take` is set, what it needs is no longer free.
 */
bool sw_node_fit_fits(
    struct sw_node_fit *room, const struct sw_slurm_job *job, const char *excluded, bool take);

/* Whether enough GPUs are free for a pending job, and it does not fit all the same. */
bool sw_node_fit_cramps(struct sw_node_fit *room, const struct sw_slurm_job *job);

/* Whether a pending job could use some GPU of a running one. */
bool sw_node_fit_covets(const struct sw_node_fit *room, const struct sw_slurm_job *pending,
    const struct sw_slurm_job *running);

void sw_node_fit_free(struct sw_node_fit *room);

#endif
