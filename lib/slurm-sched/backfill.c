#include "slurm-sched/backfill.h"

#include <math.h>
#include <stdlib.h>

#define YEAR_S (365 * 86400.0)

void
sw_backfill_init(
    struct sw_backfill *b, const struct sw_cluster *cluster, double now, enum sw_reserve reserve)
{
	*b = (struct sw_backfill){sw_alloc(cluster->nodes, sizeof *b->node),
	    sw_alloc(cluster->nodes, sizeof(struct sw_backfill_node *)), cluster, now, reserve};
	for (size_t n = 0; n < b->cluster->nodes; n++)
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

const char *
sw_backfill_refusal(const struct sw_partition *partition, int nodes)
{
	if (partition == NULL)
		return NULL;
	if (!sw_slurm_partition_is_open(partition->state))
		return "its partition starts no jobs";
	if (nodes > partition->max_nodes)
		return "it needs more nodes than its partition allows";
	if (nodes > 0 && nodes < partition->min_nodes)
		return "it has fewer nodes than its partition requires";
	return NULL;
}

/* If the GPUs cannot be divided evenly, or no node holds such a part, `nodes` is only a minimum. */
void
sw_backfill_spread(const struct sw_backfill *b, struct sw_backfill_request *r, int nodes,
    const struct sw_partition *partition)
{
	double usable = 0, largest = 0;

	for (size_t n = 0; n < b->cluster->nodes; n++)
		if (r->usable == NULL || r->usable[n]) {
			usable++;
			largest = fmax(largest, b->cluster->node[n].gpus);
		}
	if (nodes > 0 && r->gpus % nodes == 0 && r->gpus <= largest * nodes)
		r->per_node = r->gpus / nodes;
	else if (partition != NULL && partition->max_nodes < fmin(usable, r->gpus))
		r->per_node = (int)ceil(r->gpus / fmax(1, partition->max_nodes));
	else
		r->per_node = 0;
}

/* How many of a node's spare GPUs the job can use. */
static int
part_of(const struct sw_backfill_request *r, int spare)
{
	return r->per_node == 0 ? spare : spare >= r->per_node ? r->per_node : 0;
}

/* A pool of -1 is any. */
static bool
may_use(const struct sw_backfill *b, const struct sw_backfill_request *r, int pool, size_t n)
{
	return (r->usable == NULL || r->usable[n]) &&
	    (pool == -1 || b->cluster->node[n].pool == pool);
}

static void
try_start(struct sw_backfill_node *node, const struct sw_backfill_request *r, double start)
{
	node->spare = sw_availability_gpus(&node->free, start, start + r->length_s);

	int wanted = r->per_node > 0 ? r->per_node : node->spare + 1;

	node->usable = part_of(r, node->spare);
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
find_start(struct sw_backfill *b, const struct sw_backfill_request *r, int pool)
{
	double start = r->earliest;
	size_t count = 0;

	for (size_t n = 0; n < b->cluster->nodes; n++) {
		b->node[n].usable = may_use(b, r, pool, n);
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

/* The same if the job must start on GPUs that are idle. */
static double
find_idle(struct sw_backfill *b, const struct sw_backfill_request *r, int pool, const int *idle)
{
	long sum = 0;

	for (size_t n = 0; n < b->cluster->nodes; n++) {
		b->node[n].spare = idle[n];
		sum += b->node[n].usable = may_use(b, r, pool, n) ? part_of(r, idle[n]) : 0;
	}
	return sum >= r->gpus ? b->now : INFINITY;
}

/* The fullest node that has the GPUs wanted; or else the one that has most. */
static struct sw_backfill_node *
best_fit(const struct sw_backfill *b, int wanted)
{
	struct sw_backfill_node *best = NULL;

	for (struct sw_backfill_node *n = b->node; n < b->node + b->cluster->nodes; n++)
		if (n->usable > 0 &&
		    (best == NULL ||
			(best->spare < wanted ? n->spare > best->spare
					      : n->spare >= wanted && n->spare < best->spare)))
			best = n;
	return best;
}

/* Finds the job's start and sets `allocated`. `idle` is NULL, or as for sw_backfill_fit. */
static double
allocate(struct sw_backfill *b, const struct sw_backfill_request *r, const int *idle)
{
	int pools = r->one_type && r->per_node != r->gpus ? b->cluster->pools : 0,
	    best = pools > 1 ? 0 : -1;
	double start = INFINITY;
	struct sw_backfill_node *node;

	for (int pool = 0; pool < pools && pools > 1; pool++) {
		double there = idle != NULL ? find_idle(b, r, pool, idle) : find_start(b, r, pool);

		best = there < start ? pool : best;
		start = fmin(start, there);
	}
	start = idle != NULL ? find_idle(b, r, best, idle) : find_start(b, r, best);
	for (size_t n = 0; n < b->cluster->nodes; n++)
		b->node[n].allocated = 0;
	for (int missing = isinf(start) ? 0 : r->gpus;
	     missing > 0 && (node = best_fit(b, r->per_node > 0 ? r->per_node : missing)) != NULL;
	     missing -= node->allocated) {
		node->allocated = node->usable < missing ? node->usable : missing;
		node->usable = 0;
	}
	return start;
}

bool
sw_backfill_fit(struct sw_backfill *b, const struct sw_backfill_request *request, const int *idle)
{
	return !isinf(allocate(b, request, idle));
}

double
sw_backfill_schedule(struct sw_backfill *b, const struct sw_backfill_request *request)
{
	double start = allocate(b, request, NULL), from = start;
	bool whole_nodes = start > b->now && b->reserve == SW_RESERVE_NODES;

	if (b->resolution_s > 0)
		from = fmax(b->now, floor(start / b->resolution_s) * b->resolution_s);
	for (struct sw_backfill_node *n = b->node; n < b->node + b->cluster->nodes; n++)
		if (n->allocated > 0)
			sw_availability_book(&n->free,
			    whole_nodes ? SW_MAX_NODE_GPUS : n->allocated, from,
			    start + request->length_s);
	return start;
}

void
sw_backfill_free(struct sw_backfill *b)
{
	for (size_t n = 0; b->node != NULL && n < b->cluster->nodes; n++)
		sw_availability_free(&b->node[n].free);
	free(b->node);
	free(b->heap);
}
