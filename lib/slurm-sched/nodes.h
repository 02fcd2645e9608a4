/*
 * Slurm's hosts as the nodes of a cluster. A host with several types of GPU is several nodes, named
 * HOST/TYPE and so side by side.
 */
#ifndef SW_SLURM_SCHED_NODES_H
#define SW_SLURM_SCHED_NODES_H

#include "slurm-parse/config.h"

/* The configured nodes that have GPUs, if any. Free the cluster even after a failure. */
int sw_nodes_of_config(
    struct sw_cluster *cluster, const struct sw_slurm_config *config, struct sw_error *e);

/* How much of the node's name is its host's. */
int sw_nodes_host_length(const struct sw_node *node);

/* The next node of the same host, or SW_NONE. */
size_t sw_nodes_next_of_host(const struct sw_cluster *cluster, size_t n);

struct sw_host_map {
	const struct sw_slurm_config *config; /* borrowed */
	struct sw_index first;                /* from a host to the first of its nodes */
	bool *member;                         /* [partition * nodes + node] */
	size_t nodes;
	struct sw_arena arena;
};

void sw_host_map_init(struct sw_host_map *map, const struct sw_cluster *cluster,
    const struct sw_slurm_config *config);

/* By node, whether it is in the partition. NULL for no partition. */
const bool *sw_host_map_members(
    const struct sw_host_map *map, const struct sw_partition *partition);

/* Also accepts a zeroed map. */
void sw_host_map_free(struct sw_host_map *map);

#endif
