/* Who uses what of each node. Nodes are numbered by location, as in the cluster's located[]. */
#ifndef SW_PLACE_NODE_STATE_H
#define SW_PLACE_NODE_STATE_H

#include "model/shape.h"

/* The part of a job that is on one node. */
struct sw_node_allocation {
	struct sw_job *job; /* NULL once it has left */
	int part;
	bool movable;
	size_t next; /* on the same node, or SW_NONE */
};

struct sw_node_usage {
	struct sw_resources free;
	size_t allocation;             /* the first, or SW_NONE */
	const struct sw_job *reserved; /* the gang that waits for it, or NULL */
};

struct sw_node_state_table {
	const struct sw_cluster *cluster;
	struct sw_node_usage *usage;
	bool *taken;    /* by GPU */
	int *rack_gpus; /* free, on nodes that are up */
	struct sw_node_allocation *allocation;
	size_t allocations, room;

	/* The most that is free in each span of open nodes: those without GPUs, and those with. */
	struct sw_resources *tree[2];
	size_t leaves;
};

/* Starts with everything free. Borrows the cluster. */
void sw_node_state_init(struct sw_node_state_table *state, const struct sw_cluster *cluster);

/* Takes what is still free of a resolved place, and the CPUs and memory that go with it. */
void sw_node_state_take(struct sw_node_state_table *state, struct sw_job *job,
    const struct sw_gpus *place, bool movable);

/* Gives back what a job took for its `place`. */
void sw_node_state_release(struct sw_node_state_table *state, const struct sw_job *job);

void sw_node_state_reserve(struct sw_node_state_table *state, int at, const struct sw_job *gang);

/* The first open node in [from, to) with room for a job that needs no GPUs; or -1. */
int sw_node_state_first_fit(const struct sw_node_state_table *state, const struct sw_job *job,
    bool with_gpus, int from, int to);

void sw_node_state_free(struct sw_node_state_table *state);

#endif
