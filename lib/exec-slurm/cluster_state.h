/* Everything that a capture reads from Slurm. It changes nothing there. */
#ifndef SW_EXEC_SLURM_CLUSTER_STATE_H
#define SW_EXEC_SLURM_CLUSTER_STATE_H

#include "exec-slurm/exec_config.h"
#include "model/jobs.h"
#include "slurm-parse/access.h"
#include "slurm-parse/limits.h"
#include "slurm-parse/sacct.h"
#include "slurm-parse/scontrol.h"
#include "slurm-parse/sinfo.h"
#include "slurm-parse/sshare.h"

enum { SW_SLURM_PAST_S = 86400 };

/* A zeroed state is empty. */
struct sw_cluster_state {
	struct sw_slurm_config conf;
	bool is_private; /* PrivateData hides some of this from users */
	struct sw_squeue queue;
	struct sw_nodes nodes;
	struct sw_sacct_runs runs;
	struct sw_tree shares;
	struct sw_qos_list qos;
	const struct sw_slurm_reservation *reservation; /* up to one without a name; or NULL */
	struct sw_assoc_limits limits;
	struct sw_arena arena;
};

/*
 * Fills *slurm with the queue, and with the jobs that ended after `since` or that `before` has as
 * unfinished; that may be NULL. With `fair_share` it adds the account tree, if Slurm keeps one. It
 * fails rather than return a part. Free *slurm in either case.
 */
int sw_cluster_state_query(struct sw_cluster_state *slurm, double since,
    const struct sw_jobs *before, const struct sw_exec_config *config, struct sw_error *e);

/* Fills a zeroed configuration, but for its partitions. Fails if PrivateData hides jobs from us. */
int sw_cluster_config_query(struct sw_slurm_config *conf, double timeout_s, struct sw_error *e);

/*
 * Adds what only squeue's short format has: the `other_needs` of jobs that exclude nodes, and the
 * throttles of arrays unless `runs` is NULL.
 */
int sw_cluster_waiting_query(
    struct sw_squeue *queue, struct sw_sacct_runs *runs, double timeout_s, struct sw_error *e);

/* Whether Slurm counts the memory that jobs ask for against that of their nodes. */
bool sw_cluster_counts_memory(const struct sw_slurm_config *conf);

/* The job's priority_class. The site's highest is 0. */
int sw_cluster_class(
    const struct sw_nodes *nodes, const struct sw_qos_list *qos, const struct sw_slurm_job *job);

/*
 * Whether Slurm orders two waiting jobs by their priorities: they may want the same nodes, and
 * neither a tier nor a right to preempt puts one first.
 */
bool sw_priority_decides(const struct sw_nodes *nodes, const struct sw_qos_list *qos,
    const struct sw_slurm_config *conf, const struct sw_slurm_job *a, const struct sw_slurm_job *b);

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
