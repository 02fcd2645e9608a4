/* Everything that a capture reads from Slurm. It changes nothing there. */
#ifndef SW_EXEC_SLURM_CLUSTER_STATE_H
#define SW_EXEC_SLURM_CLUSTER_STATE_H

#include "model/jobs.h"
#include "slurm-parse/access.h"
#include "slurm-parse/sacct.h"
#include "slurm-parse/sinfo.h"
#include "slurm-parse/sshare.h"

enum { SW_SLURM_TIMEOUT_S = 60, SW_SLURM_PAST_S = 86400 };

/* A zeroed state is empty. */
struct sw_cluster_state {
	struct sw_slurm_config conf;
	struct sw_squeue queue;
	struct sw_nodes nodes;
	struct sw_sacct_runs runs;
	struct sw_tree shares;
};

/*
 * Fills *slurm with the queue, and with the jobs that ended after `since` or that `before` has as
 * unfinished; that may be NULL. With `shares` it adds the account tree, if Slurm keeps one. It
 * fails rather than return a part. Free *slurm in either case.
 */
int sw_cluster_state_query(struct sw_cluster_state *slurm, double since,
    const struct sw_jobs *before, bool shares, double timeout_s, struct sw_error *e);

void sw_cluster_state_free(struct sw_cluster_state *slurm);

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
