#include "place/node_state.h"

#include <math.h>
#include <stdlib.h>

#include "model/fit.h"

static const struct sw_resources closed = {0, -1, -1};

static void
update(struct sw_site *site, int at)
{
	const struct sw_node *node = site->cluster->located[at];
	const struct sw_node_usage *berth = &site->berth[at];
	struct sw_resources *tree = site->tree[node->gpus > 0];
	size_t i = site->leaves + (size_t)at;

	tree[i] = node->state == SW_UP && berth->reserved == NULL ? berth->free : closed;
	for (i /= 2; i > 0; i /= 2) {
		tree[i].cpus = fmax(tree[2 * i].cpus, tree[2 * i + 1].cpus);
		tree[i].mem_gib = fmax(tree[2 * i].mem_gib, tree[2 * i + 1].mem_gib);
	}
}

static void
give(struct sw_site *site, int at, struct sw_resources stock, int sign)
{
	const struct sw_node *node = site->cluster->located[at];

	sw_resources_add(&site->berth[at].free, stock, sign);
	site->rack_gpus[node->in[SW_BY_RACK]] += node->state == SW_UP ? sign * stock.gpus : 0;
	update(site, at);
}

void
sw_site_init(struct sw_site *site, const struct sw_cluster *cluster)
{
	*site = (struct sw_site){.cluster = cluster,
	    .berth = sw_alloc(cluster->nodes, sizeof *site->berth),
	    .taken = sw_alloc((size_t)cluster->gpus, sizeof *site->taken),
	    .rack_gpus = sw_alloc(cluster->nodes, sizeof *site->rack_gpus),
	    .leaves = 1};
	while (site->leaves < cluster->nodes)
		site->leaves *= 2;
	for (size_t k = 0; k < SW_COUNT(site->tree); k++) {
		site->tree[k] = sw_alloc(2 * site->leaves, sizeof closed);
		for (size_t i = 0; i < 2 * site->leaves; i++)
			site->tree[k][i] = closed;
	}
	for (int at = 0; at < (int)cluster->nodes; at++) {
		site->berth[at].tenant = SW_NONE;
		give(site, at, sw_node_resources(cluster->located[at]), 1);
	}
}

/* Adds to the job's part of a node. */
static void
lodge(struct sw_site *site, const struct sw_node *node, struct sw_job *job, bool movable)
{
	struct sw_node_usage *berth = &site->berth[node->in[SW_BY_NODE]];

	if (berth->tenant == SW_NONE || site->tenant[berth->tenant].job != job) {
		site->tenant =
		    sw_grow(site->tenant, &site->room, site->tenants + 1, sizeof *site->tenant);
		site->tenant[site->tenants] =
		    (struct sw_node_allocation){job, 0, movable, berth->tenant};
		berth->tenant = site->tenants++;
	}
	site->tenant[berth->tenant].part++;
}

/* A lease may have GPUs that its job no longer asks for, so they are counted by the place. */
static struct sw_resources
use_of(const struct sw_job *job, const struct sw_gpus *place, int part)
{
	struct sw_resources use = sw_shape_use(job, part);

	use.gpus = place->count > 0 ? part : 0;
	return use;
}

void
sw_site_take(struct sw_site *site, struct sw_job *job, const struct sw_gpus *place, bool movable)
{
	for (int i = 0; i == 0 || i < place->count; i++) {
		const struct sw_node *node = sw_fit_node(site->cluster, place, i);

		if (node == NULL || (place->count > 0 && site->taken[place->gpu[i]]))
			continue;
		if (place->count > 0)
			site->taken[place->gpu[i]] = true;
		lodge(site, node, job, movable);
		give(site, node->in[SW_BY_NODE], use_of(job, place, 1), -1);
	}
}

void
sw_site_leave(struct sw_site *site, const struct sw_job *job)
{
	const struct sw_gpus *place = &job->place;

	for (int i = 0; i == 0 || i < place->count; i++) {
		int at = sw_fit_node(site->cluster, place, i)->in[SW_BY_NODE];

		if (place->count > 0)
			site->taken[place->gpu[i]] = false;
		for (size_t t = site->berth[at].tenant; t != SW_NONE; t = site->tenant[t].next)
			if (site->tenant[t].job == job) {
				site->tenant[t].job = NULL;
				give(site, at, use_of(job, place, site->tenant[t].part), 1);
			}
	}
}

void
sw_site_reserve(struct sw_site *site, int at, const struct sw_job *gang)
{
	site->berth[at].reserved = gang;
	update(site, at);
}

int
sw_site_first(
    const struct sw_site *site, const struct sw_job *job, bool with_gpus, int from, int to)
{
	const struct sw_resources *tree = site->tree[with_gpus];

	/* Down into a span that may have the room, and else on to the next span on the right. */
	for (size_t i = site->leaves + (size_t)from; from < to;) {
		if (tree[i].cpus > closed.cpus && sw_shape_part_that_fits(job, tree[i]) > 0) {
			if (i < site->leaves) {
				i *= 2;
				continue;
			}

			int at = (int)(i - site->leaves);

			if (at >= to || sw_fit_type(job, site->cluster->located[at]->type))
				return at < to ? at : -1;
		}
		while (i % 2 == 1)
			i /= 2;
		if (i++ == 0)
			break;
	}
	return -1;
}

void
sw_site_free(struct sw_site *site)
{
	free(site->berth);
	free(site->taken);
	free(site->rack_gpus);
	free(site->tenant);
	free(site->tree[0]);
	free(site->tree[1]);
	*site = (struct sw_site){0};
}
