/* The nodes, from sinfo. */
#ifndef SW_SLURM_PARSE_SINFO_H
#define SW_SLURM_PARSE_SINFO_H

#include "slurm-parse/squeue.h"

/* A node's GPUs of one type. The planner treats each of these as a node. */
struct sw_node_gres {
	const char *name; /* the node's, or NODE/TYPE if it has several types */
	const char *type; /* or NULL */
	const char *pool; /* the type, or TYPE@PARTITION where partitions keep its nodes apart */
	size_t node;
	int gpus, used, pool_gpus;
	int shared; /* those that shards or MPS hold, which `used` leaves out */
};

struct sw_sinfo_node {
	const char *name, *partitions, *features;
	enum sw_node_state state;
	bool reachable; /* one of its partitions is up */
	double cpus, idle_cpus, memory_mb, idle_memory_mb;
	size_t first_gres, gres_count;
};

struct sw_gpu_partition {
	const char *name;
	double tier;
	bool open; /* it starts jobs */
};

/* Only nodes with GPUs are kept. A zeroed list is empty. */
struct sw_nodes {
	struct sw_sinfo_node *node;
	struct sw_node_gres *gres;
	struct sw_gpu_partition *partition;
	size_t count, gres_count, partitions;
	struct sw_index index;
	struct sw_arena arena;
};

extern const char *const sw_nodes_fields[];

/* Replaces what *nodes has. Release it with sw_nodes_free, even after a failure. */
int sw_nodes_query(struct sw_nodes *nodes, double timeout_s, struct sw_error *e);

/* Fills an empty list from a listing of sw_nodes_fields, as sw_listing_each does. */
int sw_nodes_read(struct sw_nodes *nodes, struct sw_listing *l, int opened, struct sw_error *e);

/* The partition of this name, or NULL if it has no GPUs. */
const struct sw_gpu_partition *sw_nodes_partition(const struct sw_nodes *nodes, const char *name);

/* The highest PriorityTier among those of a job's partitions that start jobs, or -1. */
double sw_nodes_tier(const struct sw_nodes *nodes, const struct sw_slurm_job *job);

/* The highest of all those partitions. */
double sw_nodes_top_tier(const struct sw_nodes *nodes);

/* Whether these GPUs are in one of the job's partitions, and of a type that it accepts. */
bool sw_nodes_usable_by(const struct sw_nodes *nodes, size_t gres, const struct sw_slurm_job *job);

/* Whether there are enough GPUs for the job, but only in several pools together. */
bool sw_nodes_needs_several_pools(const struct sw_nodes *nodes, const struct sw_slurm_job *job);

/* The nodes with GPUs in a host list, which may be NULL, up to a NULL. Returns NULL on failure. */
const struct sw_sinfo_node *const *sw_nodes_list(
    const struct sw_nodes *nodes, const char *hosts, struct sw_arena *arena, struct sw_error *e);

void sw_nodes_free(struct sw_nodes *nodes);

#endif
