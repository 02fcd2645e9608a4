#include "slurm-sched/backfill.h"

#include <math.h>
#include <stdlib.h>

#define YEAR_S (365 * 86400.0)

void
sw_backfill_init(
    struct sw_backfill *b, const struct sw_cluster *cluster, double now, enum sw_reserve reserve)
{
	*b = (struct sw_backfill){sw_alloc(cluster->nodes, sizeof *b->node),
	    sw_alloc(cluster->nodes, sizeof(struct sw_backfill_node *)), cluster->nodes, now,
	    reserve};
	for (size_t n = 0; n < b->nodes; n++)
		sw_availability_init(&b->node[n].free, now,
		    cluster->node[n].state == SW_UP ? cluster->node[n].gpus : 0);
}

double
sw_backfill_length_s(double limit_s, const struct sw_partition *partition)
{
	if (!isnan(limit_s))
		return limit_s;
	return partition != NULL && partition->max_s > 0 ? fmin(partition->max_s, YEAR_S) : YEAR_S;
}

static void
try_start(struct sw_backfill_node *node, const struct sw_backfill_request *r, double start)
{
	node->spare = sw_availability_gpus(&node->free, start, start + r->length_s);

	int wanted = r->per_node > 0 ? r->per_node : node->spare + 1;

	node->usable = r->per_node == 0 ? node->spare : node->spare >= wanted ? wanted : 0;
	node->next_start = node->spare >= wanted
	    ? INFINITY
	    : sw_availability_start(&node->free, wanted, r->length_s, start, r->latest);
}

/* The heap has the node with the earliest next_start on top. */
static void
sift_down(struct sw_backfill_node **heap, size_t count, size_t i)
{
	struct sw_backfill_node *node = heap[i];

	for (size_t child; (child = 2 * i + 1) < count; i = child) {
		child += child + 1 < count && heap[child + 1]->next_start < heap[child]->next_start;
		if (heap[child]->next_start >= node->next_start)
			break;
		heap[i] = heap[child];
	}
	heap[i] = node;
}

/* Tries this start on each node that had usable GPUs, rebuilds the heap, and returns their sum. */
static long
recount(
    struct sw_backfill_node **heap, size_t count, const struct sw_backfill_request *r, double start)
{
	long sum = 0;

	for (size_t k = 0; k < count; k++) {
		if (heap[k]->usable > 0)
			try_start(heap[k], r, start);
		sum += heap[k]->usable;
	}
	for (size_t k = count / 2; k-- > 0;)
		sift_down(heap, count, k);
	return sum;
}

/*
 * A node's usable GPUs can only become fewer before its next_start. So the sum of the values last
 * seen is an upper bound, and all nodes are recounted only when that bound is enough for the job.
 */
static double
find_start(struct sw_backfill *b, const struct sw_backfill_request *r)
{
	double start = r->earliest;
	size_t count = 0;

	for (size_t n = 0; n < b->nodes; n++) {
		b->node[n].allocated = 0;
		b->node[n].usable = r->usable == NULL || r->usable[n];
		if (b->node[n].usable > 0)
			b->heap[count++] = &b->node[n];
	}
	for (long sum; (sum = recount(b->heap, count, r, start)) < r->gpus;)
		while (sum < r->gpus || b->heap[0]->next_start == start) {
			if (count == 0 || isinf(start = b->heap[0]->next_start))
				return INFINITY;
			sum -= b->heap[0]->usable;
			try_start(b->heap[0], r, start);
			sum += b->heap[0]->usable;
			sift_down(b->heap, count, 0);
		}
	return start;
}

/* The fullest node that has the GPUs wanted; or else the one that has most. */
static struct sw_backfill_node *
best_fit(const struct sw_backfill *b, int wanted)
{
	struct sw_backfill_node *best = NULL;

	for (struct sw_backfill_node *n = b->node; n < b->node + b->nodes; n++)
		if (n->usable > 0 &&
		    (best == NULL ||
			(best->spare < wanted ? n->spare > best->spare
					      : n->spare >= wanted && n->spare < best->spare)))
			best = n;
	return best;
}

double
sw_backfill_schedule(struct sw_backfill *b, const struct sw_backfill_request *request)
{
	double start = find_start(b, request);
	bool whole_nodes = start > b->now && b->reserve == SW_RESERVE_NODES;
	struct sw_backfill_node *node;

	for (int missing = isinf(start) ? 0 : request->gpus; missing > 0 &&
	     (node = best_fit(b, request->per_node > 0 ? request->per_node : missing)) != NULL;
	     missing -= node->allocated) {
		node->allocated = node->usable < missing ? node->usable : missing;
		node->usable = 0;
		sw_availability_book(&node->free, whole_nodes ? SW_MAX_NODE_GPUS : node->allocated,
		    start, start + request->length_s);
	}
	return start;
}

void
sw_backfill_free(struct sw_backfill *b)
{
	for (size_t n = 0; n < b->nodes; n++)
		sw_availability_free(&b->node[n].free);
	free(b->node);
	free(b->heap);
}
