/*
 * A place: a set of GPUs, written node:index,...; or for a job without GPUs a node, written by its
 * name. Its memory belongs to an arena.
 */
#ifndef SW_MODEL_GPUS_H
#define SW_MODEL_GPUS_H

#include "model/cluster.h"

/* A zeroed place is nowhere. */
struct sw_gpus {
	const char *text;
	const int *gpu; /* once resolved: the cluster's numbers, or -1 for a GPU that it lacks */
	int count;
};

/* One item of the text. The node's name is not terminated. */
struct sw_gpu_name {
	const char *node;
	int length, index;
};

/* Reads the item at *text and steps past it. Returns false at the end, or if it is malformed. */
bool sw_gpus_next(const char **text, struct sw_gpu_name *name);

/* Checks the text and sets count. A failure gives the cause; the caller adds file and line. */
int sw_gpus_check(struct sw_gpus *place, struct sw_error *e);

/* Sets gpu[] of a checked place, unless it is set. */
void sw_gpus_resolve(
    struct sw_gpus *place, const struct sw_cluster *cluster, struct sw_arena *arena);

/* The place of these GPUs. It sorts gpu[], and keeps a copy. */
struct sw_gpus sw_gpus_make(
    const struct sw_cluster *cluster, int *gpu, int count, struct sw_arena *arena);

/* The place that is this node, with none of its GPUs. */
struct sw_gpus sw_gpus_none(const struct sw_node *node, struct sw_arena *arena);

/* The node of a checked place that has no GPUs, or NULL if the cluster has no such node. */
const struct sw_node *sw_gpus_host(const struct sw_gpus *place, const struct sw_cluster *cluster);

/* Whether two checked places have the same GPUs, in any order. */
bool sw_gpus_same(const struct sw_gpus *a, const struct sw_gpus *b);

#endif
