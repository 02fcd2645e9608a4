#include "model/occupancy.h"

#include <stdlib.h>

#include "model/fit.h"

void
sw_occupancy_init(struct sw_occupancy *o, const struct sw_cluster *cluster, double now)
{
	*o = (struct sw_occupancy){.taken = sw_alloc((size_t)cluster->gpus, sizeof *o->taken),
	    .first = sw_alloc(cluster->nodes, sizeof *o->first),
	    .kept = sw_alloc(cluster->nodes, sizeof *o->kept)};
	sw_vacancy_init(&o->vacancy, cluster);
	o->vacancy.now = now;
	for (size_t at = 0; at < cluster->nodes; at++)
		o->first[at] = SW_NONE;
}

double
sw_occupancy_shared_room(const struct sw_occupancy *o, int gpu)
{
	const struct sw_cluster *cluster = o->vacancy.cluster;

	if (o->shared_gib == NULL || o->shared_gib[gpu] == 0)
		return 0;
	return cluster->pool[cluster->node[cluster->node_of[gpu]].pool].gpu_mem_gib -
	    o->shared_gib[gpu];
}

/* Adds a part to its GPU or takes it away. Returns 1 if the GPU was empty, or is now. */
static int
share(struct sw_occupancy *o, const struct sw_occupant *t, int sign)
{
	double *used = &o->shared_gib[t->shares];
	bool was_taken = o->taken[t->shares];

	*used += sign * t->job->shape.gpu_mem_gib;
	*used = *used > SW_SHAPE_SLACK ? *used : 0;
	o->taken[t->shares] = *used > 0;
	return o->taken[t->shares] != was_taken;
}

/* A lease may have GPUs that its job no longer asks for, so they are counted by the place. */
static void
use(struct sw_occupancy *o, int at, const struct sw_occupant *t, const struct sw_gpus *place,
    int sign)
{
	const struct sw_node *node = o->vacancy.cluster->located[at];
	struct sw_resources resources = sw_shape_use(t->job, t->part);

	resources.gpus = t->shares != -1 ? share(o, t, sign) : place->count > 0 ? t->part : 0;
	for (int g = node->first; o->shared_gib != NULL && g < node->first + node->gpus; g++)
		resources.shared_gib = fmax(resources.shared_gib, sw_occupancy_shared_room(o, g));
	sw_vacancy_use(&o->vacancy, at, resources, t->job->shape.exclusive, sign);
}

/* Adds to the job's part of a node. */
static void
occupy(struct sw_occupancy *o, int at, struct sw_occupant more, const struct sw_gpus *place)
{
	size_t first = o->first[at];

	if (first != SW_NONE && o->occupant[first].job == more.job) {
		use(o, at, &o->occupant[first], place, -1);
		o->occupant[first].part += more.part;
	} else {
		more.next = first;
		o->occupant = sw_grow(o->occupant, &o->room, o->occupants + 1, sizeof more);
		o->occupant[o->first[at] = o->occupants++] = more;
	}
	use(o, at, &o->occupant[o->first[at]], place, 1);
}

void
sw_occupancy_take(
    struct sw_occupancy *o, struct sw_job *job, const struct sw_gpus *place, enum sw_tenure tenure)
{
	const struct sw_cluster *cluster = o->vacancy.cluster;

	if (job->shape.gpu_mem_gib > 0 && place->count == 1 && place->gpu[0] != -1) {
		if (o->shared_gib == NULL)
			o->shared_gib = sw_alloc((size_t)cluster->gpus, sizeof *o->shared_gib);
		if (!o->taken[place->gpu[0]] || o->shared_gib[place->gpu[0]] > 0)
			occupy(o, sw_fit_node(cluster, place, 0)->in[SW_BY_NODE],
			    (struct sw_occupant){job, 1, tenure, place->gpu[0]}, place);
		return;
	}
	for (int i = 0; i == 0 || i < place->count;) {
		const struct sw_node *node = sw_fit_node(cluster, place, i);
		int part = place->count == 0;

		do {
			if (node != NULL && place->count > 0 && !o->taken[place->gpu[i]]) {
				o->taken[place->gpu[i]] = true;
				part++;
			}
		} while (++i < place->count && sw_fit_node(cluster, place, i) == node);
		if (node != NULL && part > 0)
			occupy(o, node->in[SW_BY_NODE], (struct sw_occupant){job, part, tenure, -1},
			    place);
	}
}

void
sw_occupancy_release(struct sw_occupancy *o, const struct sw_job *job, const struct sw_gpus *place)
{
	o->releases++;
	for (int i = 0; i == 0 || i < place->count; i++) {
		const struct sw_node *node = sw_fit_node(o->vacancy.cluster, place, i);

		if (node == NULL)
			continue;

		int at = node->in[SW_BY_NODE];
		size_t *link = &o->first[at];

		if (place->count > 0 &&
		    (o->shared_gib == NULL || o->shared_gib[place->gpu[i]] == 0))
			o->taken[place->gpu[i]] = false;
		while (*link != SW_NONE && o->occupant[*link].job != job)
			link = &o->occupant[*link].next;
		if (*link != SW_NONE) {
			use(o, at, &o->occupant[*link], place, -1);
			*link = o->occupant[*link].next;
		}
	}
}

int
sw_occupancy_barred(const struct sw_occupancy *o, const struct sw_planned_run *run,
    const struct sw_node *node, bool all)
{
	int count = 0;

	if (node->reservations == 0 && !run->only_own)
		return 0;
	for (int g = node->first; g < node->first + node->gpus; g++)
		count += (all || !o->taken[g]) && sw_reserved_bars(run, node, g);
	return count;
}

struct trial {
	const struct sw_occupancy *occupancy;
	const struct sw_planned_run *run;
};

static bool
unreserved(const void *context, int at, int *gpus)
{
	const struct trial *t = context;
	const struct sw_node *node = t->occupancy->vacancy.cluster->located[at];

	*gpus -= sw_occupancy_barred(t->occupancy, t->run, node, false);
	return !sw_reserved_bars(t->run, node, -1);
}

bool
sw_occupancy_fits(struct sw_occupancy *o, const struct sw_planned_run *run, int pool, int gpus,
    struct sw_node_parts *parts)
{
	struct sw_job job = *run->job;
	const struct sw_topology_level *level =
	    &o->vacancy.cluster->level[job.shape.same_rack ? SW_BY_RACK
		    : job.shape.spread == SW_BY_NODE       ? SW_ANYWHERE
							   : job.shape.spread];
	struct trial trial = {o, run};
	bool fits = false;

	job.plan.width = gpus;
	for (int d = 0; d < level->domains && !fits; d++)
		fits = sw_vacancy_select(&o->vacancy,
		    &(struct sw_vacancy_request){&job, pool, level->first[d], level->first[d + 1],
			sw_shape_max_nodes(&job), unreserved, &trial, run},
		    parts);
	return fits;
}

double
sw_occupancy_opening(
    const struct sw_cluster *cluster, struct sw_planned_run run, int pool, int gpus, double latest)
{
	enum { MOST_TRIES = 32 }; /* a later opening is found when it has come nearer */
	struct sw_node_parts parts = {0};
	struct sw_occupancy idle;

	if (cluster->reservations == 0)
		return run.start;
	sw_occupancy_init(&idle, cluster, run.start);
	for (int tries = 1;
	     !isinf(run.start) && !sw_occupancy_fits(&idle, &run, pool, gpus, &parts); tries++) {
		double next = sw_reserved_next_end(&run, cluster);

		sw_reserved_put_off(&run, tries < MOST_TRIES && next <= latest ? next : INFINITY);
	}
	sw_occupancy_free(&idle);
	free(parts.chosen);
	return run.start;
}

void
sw_occupancy_free(struct sw_occupancy *o)
{
	sw_vacancy_free(&o->vacancy);
	free(o->taken);
	free(o->shared_gib);
	free(o->first);
	free(o->kept);
	free(o->occupant);
	*o = (struct sw_occupancy){0};
}
