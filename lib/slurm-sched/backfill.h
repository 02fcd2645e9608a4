/*
 * Conservative backfill, for sw-backfill and the simulator. Book the running jobs, then schedule
 * the pending ones in order of priority: each gets the first gap that delays none before it.
 */
#ifndef SW_SLURM_SCHED_BACKFILL_H
#define SW_SLURM_SCHED_BACKFILL_H

#include "model/availability.h"
#include "model/cluster.h"
#include "slurm-parse/config.h"

/* What is reserved for a job that must wait. Slurm reserves whole nodes. */
enum sw_reserve { SW_RESERVE_NODES, SW_RESERVE_GPUS };

struct sw_backfill_request {
	int gpus;
	int per_node;  /* or 0 if they may be spread in any way */
	bool one_type; /* all must be of one pool */
	double length_s;
	double earliest, latest; /* bounds on its start */
	const bool *usable;      /* by node, or NULL for all */
};

struct sw_backfill_node {
	struct sw_availability free;
	int allocated; /* GPUs given to the job that was scheduled last */

	/* During a search, for the start that was tried last: */
	int spare;         /* GPUs that are free for the job's whole length */
	int usable;        /* those of them that the job can use */
	double next_start; /* the first later start at which it could use more, or INFINITY */
};

struct sw_backfill {
	struct sw_backfill_node *node, **heap;
	const struct sw_cluster *cluster; /* borrowed */
	double now;
	enum sw_reserve reserve;
	double resolution_s; /* if above 0, a later start is booked from a multiple of this */
};

/* Every GPU of a node that is up is free from `now` on. Release it with sw_backfill_free. */
void sw_backfill_init(
    struct sw_backfill *b, const struct sw_cluster *cluster, double now, enum sw_reserve reserve);

/* How long Slurm expects a job to run: its time limit, else its partition's, else a year. */
double sw_backfill_length_s(double limit_s, const struct sw_partition *partition);

/* Why the partition, which may be NULL, never starts a job of so many nodes (0: any); or NULL. */
const char *sw_backfill_refusal(const struct sw_partition *partition, int nodes);

/* Sets `per_node` of a request that is otherwise complete, for a job of so many nodes (0: any). */
void sw_backfill_spread(const struct sw_backfill *b, struct sw_backfill_request *request, int nodes,
    const struct sw_partition *partition);

/* Whether the job fits the GPUs that are `idle`, by node. It only sets `allocated`. */
bool sw_backfill_fit(
    struct sw_backfill *b, const struct sw_backfill_request *request, const int *idle);

/*
 * Books the job at its earliest start and returns that, or INFINITY if there is none. It takes few
 * nodes, and of those the fullest, and sets `allocated` of every node.
 */
double sw_backfill_schedule(struct sw_backfill *b, const struct sw_backfill_request *request);

/* Also accepts a zeroed one. */
void sw_backfill_free(struct sw_backfill *b);

#endif
