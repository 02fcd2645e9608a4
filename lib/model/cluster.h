/* The cluster: its nodes in name order, their GPUs numbered in that order, and a pool per type. */
#ifndef SW_MODEL_CLUSTER_H
#define SW_MODEL_CLUSTER_H

#include "base/names.h"
#include "table/field.h"

enum { SW_MAX_NODE_GPUS = 4096, SW_MAX_GPUS = 1 << 24 };

enum sw_node_state { SW_UP, SW_DRAIN, SW_DOWN };

struct sw_node {
	const char *name, *rack, *zone, *type;
	int gpus;
	int state; /* enum sw_node_state */

	int first; /* the number of its GPU 0 */
	int pool;
};

/* The GPUs of one type. A gang takes all of its GPUs from one pool. */
struct sw_pool {
	const char *type; /* NULL for the nodes that name none */
	int gpus, up;
};

struct sw_cluster {
	struct sw_node *node;
	size_t nodes;
	struct sw_pool *pool;
	int pools;    /* at least one, which may be empty */
	int gpus, up; /* all GPUs, and M: those on nodes that are up */
	int *node_of; /* by GPU number */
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

/* The pool of this type, or -1. */
int sw_cluster_pool(const struct sw_cluster *cluster, const char *type);

void sw_cluster_free(struct sw_cluster *cluster);

#endif
