/*
 * Could Slurm start this job on what is free? The nodes are counted and chosen as for the planner,
 * and this adds Slurm's own rules. It says no to whatever it cannot judge.
 */
#ifndef SW_EXEC_SLURM_NODE_FIT_H
#define SW_EXEC_SLURM_NODE_FIT_H

#include "exec-slurm/cluster_state.h"
#include "model/vacancy.h"

struct sw_node_fit {
	const struct sw_nodes *nodes;
	const struct sw_squeue *queue;
	struct sw_allocation *allocation;
	struct sw_cluster cluster; /* a node for each of sinfo's */
	struct sw_vacancy vacancy;
	int *gpus; /* the free ones by type: by entry of nodes->gres */
	struct sw_arena arena;
};

/* Borrows the nodes and the queue. Free *fit even after a failure. */
int sw_node_fit_make(struct sw_node_fit *fit, const struct sw_nodes *nodes,
    const struct sw_squeue *queue, const struct sw_slurm_config *conf, struct sw_error *e);

/* Counts a running job's resources as free. A sign of -1 takes that back. */
void sw_node_fit_release(struct sw_node_fit *fit, const struct sw_slurm_job *job, int sign);

/*
 * Whether a pending job fits, on none of the nodes of the host list `excluded`, which may be NULL.
 * If it does and `take` is set, what it needs is no longer free.
 */
bool sw_node_fit_fits(
    struct sw_node_fit *fit, const struct sw_slurm_job *job, const char *excluded, bool take);

/* Whether enough GPUs are free for a pending job, but not on nodes that suit it. */
bool sw_node_fit_blocked_by_shape(struct sw_node_fit *fit, const struct sw_slurm_job *job);

void sw_node_fit_free(struct sw_node_fit *fit);

#endif
