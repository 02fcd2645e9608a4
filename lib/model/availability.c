#include "model/availability.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* So many GPUs are free from this time until the next step's. */
struct step {
	double time;
	int free;
};

struct sw_node_profile {
	struct step *step; /* neighbours differ, and one more at INFINITY ends them */
	size_t steps, room;

	/* During a search: */
	size_t at;     /* the step in which the start that was last tried lies */
	int spare;     /* GPUs free for the job's whole length from that start */
	int offer;     /* those of them that the job can use */
	double better; /* the first later start at which it could use more, or INFINITY */
};

void
sw_availability_init(struct sw_availability *c, const struct sw_cluster *cluster, double now)
{
	*c = (struct sw_availability){.nodes = cluster->nodes,
	    .lot = sw_alloc(cluster->nodes, sizeof *c->lot),
	    .diary = sw_alloc(cluster->nodes, sizeof *c->diary),
	    .heap = sw_alloc(cluster->nodes, sizeof *c->heap)};
	for (size_t n = 0; n < c->nodes; n++) {
		const struct sw_node *node = &cluster->node[n];
		struct sw_node_profile *d = &c->diary[n];

		d->step = sw_grow(NULL, &d->room, 2, sizeof *d->step);
		d->step[0] = (struct step){now, node->state == SW_UP ? node->gpus : 0};
		d->step[1] = (struct step){INFINITY, 0};
		d->steps = 1;
	}
}

/* The step that begins at this time, which is made if need be. */
static size_t
split(struct sw_node_profile *d, double time)
{
	size_t i = d->steps;

	while (i > 0 && d->step[i - 1].time >= time)
		i--;
	if (i == 0 || d->step[i].time == time)
		return i;
	d->step = sw_grow(d->step, &d->room, d->steps + 2, sizeof *d->step);
	memmove(&d->step[i + 1], &d->step[i], (++d->steps - i) * sizeof *d->step);
	d->step[i] = (struct step){time, d->step[i - 1].free};
	return i;
}

void
sw_availability_book(struct sw_availability *c, size_t node, int gpus, double start, double end)
{
	struct sw_node_profile *d = &c->diary[node];
	size_t first = split(d, start), last = split(d, end), kept = first;

	for (size_t i = first; i < last; i++)
		d->step[i].free = d->step[i].free > gpus ? d->step[i].free - gpus : 0;
	for (size_t i = first; i < d->steps; i++)
		if (kept == 0 || d->step[i].free != d->step[kept - 1].free)
			d->step[kept++] = d->step[i];
	d->step[kept] = d->step[d->steps];
	d->steps = kept;
}

/* The first step after `at` from which so many GPUs are free for long enough. */
static double
next_opening(const struct sw_node_profile *d, int gpus, const struct sw_availability_request *r)
{
	const struct step *s = &d->step[d->at + 1], *end = &d->step[d->steps];

	for (; s < end && s->time <= r->latest; s++) {
		double start = s->time;

		for (; s->free >= gpus; s++)
			if (s[1].time >= start + r->length_s)
				return start;
	}
	return INFINITY;
}

/* Sets what a node offers at this start, which is not before the last that was tried. */
static void
try_start(struct sw_node_profile *d, const struct sw_availability_request *r, double start)
{
	while (d->step[d->at + 1].time <= start)
		d->at++;
	d->spare = d->step[d->at].free;
	for (size_t i = d->at + 1; d->spare > 0 && d->step[i].time < start + r->length_s; i++)
		if (d->step[i].free < d->spare)
			d->spare = d->step[i].free;
	if (r->per_node == 0) {
		d->offer = d->spare;
		d->better = next_opening(d, d->spare + 1, r);
	} else {
		d->offer = d->spare >= r->per_node ? r->per_node : 0;
		d->better = d->offer > 0 ? INFINITY : next_opening(d, r->per_node, r);
	}
}

static void
sift(struct sw_availability *c, size_t count, size_t i)
{
	size_t node = c->heap[i];

	for (size_t child; (child = 2 * i + 1) < count; i = child) {
		if (child + 1 < count &&
		    c->diary[c->heap[child + 1]].better < c->diary[c->heap[child]].better)
			child++;
		if (c->diary[c->heap[child]].better >= c->diary[node].better)
			break;
		c->heap[i] = c->heap[child];
	}
	c->heap[i] = node;
}

/* Brings the offers up to this start, orders the heap by `better`, and returns their sum. */
static long
confirm(
    struct sw_availability *c, size_t count, const struct sw_availability_request *r, double start)
{
	long sum = 0;

	for (size_t k = 0; k < count; k++) {
		struct sw_node_profile *d = &c->diary[c->heap[k]];

		if (d->offer > 0)
			try_start(d, r, start);
		sum += d->offer;
	}
	for (size_t k = count / 2; k-- > 0;)
		sift(c, count, k);
	return sum;
}

/* The fullest node that can give all that is missing; or else the one that can give most. */
static size_t
best_node(const struct sw_availability *c, const struct sw_availability_request *r, int missing)
{
	int wanted = r->per_node > 0 ? r->per_node : missing;
	size_t best = SW_NONE;

	for (size_t n = 0; n < c->nodes; n++) {
		const struct sw_node_profile *d = &c->diary[n];

		if (d->offer > 0 &&
		    (best == SW_NONE ||
			(c->diary[best].spare < wanted
				? d->spare > c->diary[best].spare
				: d->spare >= wanted && d->spare < c->diary[best].spare)))
			best = n;
	}
	return best;
}

static int
by_node(const void *pa, const void *pb)
{
	const struct sw_lot *a = pa, *b = pb;

	return (a->node > b->node) - (a->node < b->node);
}

static void
choose_lots(struct sw_availability *c, const struct sw_availability_request *r)
{
	for (int missing = r->gpus; missing > 0; missing -= c->lot[c->lots++].gpus) {
		size_t n = best_node(c, r, missing);
		struct sw_node_profile *d = &c->diary[n];

		c->lot[c->lots] = (struct sw_lot){n, d->offer < missing ? d->offer : missing};
		d->offer = 0;
	}
	sw_sort(c->lot, c->lots, sizeof *c->lot, by_node);
}

/*
 * A node's offer can only shrink until its `better` comes. So the sum of the offers as they were
 * last seen is an upper bound, and they are confirmed only when it suffices.
 */
double
sw_availability_find(struct sw_availability *c, const struct sw_availability_request *request)
{
	double start = request->earliest;
	size_t count = 0;

	c->lots = 0;
	for (size_t n = 0; n < c->nodes; n++) {
		c->diary[n].at = 0;
		c->diary[n].offer = request->usable == NULL || request->usable[n];
		if (c->diary[n].offer > 0)
			c->heap[count++] = n;
	}
	for (long sum; (sum = confirm(c, count, request, start)) < request->gpus;)
		while (sum < request->gpus || c->diary[c->heap[0]].better == start) {
			struct sw_node_profile *d = count > 0 ? &c->diary[c->heap[0]] : NULL;

			if (d == NULL || isinf(d->better))
				return INFINITY;
			start = d->better;
			sum -= d->offer;
			try_start(d, request, start);
			sum += d->offer;
			sift(c, count, 0);
		}
	choose_lots(c, request);
	return start;
}

void
sw_availability_free(struct sw_availability *c)
{
	for (size_t n = 0; n < c->nodes; n++)
		free(c->diary[n].step);
	free(c->diary);
	free(c->lot);
	free(c->heap);
	*c = (struct sw_availability){0};
}
