#include "model/cluster.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "table/rows.h"
#include "table/writer.h"

static const char *const states[] = {"up", "drain", "down", NULL};

static const struct sw_field fields[] = {
    {SW_FIELD("node", SW_NAME, struct sw_node, name)},
    {SW_FIELD("gpus", SW_INT, struct sw_node, gpus), 0, SW_MAX_NODE_GPUS},
    {SW_FIELD("rack", SW_NAME, struct sw_node, rack)},
    {SW_FIELD("zone", SW_NAME, struct sw_node, zone)},
    {SW_FIELD("type", SW_NAME, struct sw_node, type)},
    {SW_FIELD("state", SW_WORD, struct sw_node, state), .words = states},
    {SW_FIELD("cpus", SW_REAL, struct sw_node, cpus), 1e-3, 1e9},
    {SW_FIELD("mem_gib", SW_REAL, struct sw_node, mem_gib), 1e-3, 1e9},
    {SW_FIELD("speed", SW_REAL, struct sw_node, speed), SW_MIN_SPEED, SW_MAX_SPEED},
    {SW_FIELD("features", SW_NAME, struct sw_node, features), .recent = true},
    {SW_FIELD("gpu_mem_gib", SW_REAL, struct sw_node, gpu_mem_gib), 1e-3, 1e9, .recent = true},
    {0},
};

static int
check_node(void *record, size_t line, struct sw_error *e)
{
	struct sw_node *node = record;

	node->line = line;
	if (strchr(node->name, ',') != NULL)
		return sw_fail(
		    e, "node: '%.80s' holds a comma, which separates a place's GPUs", node->name);
	return 0;
}

struct totals {
	const char *path;
	double gpus;
	const char *type[SW_MAX_TYPES];
	struct sw_index types;
};

static int
add_node(void *totals, const void *record, struct sw_error *e)
{
	const struct sw_node *node = record;
	struct totals *t = totals;

	if ((t->gpus += node->gpus) > SW_MAX_GPUS)
		return sw_fail(
		    e, "gpus: %.0f in all is over the limit of %d", t->gpus, SW_MAX_GPUS);
	if (node->type == NULL || sw_index_find(&t->types, node->type) != SW_NONE)
		return 0;
	if (t->types.count == SW_MAX_TYPES)
		return sw_fail(e, "type: %d types is over the limit", SW_MAX_TYPES + 1);
	for (size_t i = 0; i < t->types.count; i++)
		if (strcasecmp(t->type[i], node->type) == 0)
			sw_warn(
			    "%s:%zu: type: '%.80s' and '%.80s' are two types, since case matters",
			    t->path, node->line, node->type, t->type[i]);
	t->type[t->types.count] = node->type;
	sw_index_add(&t->types, node->type, 0);
	return 0;
}

static int
check_speeds(const struct sw_cluster *cluster, const char *path, struct sw_error *e)
{
	for (const struct sw_node *n = cluster->node; n < cluster->node + cluster->nodes; n++)
		if (n->speed > 0 && n->speed != cluster->pool[n->pool].speed)
			return sw_fail(e,
			    "%s:%zu: speed: %g, but another node of its type has %g; give them "
			    "different types",
			    path, n->line, n->speed, cluster->pool[n->pool].speed);
	return 0;
}

/* sw-capture adds this column for people. */
static bool
is_known(const char *column)
{
	return strcmp(column, "partitions") == 0;
}

int
sw_cluster_read(struct sw_cluster *cluster, const char *path, struct sw_error *e)
{
	struct totals totals = {path};
	const struct sw_table table = {.fields = fields,
	    .required = "node gpus",
	    .key = "node",
	    .size = sizeof(struct sw_node),
	    .check = check_node,
	    .add_up = add_node,
	    .totals = &totals,
	    .is_known = is_known};

	*cluster = (struct sw_cluster){0};
	cluster->node = sw_table_read(&table, path, &cluster->nodes, &cluster->arena, e);
	sw_index_free(&totals.types);
	if (cluster->node == NULL)
		return -1;
	sw_cluster_index(cluster);
	return check_speeds(cluster, path, e);
}

int
sw_cluster_write(const struct sw_cluster *cluster, const char *path, struct sw_error *e)
{
	struct sw_field columns[SW_COUNT(fields)];
	struct sw_node *copy = sw_alloc(cluster->nodes, sizeof *copy);
	bool stated = false, features = false, memory = false;

	for (size_t i = 0; i < cluster->nodes; i++) {
		struct sw_node *n = &copy[i];

		*n = cluster->node[i];
		features |= n->features != NULL;
		stated |= n->cpus > 0 || n->mem_gib > 0 || n->speed > 0;
		n->cpus = n->cpus > 0 ? n->cpus : NAN;
		n->mem_gib = n->mem_gib > 0 ? n->mem_gib : NAN;
		n->speed = n->speed > 0 ? n->speed : NAN;
		memory |= n->gpu_mem_gib > 0;
		n->gpu_mem_gib = n->gpu_mem_gib > 0 ? n->gpu_mem_gib : NAN;
	}
	memcpy(columns, fields, sizeof fields);
	if (!memory)
		columns[sw_field_find(fields,
			    features     ? "gpu_mem_gib"
				: stated ? "features"
					 : "cpus") -
		    fields]
		    .name = NULL;

	int status = sw_table_write(columns, path, copy, cluster->nodes, sizeof *copy, e);

	free(copy);
	return status;
}

void
sw_cluster_uniform(struct sw_cluster *cluster, int gpus, int per_node)
{
	*cluster = (struct sw_cluster){.nodes = (size_t)((gpus + per_node - 1) / per_node)};
	cluster->node = sw_alloc(cluster->nodes, sizeof *cluster->node);
	for (size_t i = 0; i < cluster->nodes; i++, gpus -= per_node) {
		cluster->node[i].name = sw_arena_printf(&cluster->arena, "node%zu", i + 1);
		cluster->node[i].gpus = gpus < per_node ? gpus : per_node;
	}
	sw_cluster_index(cluster);
}

static int
by_name(const void *a, const void *b)
{
	return sw_name_order(((const struct sw_node *)a)->name, ((const struct sw_node *)b)->name);
}

const char *
sw_cluster_pool_name(const struct sw_cluster *cluster, int pool)
{
	const char *type = cluster->pool[pool].type;

	return type == NULL && cluster->pools > 1 ? "-" : type;
}

int
sw_cluster_pool(const struct sw_cluster *cluster, const char *type)
{
	for (int p = 0; p < cluster->pools; p++)
		if (sw_name_order(cluster->pool[p].type, type) == 0)
			return p;
	return type != NULL && strcmp(type, "-") == 0 ? sw_cluster_pool(cluster, NULL) : -1;
}

double
sw_cluster_throughput(const struct sw_cluster *cluster)
{
	double throughput = 0;

	for (int p = 0; p < cluster->pools; p++)
		throughput += cluster->pool[p].up * cluster->pool[p].speed;
	return throughput > 0 ? throughput : 1;
}

static int
by_location(const void *pa, const void *pb)
{
	const struct sw_node *a = *(struct sw_node *const *)pa, *b = *(struct sw_node *const *)pb;
	int order = sw_name_order(a->zone, b->zone);

	if (order == 0)
		order = sw_name_order(a->rack, b->rack);
	return order != 0 ? order : SW_ORDER(a, b);
}

static bool
same_group(const struct sw_node_group *a, const struct sw_node_group *b)
{
	return a->rack == b->rack && a->resources.gpus == b->resources.gpus &&
	    a->resources.cpus == b->resources.cpus &&
	    a->resources.mem_gib == b->resources.mem_gib &&
	    sw_name_order(a->features, b->features) == 0;
}

/* Nodes must come in the order of their location. */
static void
add_to_pool(struct sw_pool *pool, const struct sw_node *node)
{
	struct sw_node_group group = {
	    node->in[SW_BY_ZONE], node->in[SW_BY_RACK], sw_node_resources(node), node->features};

	if (pool->groups == 0 || !same_group(&pool->group[pool->groups - 1], &group))
		*SW_PUSH(pool->group, pool->groups, pool->room) = group;
	pool->group[pool->groups - 1].nodes++;
	pool->group[pool->groups - 1].up += node->state == SW_UP;
	if (node->gpus > 0 && node->gpu_mem_gib > 0 &&
	    !(pool->gpu_mem_gib > 0 && pool->gpu_mem_gib < node->gpu_mem_gib))
		pool->gpu_mem_gib = node->gpu_mem_gib;
	pool->gpus += node->gpus;
	pool->up += node->state == SW_UP ? node->gpus : 0;
	pool->largest = node->gpus > pool->largest ? node->gpus : pool->largest;
}

struct sw_resources
sw_node_resources(const struct sw_node *node)
{
	return (struct sw_resources){node->gpus, node->cpus > 0 ? node->cpus : INFINITY,
	    node->mem_gib > 0 ? node->mem_gib : INFINITY};
}

/* Derives located[], the levels and the groups. Zones hold racks, which hold nodes. */
static void
index_topology(struct sw_cluster *cluster)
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
		int first_new = i == 0                             ? SW_ANYWHERE
		    : sw_name_order(node->zone, before->zone) != 0 ? SW_BY_ZONE
		    : sw_name_order(node->rack, before->rack) != 0 ? SW_BY_RACK
								   : SW_BY_NODE;

		for (int level = 0; level < SW_LEVELS; level++) {
			struct sw_topology_level *l = &cluster->level[level];

			l->domains += level >= first_new;
			l->first[l->domains] = (int)i + 1;
			node->in[level] = l->domains - 1;
		}
		add_to_pool(&cluster->pool[node->pool], node);
	}
}

static void
drop_index(struct sw_cluster *cluster)
{
	for (int p = 0; p < cluster->pools; p++)
		free(cluster->pool[p].group);
	for (int level = 0; level < SW_LEVELS; level++)
		free(cluster->level[level].first);
	free(cluster->located);
	free(cluster->pool);
	free(cluster->node_of);
	sw_index_free(&cluster->index);
	*cluster = (struct sw_cluster){.node = cluster->node,
	    .nodes = cluster->nodes,
	    .reservation = cluster->reservation,
	    .reservations = cluster->reservations,
	    .arena = cluster->arena};
}

void
sw_cluster_index(struct sw_cluster *cluster)
{
	drop_index(cluster);
	sw_sort(cluster->node, cluster->nodes, sizeof *cluster->node, by_name);
	cluster->pool = sw_alloc(cluster->nodes, sizeof *cluster->pool);
	for (size_t i = 0; i < cluster->nodes; i++) {
		struct sw_node *node = &cluster->node[i];

		sw_index_add(&cluster->index, node->name, i);
		if ((node->pool = sw_cluster_pool(cluster, node->type)) == -1) {
			node->pool = cluster->pools++;
			cluster->pool[node->pool].type = node->type;
		}
		node->first = cluster->gpus;
		cluster->gpus += node->gpus;
		cluster->largest = node->gpus > cluster->largest ? node->gpus : cluster->largest;
		cluster->up += node->state == SW_UP ? node->gpus : 0;
		if (node->speed > 0 && cluster->pool[node->pool].speed == 0)
			cluster->pool[node->pool].speed = node->speed;
	}
	cluster->pools += cluster->pools == 0;
	for (int p = 0; p < cluster->pools; p++) {
		cluster->pool[p].speed += cluster->pool[p].speed == 0;
		cluster->has_speeds |= cluster->pool[p].speed != 1;
	}
	index_topology(cluster);
	cluster->node_of = sw_alloc((size_t)cluster->gpus, sizeof *cluster->node_of);
	for (size_t i = 0; i < cluster->nodes; i++)
		for (int k = 0; k < cluster->node[i].gpus; k++)
			cluster->node_of[cluster->node[i].first + k] = (int)i;
}

void
sw_cluster_free(struct sw_cluster *cluster)
{
	drop_index(cluster);
	free(cluster->node);
	free(cluster->reservation);
	sw_arena_free(&cluster->arena);
	*cluster = (struct sw_cluster){0};
}
