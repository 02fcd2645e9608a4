/* Could Slurm start this job on what is free? It says no to whatever it cannot judge. */
#ifndef SW_EXEC_SLURM_NODE_FIT_H
#define SW_EXEC_SLURM_NODE_FIT_H

#include "exec-slurm/cluster_state.h"

struct sw_node_fit {
	const struct sw_nodes *nodes;
	const struct sw_squeue *queue;
	struct sw_allocation *allocation;
	int *gpus; /* the free ones, by entry of nodes->gres */
	struct sw_free_node {
		double cpus, memory_mb;
		bool closed; /* to new jobs; the caller may close more */
		int offer;   /* during a search: the GPUs that the job could have here */
		int part;    /* after it: those that the job gets */
	} * node;
	struct sw_arena arena;
};

/* Borrows the nodes and the queue. Free *fit even after a failure. */
int sw_node_fit_make(struct sw_node_fit *fit, const struct sw_nodes *nodes,
    const struct sw_squeue *queue, const struct sw_slurm_config *conf, struct sw_error *e);

/* Counts a running job's resources as free. A sign of -1 takes that back. */
void sw_node_fit_release(struct sw_node_fit *fit, const struct sw_slurm_job *job, int sign);

/* Whether a pending job fits. If it does and `take` is set, what it needs is no longer free. */
bool sw_node_fit_fits(struct sw_node_fit *fit, const struct sw_slurm_job *job, bool take);

/* The free GPUs of this entry of nodes->gres that are up, and of the job's type and partitions. */
int sw_node_fit_idle(const struct sw_node_fit *fit, size_t gres, const struct sw_slurm_job *job);

/* Whether enough GPUs are free for a pending job, but not on nodes that suit it. */
bool sw_node_fit_blocked_by_shape(struct sw_node_fit *fit, const struct sw_slurm_job *job);

void sw_node_fit_free(struct sw_node_fit *fit);

#endif
