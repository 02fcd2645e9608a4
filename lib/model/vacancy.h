/*
 * What each node has free, and which nodes could take a job now. Nodes are numbered by location, as
 * in the cluster's located[].
 */
#ifndef SW_MODEL_VACANCY_H
#define SW_MODEL_VACANCY_H

#include "model/reserved.h"
#include "model/shape.h"

struct sw_node_vacancy {
	struct sw_resources free;
	int jobs, exclusive; /* those that are on it, and how many of them share no node */
};

enum { SW_VACANCY_BUCKETS = 66 }; /* nodes without GPUs, then those with 0 to 64 or more free */

struct sw_vacancy {
	const struct sw_cluster *cluster;
	double now; /* only if the cluster has reservations */
	struct sw_node_vacancy *node;
	int *pool_gpus, *rack_gpus; /* in use by nobody, on nodes that are up */

	/* The index, made at the first search: for each bucket, a tree over the nodes in it. */
	struct sw_vacancy_span *tree[SW_VACANCY_BUCKETS];
	size_t leaves;
	int buckets;
	bool *chosen; /* by node; all false between searches */
};

/* A search for one job's nodes. */
struct sw_vacancy_request {
	const struct sw_job *job;
	int pool;      /* or -1 for any that the job accepts */
	int from, to;  /* the span of nodes */
	int max_nodes; /* at least 1 */
	/* Says whether the job may use a node at all, and may lower its free GPUs for this job. */
	bool (*allows)(const void *context, int at, int *gpus);
	const void *context;
	const struct sw_planned_run
	    *run; /* or NULL: nodes that are reserved against it are passed over */
};

struct sw_node_part {
	int at, part;
	double cost; /* of clearing it; 0 if it is free */
};

/* A zeroed list is empty. Its holder frees chosen[]. */
struct sw_node_parts {
	struct sw_node_part *chosen;
	size_t count, room;
};

void sw_node_parts_add(struct sw_node_parts *parts, struct sw_node_part chosen);

/* The largest part of the job that the node has room for. */
int sw_node_vacancy_offer(const struct sw_node_vacancy *node, const struct sw_job *job);

/* Notes that a job has come to the node (+1) or left it (-1). `shared_gib` is the new value. */
void sw_node_vacancy_use(
    struct sw_node_vacancy *node, struct sw_resources use, bool exclusive, int sign);

/* Starts with everything free. Borrows the cluster. */
void sw_vacancy_init(struct sw_vacancy *v, const struct sw_cluster *cluster);

/* As sw_node_vacancy_use, and keeps the totals and the index right. */
void sw_vacancy_use(
    struct sw_vacancy *v, int at, struct sw_resources use, bool exclusive, int sign);

/* Whether the node suits the request when idle. If so, *room is what it has free for it now. */
bool sw_vacancy_room(const struct sw_vacancy *v, const struct sw_vacancy_request *request, int at,
    struct sw_node_vacancy *room);

/*
 * Selects the fewest nodes that have room for the job, and of those the ones with the fewest free
 * GPUs. A job without GPUs prefers a node without. Returns whether there are such nodes.
 */
bool sw_vacancy_select(
    struct sw_vacancy *v, const struct sw_vacancy_request *request, struct sw_node_parts *parts);

/*
 * Goes through the span's nodes with GPUs that are up, those with the most free first. Returns the
 * one that follows `at`, which is -1 at the start and is returned at the end.
 */
int sw_vacancy_next(struct sw_vacancy *v, const struct sw_vacancy_request *request, int at);

/* Also accepts a zeroed one. */
void sw_vacancy_free(struct sw_vacancy *v);

#endif
