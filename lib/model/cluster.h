/* The cluster: its nodes in name order, their GPUs numbered in that order, and a pool per type. */
#ifndef SW_MODEL_CLUSTER_H
#define SW_MODEL_CLUSTER_H

#include "base/names.h"
#include "table/field.h"

enum { SW_MAX_NODE_GPUS = 4096, SW_MAX_GPUS = 1 << 24, SW_MAX_TYPES = 1024 };
enum { SW_GPUS_PER_NODE = 4 }; /* in a cluster of which only the number of GPUs is given */

#define SW_MIN_SPEED 1e-3
#define SW_MAX_SPEED 1e3

enum sw_node_state { SW_UP, SW_DRAIN, SW_DOWN };

/* The levels of the topology, each of which divides the nodes into domains. */
enum sw_spread { SW_ANYWHERE, SW_BY_ZONE, SW_BY_RACK, SW_BY_NODE, SW_LEVELS };

/* A node's total or free resources. CPUs and memory that it does not state are infinite. */
struct sw_resources {
	int gpus;
	double cpus, mem_gib;
	double shared_gib; /* the most memory that is free on a GPU of which jobs have parts */
};

struct sw_node {
	const char *name, *rack, *zone, *type, *features;
	int gpus;
	int state;                   /* enum sw_node_state */
	double cpus, mem_gib, speed; /* not stated unless above 0 */
	double gpu_mem_gib;          /* of each GPU; likewise */

	size_t line;

	int first; /* the number of its GPU 0 */
	int pool;
	int in[SW_LEVELS]; /* its domain at each level; the last is its place in located[] */

	const struct sw_reservation **reservation; /* those that have a part of it, by name */
	size_t reservations;
};

/* Adjacent nodes of one rack that have the same resources and features. */
struct sw_node_group {
	int zone, rack;
	struct sw_resources resources;
	const char *features;
	int nodes, up;
};

struct sw_topology_level {
	int domains;
	int *first; /* domain d is located[first[d]] to located[first[d + 1] - 1] */
};

/* The GPUs of one type. A gang takes all of its GPUs from one pool. */
struct sw_pool {
	const char *type; /* NULL for the nodes that name none */
	int gpus, up;
	int largest;                 /* the most GPUs on a node */
	double speed;                /* seconds of work in a second */
	double gpu_mem_gib;          /* the least that a node states, or 0 */
	struct sw_node_group *group; /* by location */
	size_t groups, room;
};

struct sw_cluster {
	struct sw_node *node;
	size_t nodes;
	struct sw_pool *pool;
	int pools;                /* at least one, which may be empty */
	int gpus, up;             /* all GPUs, and M: those on nodes that are up */
	int largest;              /* the most GPUs on a node */
	bool has_speeds;          /* some pool's speed is not 1 */
	int *node_of;             /* by GPU number */
	struct sw_node **located; /* by zone, rack and name */
	struct sw_topology_level level[SW_LEVELS];
	struct sw_reservation *reservation; /* see model/reservations.h */
	size_t reservations;
	struct sw_index index;
	struct sw_arena arena;
};

/* Fills *cluster; release it with sw_cluster_free, even after a failure. */
int sw_cluster_read(struct sw_cluster *cluster, const char *path, struct sw_error *e);

int sw_cluster_write(const struct sw_cluster *cluster, const char *path, struct sw_error *e);

/* Makes node1, node2, ... of `per_node` GPUs each, the last perhaps with fewer. */
void sw_cluster_uniform(struct sw_cluster *cluster, int gpus, int per_node);

/* Derives everything else from node[], which it sorts. Call it after changing a node. */
void sw_cluster_index(struct sw_cluster *cluster);

struct sw_resources sw_node_resources(const struct sw_node *node);

/* The seconds of work that all GPUs that are up do in a second; 1 if none is. */
double sw_cluster_throughput(const struct sw_cluster *cluster);

/* A pool's name in the pipe: its type. One without is NULL, or "-" if there are other pools. */
const char *sw_cluster_pool_name(const struct sw_cluster *cluster, int pool);

/* The pool of this type or name, or -1. */
int sw_cluster_pool(const struct sw_cluster *cluster, const char *type);

void sw_cluster_free(struct sw_cluster *cluster);

#endif
