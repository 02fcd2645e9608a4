/* The cluster by location: zones hold racks, which hold nodes. */
#include <math.h>
#include <stdlib.h>

#include "model/cluster.h"

static int
by_location(const void *pa, const void *pb)
{
	const struct sw_node *a = *(struct sw_node *const *)pa, *b = *(struct sw_node *const *)pb;
	int order = sw_name_order(a->zone, b->zone);

	if (order == 0)
		order = sw_name_order(a->rack, b->rack);
	return order != 0 ? order : (a > b) - (a < b);
}

static bool
same_group(const struct sw_node_group *group, const struct sw_node *node)
{
	struct sw_resources resources = sw_node_resources(node);

	return group->rack == node->in[SW_BY_RACK] && group->resources.gpus == resources.gpus &&
	    group->resources.cpus == resources.cpus &&
	    group->resources.mem_gib == resources.mem_gib;
}

static void
add_to_group(struct sw_pool *pool, const struct sw_node *node)
{
	if (pool->groups == 0 || !same_group(&pool->group[pool->groups - 1], node)) {
		pool->group =
		    sw_grow(pool->group, &pool->room, pool->groups + 1, sizeof *pool->group);
		pool->group[pool->groups++] = (struct sw_node_group){.zone = node->in[SW_BY_ZONE],
		    .rack = node->in[SW_BY_RACK],
		    .resources = sw_node_resources(node)};
	}
	pool->group[pool->groups - 1].nodes++;
	pool->group[pool->groups - 1].up += node->state == SW_UP;
}

struct sw_resources
sw_node_resources(const struct sw_node *node)
{
	return (struct sw_resources){node->gpus, node->cpus > 0 ? node->cpus : INFINITY,
	    node->mem_gib > 0 ? node->mem_gib : INFINITY};
}

void
sw_resources_add(struct sw_resources *resources, struct sw_resources more, int sign)
{
	resources->gpus += sign * more.gpus;
	resources->cpus += sign * more.cpus;
	resources->mem_gib += sign * more.mem_gib;
}

void
sw_cluster_locate(struct sw_cluster *cluster)
{
	cluster->located = sw_alloc(cluster->nodes, sizeof(struct sw_node *));
	for (size_t i = 0; i < cluster->nodes; i++)
		cluster->located[i] = &cluster->node[i];
	sw_sort(cluster->located, cluster->nodes, sizeof(struct sw_node *), by_location);
	for (int level = 0; level < SW_LEVELS; level++)
		cluster->level[level].first = sw_alloc(cluster->nodes + 1, sizeof(int));
	for (size_t i = 0; i < cluster->nodes; i++) {
		struct sw_node *node = cluster->located[i];
		const struct sw_node *before = cluster->located[i - (i > 0)];
		int parts = i == 0                                 ? SW_ANYWHERE
		    : sw_name_order(node->zone, before->zone) != 0 ? SW_BY_ZONE
		    : sw_name_order(node->rack, before->rack) != 0 ? SW_BY_RACK
								   : SW_BY_NODE;

		for (int level = 0; level < SW_LEVELS; level++) {
			struct sw_topology_level *l = &cluster->level[level];

			l->domains += level >= parts;
			l->first[l->domains] = (int)i + 1;
			node->in[level] = l->domains - 1;
		}
		add_to_group(&cluster->pool[node->pool], node);
	}
}
