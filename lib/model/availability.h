/* How many GPUs each node has free from now on, and where a job first fits among them. */
#ifndef SW_MODEL_AVAILABILITY_H
#define SW_MODEL_AVAILABILITY_H

#include "model/cluster.h"

struct sw_availability_request {
	int gpus;
	int per_node; /* a divisor of gpus, or 0 if they may be spread in any way */
	double length_s, earliest;
	double latest;      /* a later start is of no interest; or INFINITY */
	const bool *usable; /* by node, or NULL for all */
};

/* Some of a node's GPUs. */
struct sw_lot {
	size_t node;
	int gpus;
};

struct sw_availability {
	struct sw_lot *lot; /* where the last search found room, in the order of the nodes */
	size_t lots;

	struct sw_node_profile *diary; /* by node */
	size_t nodes, *heap;
};

/* Every GPU of a node that is up is free from `now` on. Release it with sw_availability_free. */
void sw_availability_init(struct sw_availability *c, const struct sw_cluster *cluster, double now);

/* Takes GPUs of a node from start to end, or all that are free if they are fewer. */
void sw_availability_book(
    struct sw_availability *c, size_t node, int gpus, double start, double end);

/*
 * The earliest start, or INFINITY if there is none. Sets lot[] to few nodes, and of those the
 * fullest.
 */
double sw_availability_find(
    struct sw_availability *c, const struct sw_availability_request *request);

void sw_availability_free(struct sw_availability *c);

#endif
