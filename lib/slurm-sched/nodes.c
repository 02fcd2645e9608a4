#include "slurm-sched/nodes.h"

#include <string.h>
#include <strings.h>

#define TYPED "gres/gpu:"

static void
add_node(struct sw_cluster *cluster, size_t *room, const struct sw_slurm_node *from,
    const char *type, double gpus, bool mixed)
{
	struct sw_arena *arena = &cluster->arena;
	/* In slurm.conf, UNKNOWN is the default: the node is up once it has registered. */
	bool stated = from->state != NULL && strcasecmp(from->state, "UNKNOWN") != 0;

	if (gpus < 1)
		return;
	*SW_PUSH(cluster->node, cluster->nodes, *room) = (struct sw_node){.name = mixed
		? sw_arena_printf(arena, "%s/%s", from->name, type != NULL ? type : "gpu")
		: sw_arena_text(arena, from->name),
	    .type = sw_arena_text(arena, type),
	    .gpus = (int)gpus,
	    .state = stated ? (int)sw_slurm_node_state(from->state) : SW_UP};
}

int
sw_nodes_of_config(
    struct sw_cluster *cluster, const struct sw_slurm_config *config, struct sw_error *e)
{
	double all = 0;
	size_t room = 0;

	*cluster = (struct sw_cluster){0};
	for (size_t n = 0; n < config->nodes; n++) {
		const struct sw_slurm_node *from = &config->node[n];
		struct sw_tres gres;

		if (sw_tres_gres(from->gres, &gres, e) == -1)
			return sw_fail_in(e, "%s: %.80s: Gres", config->file, from->name);

		double gpus = sw_tres_gpus(&gres, NULL), untyped = gpus;

		if (gpus > SW_MAX_NODE_GPUS || (all += gpus) > SW_MAX_GPUS)
			return sw_fail(
			    e, "%s: %.80s: Gres: too many GPUs", config->file, from->name);
		for (const struct sw_tres_item *i = gres.item; i < gres.item + gres.count; i++)
			if (strncmp(i->name, TYPED, strlen(TYPED)) == 0) {
				add_node(cluster, &room, from, i->name + strlen(TYPED), i->value,
				    i->value < gpus);
				untyped -= i->value;
			}
		add_node(cluster, &room, from, NULL, untyped, untyped < gpus);
	}
	sw_cluster_index(cluster);
	return 0;
}

int
sw_nodes_host_length(const struct sw_node *node)
{
	return (int)strcspn(node->name, "/");
}

size_t
sw_nodes_next_of_host(const struct sw_cluster *cluster, size_t n)
{
	const struct sw_node *node = &cluster->node[n];

	return n + 1 < cluster->nodes &&
		strncmp(node->name, node[1].name, (size_t)sw_nodes_host_length(node) + 1) == 0
	    ? n + 1
	    : SW_NONE;
}

void
sw_host_map_init(
    struct sw_host_map *map, const struct sw_cluster *cluster, const struct sw_slurm_config *config)
{
	size_t nodes = cluster->nodes;

	*map = (struct sw_host_map){.config = config, .nodes = nodes};
	map->member = sw_arena_alloc(&map->arena, config->partitions * nodes * sizeof *map->member);
	for (size_t n = 0; n < nodes; n++)
		sw_index_add(&map->first,
		    sw_arena_printf(&map->arena, "%.*s", sw_nodes_host_length(&cluster->node[n]),
			cluster->node[n].name),
		    n);
	for (size_t i = 0; i < config->partitions; i++) {
		const struct sw_partition *partition = &config->partition[i];
		bool all = partition->nodes != NULL && strcasecmp(partition->nodes, "ALL") == 0;

		for (size_t n = 0; n < nodes && all; n++)
			map->member[i * nodes + n] = true;
		for (size_t h = 0; h < partition->hosts.count; h++)
			for (size_t n = sw_index_find(&map->first, partition->hosts.name[h]);
			     n != SW_NONE; n = sw_nodes_next_of_host(cluster, n))
				map->member[i * nodes + n] = true;
	}
}

const bool *
sw_host_map_members(const struct sw_host_map *map, const struct sw_partition *partition)
{
	return partition == NULL
	    ? NULL
	    : map->member + (size_t)(partition - map->config->partition) * map->nodes;
}

void
sw_host_map_free(struct sw_host_map *map)
{
	sw_index_free(&map->first);
	sw_arena_free(&map->arena);
}
