#include "place/occupancy.h"

#include <stdlib.h>

#include "model/fit.h"

void
sw_occupancy_init(struct sw_occupancy *o, const struct sw_cluster *cluster)
{
	*o = (struct sw_occupancy){.taken = sw_alloc((size_t)cluster->gpus, sizeof *o->taken),
	    .first = sw_alloc(cluster->nodes, sizeof *o->first),
	    .keeping = sw_alloc(cluster->nodes, sizeof *o->keeping)};
	sw_vacancy_init(&o->vacancy, cluster);
	for (size_t at = 0; at < cluster->nodes; at++)
		o->first[at] = SW_NONE;
}

/* A lease may have GPUs that its job no longer asks for, so they are counted by the place. */
static void
use(struct sw_occupancy *o, int at, const struct sw_occupant *t, const struct sw_gpus *place,
    int sign)
{
	struct sw_resources resources = sw_shape_use(t->job, t->part);

	resources.gpus = place->count > 0 ? t->part : 0;
	sw_vacancy_use(&o->vacancy, at, resources, t->job->exclusive, sign);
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
			occupy(o, node->in[SW_BY_NODE], (struct sw_occupant){job, part, tenure},
			    place);
	}
}

void
sw_occupancy_release(struct sw_occupancy *o, const struct sw_job *job)
{
	const struct sw_gpus *place = &job->place;

	for (int i = 0; i == 0 || i < place->count; i++) {
		int at = sw_fit_node(o->vacancy.cluster, place, i)->in[SW_BY_NODE];
		size_t *link = &o->first[at];

		if (place->count > 0)
			o->taken[place->gpu[i]] = false;
		while (*link != SW_NONE && o->occupant[*link].job != job)
			link = &o->occupant[*link].next;
		if (*link != SW_NONE) {
			use(o, at, &o->occupant[*link], place, -1);
			*link = o->occupant[*link].next;
		}
	}
}

void
sw_occupancy_free(struct sw_occupancy *o)
{
	sw_vacancy_free(&o->vacancy);
	free(o->taken);
	free(o->first);
	free(o->keeping);
	free(o->occupant);
	*o = (struct sw_occupancy){0};
}
