#include "solve/timeline.h"

#include <stdlib.h>

#include "model/leases.h"

struct sw_own_gpus {
	const struct sw_reservation *reservation;
	int pool, gpus;
};

void
sw_timeline_init(struct sw_timeline *t, struct sw_problem *p)
{
	const struct sw_cluster *cluster = p->cluster;

	*t = (struct sw_timeline){.p = p,
	    .free = sw_alloc((size_t)cluster->pools, sizeof *t->free),
	    .awaited = sw_alloc((size_t)cluster->pools, sizeof *t->awaited),
	    .taken = sw_alloc((size_t)cluster->gpus, sizeof *t->taken)};
	p->capacity = sw_alloc((size_t)cluster->pools * p->window, sizeof *p->capacity);
	for (int pool = 0; pool < cluster->pools; pool++) {
		sw_availability_init(&t->free[pool], 0, cluster->pool[pool].up * p->slices);
		for (int round = 0; round < p->window; round++)
			p->capacity[pool * p->window + round] = cluster->pool[pool].up * p->slices;
	}
}

static void
take(struct sw_timeline *t, int pool, int gpus, struct sw_end_round from, struct sw_end_round to)
{
	int window = t->p->window, *capacity = &t->p->capacity[pool * window];
	int end = to.expected < window ? (int)to.expected : window;

	for (int round = from.expected < window ? (int)from.expected : window; round < end; round++)
		capacity[round] = capacity[round] > gpus ? capacity[round] - gpus : 0;
	if (gpus > 0 && from.latest < to.latest)
		sw_availability_book(&t->free[pool], gpus, from.latest, to.latest);
}

static struct sw_end_round
later(struct sw_end_round a, struct sw_end_round b)
{
	return (struct sw_end_round){a.expected > b.expected ? a.expected : b.expected,
	    a.latest > b.latest ? a.latest : b.latest};
}

/* The pool that sells this GPU, or -1. */
static int
pool_of(const struct sw_cluster *cluster, int gpu)
{
	const struct sw_node *node = gpu == -1 ? NULL : &cluster->node[cluster->node_of[gpu]];

	return node != NULL && node->state == SW_UP ? node->pool : -1;
}

/* Takes GPUs for as much of a span as they are not taken. No later span may begin sooner. */
static void
take_each(struct sw_timeline *t, const int *gpu, size_t count, double from, struct sw_end_round to)
{
	for (size_t i = 0, end; i < count; i = end) {
		int pool = pool_of(t->p->cluster, gpu[i]);

		end = i + 1;
		if (pool == -1)
			continue;

		struct sw_end_round was = t->taken[gpu[i]], until = later(was, to);

		t->taken[gpu[i]] = until;
		for (; end < count && pool_of(t->p->cluster, gpu[end]) == pool &&
		     t->taken[gpu[end]].expected == was.expected &&
		     t->taken[gpu[end]].latest == was.latest;
		     end++)
			t->taken[gpu[end]] = until;
		take(t, pool, (int)(end - i) * t->p->slices,
		    later(was, (struct sw_end_round){from, from}), to);
	}
}

/* What a job takes at this width. A part is rounded down, since the placer checks its memory. */
static int
slices_of(const struct sw_problem *p, const struct sw_job *job, int pool, int width)
{
	if (p->slices == 1)
		return width;
	return (int)fmax(1,
	    floor(width * p->slices * fmin(sw_fit_share(job, &p->cluster->pool[pool]), 1) + 1e-6));
}

/* Takes a lease's GPUs from now on, or its part of one. */
static void
take_place(struct sw_timeline *t, const struct sw_job *job, const int *gpu, size_t count,
    struct sw_end_round end)
{
	int pool = job->shape.gpu_mem_gib > 0 && !job->shape.exclusive && count > 0
	    ? pool_of(t->p->cluster, *gpu)
	    : -1;

	if (pool == -1)
		take_each(t, gpu, count, 0, end);
	else
		take(t, pool, slices_of(t->p, job, pool, 1), (struct sw_end_round){0}, end);
}

void
sw_timeline_add_lease(struct sw_timeline *t, struct sw_job *job, struct sw_end_round end)
{
	const struct sw_gpus *place = &job->lease->place;

	take_place(t, job, place->gpu, (size_t)place->count, end);
	for (int i = 0; job->shape.exclusive && i < place->count; i++) {
		const struct sw_node *node = sw_fit_node(t->p->cluster, place, i);

		if (i == 0 || node != sw_fit_node(t->p->cluster, place, i - 1))
			for (int gpu = node->first; gpu < node->first + node->gpus; gpu++)
				take_each(t, &gpu, 1, 0, end);
	}
	*SW_PUSH(t->run, t->runs, t->run_room) = (struct sw_held_run){job, end.latest};
}

/* A stopping job's GPUs may have been handed to another already. */
void
sw_timeline_add_stopping(struct sw_timeline *t)
{
	const struct sw_bidder *all = t->p->bidder, *end = all + t->p->count;
	bool *handed = NULL;

	for (const struct sw_bidder *b = all; b < end; b++) {
		if (b->lease_status != SW_LEAVING)
			continue;
		if (handed == NULL) {
			handed = sw_alloc((size_t)t->p->cluster->gpus, sizeof *handed);
			for (const struct sw_bidder *o = all; o < end; o++)
				for (int i = 0; o->running && i < o->job->lease->place.count; i++)
					handed[o->job->lease->place.gpu[i]] = true;
		}

		const struct sw_gpus *place = &b->job->lease->place;

		for (const int *gpu = place->gpu; gpu < place->gpu + place->count; gpu++)
			if (*gpu != -1 && (!handed[*gpu] || b->job->shape.gpu_mem_gib > 0))
				take_place(t, b->job, gpu, 1, (struct sw_end_round){1, 1});
	}
	free(handed);
}

static int
by_start(const void *pa, const void *pb)
{
	const struct sw_reservation *a = *(const struct sw_reservation *const *)pa,
				    *b = *(const struct sw_reservation *const *)pb;
	double x = isnan(a->start) ? -1 : a->start, y = isnan(b->start) ? -1 : b->start;

	return x != y ? SW_ORDER(x, y) : SW_ORDER(a, b);
}

static void
list_own(struct sw_timeline *t, const struct sw_reservation *r)
{
	for (size_t i = 0; i < r->gpus; i++) {
		int pool = pool_of(t->p->cluster, r->gpu[i]);

		if (pool == -1 || t->taken[r->gpu[i]].expected > 0)
			continue;
		if (t->owns == 0 || t->own[t->owns - 1].reservation != r ||
		    t->own[t->owns - 1].pool != pool) {
			*SW_PUSH(t->own, t->owns, t->own_room) = (struct sw_own_gpus){r, pool, 0};
		}
		t->own[t->owns - 1].gpus += t->p->slices;
	}
}

/* A reservation has the rounds that begin within it. */
void
sw_timeline_add_reservations(struct sw_timeline *t)
{
	size_t count = t->p->cluster->reservations, size = sizeof(struct sw_reservation *);
	const struct sw_reservation **list = sw_alloc(count, size);
	double now = t->p->count > 0 ? t->p->bidder->job->now : 0,
	       round_s = t->p->settings->round_s;

	for (size_t i = 0; i < count; i++)
		list[i] = &t->p->cluster->reservation[i];
	sw_sort(list, count, size, by_start);
	for (size_t i = 0; i < count; i++) {
		const struct sw_reservation *r = list[i];
		double from = r->start > now ? ceil((r->start - now) / round_s) : 0;
		double to = ceil((fmin(r->end, 2 * SW_MAX_SECONDS) - now) / round_s);

		if (to <= from)
			continue;
		if (from == 0 && r->owners != 0)
			list_own(t, r);
		take_each(t, r->gpu, r->gpus, from, (struct sw_end_round){to, to});
	}
	free(list);
}

int
sw_timeline_keep(struct sw_timeline *t, const struct sw_bidder *b, struct sw_end_round end)
{
	const int *capacity = &t->p->capacity[b->pool * t->p->window];
	int rounds = 1;

	while (rounds < end.expected && rounds < t->p->window && capacity[rounds] >= b->gpus)
		rounds++;
	take(t, b->pool, b->gpus, (struct sw_end_round){0},
	    (struct sw_end_round){rounds, end.latest});
	*SW_PUSH(t->run, t->runs, t->run_room) = (struct sw_held_run){b->job, end.latest};
	return rounds;
}

/* How many GPUs of a running job lie in a reservation. */
static int
gpus_within(
    const struct sw_cluster *cluster, const struct sw_job *job, const struct sw_reservation *r)
{
	const struct sw_gpus *place = &job->lease->place;
	int gpus = 0;

	for (int i = 0; i < place->count; i++)
		gpus += sw_reservation_has(r, sw_fit_node(cluster, place, i), place->gpu[i]);
	return gpus;
}

int
sw_timeline_own(struct sw_timeline *t, const struct sw_bidder *b, bool use)
{
	uint64_t bits = t->owns > 0 ? sw_reservation_bits(b->job) : 0;
	int gpus = 0, all = bits != 0 ? slices_of(t->p, b->job, b->pool, b->width) : 0;

	for (size_t i = t->owns; i-- > 0 && gpus < all;) {
		struct sw_own_gpus *o = &t->own[i];

		if (o->pool != b->pool || (o->reservation->owners & bits) == 0 ||
		    !sw_reservation_is_for(o->reservation, b->job))
			continue;

		int wanted = b->running
		    ? gpus_within(t->p->cluster, b->job, o->reservation) * (all / b->width)
		    : all - gpus;
		int part = wanted < o->gpus ? wanted : o->gpus;

		gpus += part;
		if (use && (o->gpus -= part) == 0)
			*o = t->own[--t->owns];
	}
	return gpus > 0 && gpus >= all ? SW_ALL_OWN : gpus;
}

static bool
nodes_fit(struct sw_timeline *t, const struct sw_job *job, int pool, int width, double start)
{
	struct sw_planned_run run = sw_reserved_run(t->p->cluster, job, pool, t->p->settings);

	sw_reserved_put_off(&run, start);
	if (t->nodes.taken == NULL)
		sw_occupancy_init(&t->nodes, t->p->cluster, job->now);
	for (; t->placed < t->runs; t->placed++)
		sw_occupancy_take(&t->nodes, t->run[t->placed].job,
		    &t->run[t->placed].job->lease->place, SW_FIXED);
	return sw_occupancy_fits(&t->nodes, &run, pool, width, &t->parts);
}

static int
gpus_of_nodes(const struct sw_cluster *cluster, const struct sw_gpus *place)
{
	int gpus = 0;

	for (int i = 0; i < place->count; i++)
		if (i == 0 || sw_fit_node(cluster, place, i) != sw_fit_node(cluster, place, i - 1))
			gpus += sw_fit_node(cluster, place, i)->gpus;
	return gpus;
}

/* The GPUs of a pool that are up, and not reserved against the job now. */
static int
unreserved(const struct sw_cluster *cluster, const struct sw_job *job, int pool)
{
	struct sw_planned_run run = {job, job->now, job->now};
	int gpus = cluster->pool[pool].up;

	for (int gpu = 0; cluster->reservations > 0 && gpu < cluster->gpus; gpu++)
		gpus -= pool_of(cluster, gpu) == pool &&
		    sw_reserved_bars(&run, &cluster->node[cluster->node_of[gpu]], gpu);
	return gpus;
}

int
sw_timeline_need(struct sw_timeline *t, const struct sw_job *job, int pool, int width)
{
	const struct sw_cluster *cluster = t->p->cluster;
	const struct sw_gpus *place = &job->lease->place;
	int gpus = 0, largest = cluster->pool[pool].largest;
	int slices = slices_of(t->p, job, pool, width);

	if (cluster->reservations == 0 && !sw_timeline_minds_nodes(t, job))
		return slices;

	int up = job->shape.exclusive ? (int)fmax(unreserved(cluster, job, pool), width) : 0;

	if (place->count == width && sw_fit_lease_status(job, cluster) == SW_STAYS &&
	    sw_fit_node(cluster, place, 0)->pool == pool) {
		gpus = gpus_of_nodes(cluster, place);
	} else if (nodes_fit(t, job, pool, width, job->now)) {
		for (size_t i = 0; i < t->parts.count; i++)
			gpus += cluster->located[t->parts.chosen[i].at]->gpus;
	} else {
		gpus = (width + largest - 1) / largest * largest;
		return job->shape.exclusive ? -(gpus < up ? gpus : up) * t->p->slices : -slices;
	}
	return job->shape.exclusive ? (gpus < up ? gpus : up) * t->p->slices : slices;
}

static int
by_end(const void *pa, const void *pb)
{
	const struct sw_held_run *a = pa, *b = pb;

	return a->end != b->end ? SW_ORDER(a->end, b->end) : sw_job_order(a->job, b->job);
}

/* Lets the runs end one by one until the job fits, and then puts them back. */
double
sw_timeline_nodes_free(struct sw_timeline *t, const struct sw_bidder *b, double start)
{
	bool fits = start > b->job->now ? nodes_fit(t, b->job, b->pool, b->width, start)
					: sw_timeline_need(t, b->job, b->pool, b->width) > 0;
	size_t gone = 0;

	if (fits)
		return 0;
	sw_sort(t->run, t->runs, sizeof *t->run, by_end);
	for (; gone < t->runs && !fits; gone++) {
		sw_occupancy_release(&t->nodes, t->run[gone].job, &t->run[gone].job->lease->place);
		fits = nodes_fit(t, b->job, b->pool, b->width, start);
	}
	for (size_t i = 0; i < gone; i++)
		sw_occupancy_take(&t->nodes, t->run[i].job, &t->run[i].job->lease->place, SW_FIXED);
	return fits ? t->run[gone - 1].end : INFINITY;
}

void
sw_timeline_free(struct sw_timeline *t)
{
	for (int pool = 0; pool < t->p->cluster->pools; pool++)
		sw_availability_free(&t->free[pool]);
	sw_occupancy_free(&t->nodes);
	free(t->free);
	free(t->awaited);
	free(t->taken);
	free(t->own);
	free(t->run);
	free(t->parts.chosen);
}
