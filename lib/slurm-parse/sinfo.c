#include "slurm-parse/sinfo.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "slurm-parse/tres.h"

#define TYPED "gres/gpu:"

enum { NAME, PARTITION, AVAILABLE, TIER, STATE, CPUS, MEMORY, USED_MEMORY, GRES, USED, FEATURES };

const char *const sw_nodes_fields[] = {"NodeList", "PartitionName", "Available", "PriorityTier",
    "StateLong", "CPUsState", "Memory", "AllocMem", "Gres", "GresUsed", "features_act", NULL};

/* Reads allocated/idle/other/total. */
static int
read_cpus(const struct sw_listing *l, struct sw_sinfo_node *node, struct sw_error *e)
{
	const char *p = sw_listing_cell(l, CPUS);
	double part[4];

	for (int i = 0; i < 4; i++)
		if ((p = sw_number_scan(p, &part[i])) == NULL || *p++ != (i < 3 ? '/' : '\0'))
			return sw_listing_fail(l, CPUS, e, "\"%.80s\" is not like 1/15/0/16",
			    sw_listing_cell(l, CPUS));
	node->idle_cpus = part[1];
	node->cpus = part[3];
	return 0;
}

static const char *
type_name(const struct sw_node_gres *gres)
{
	return gres->type != NULL ? gres->type : "gpu";
}

static void
add_gres(struct sw_nodes *n, const char *type, double gpus, double used)
{
	if (gpus < 1)
		return;
	*SW_APPEND(n->gres, n->gres_count, &n->arena) =
	    (struct sw_node_gres){.type = sw_arena_text(&n->arena, type),
		.node = n->count,
		.gpus = (int)fmin(gpus, SW_MAX_NODE_GPUS),
		.used = (int)fmax(0, fmin(used, fmin(gpus, SW_MAX_NODE_GPUS)))};
}

/*
 * How many GPUs an item of GresUsed shows as having shards. Older releases count those GPUs, as in
 * shard:2(IDX:0-1), and later ones give the shards of each, as in shard:5(4/4,1/4,0/4). A GPU
 * that a job holds whole is -/4.
 */
static int
count_shared(const char *item)
{
	const char *detail = item + strcspn(item, "(,"), *count = detail;
	double value;
	int gpus = 0;

	if (sw_text_after(detail, "(null)") != NULL)
		count = detail += 1 + strcspn(detail + 1, "(,");
	while (count > item && count[-1] != ':')
		count--;
	if (sw_number_scan(count, &value) == NULL || !(value > 0))
		return 0;
	if (sw_text_after(detail, "(IDX:") != NULL)
		return (int)fmin(value, SW_MAX_NODE_GPUS);
	for (const char *p = detail; *detail == '(' && (*p == '(' || *p == ',');
	     p += 1 + strcspn(p + 1, ",)"))
		gpus += p[1] != '0' && p[1] != '-';
	return gpus > 0 ? gpus : 1;
}

static void
read_shared(struct sw_nodes *n, size_t first_gres, const char *used)
{
	int shared = 0;

	for (const char *p = used; *p != '\0'; p += strcspn(p, ","), p += *p == ',')
		if (sw_list_has_prefix_of("shard:,mps:,gres/shard:,gres/mps:", p))
			shared += count_shared(p);
	for (struct sw_node_gres *g = n->gres + first_gres; g < n->gres + n->gres_count; g++) {
		g->shared = (int)fmin(shared, g->gpus - g->used);
		shared -= g->shared;
	}
}

static int
read_gres(struct sw_nodes *n, const struct sw_listing *l, struct sw_error *e)
{
	struct sw_tres all, used;

	if (sw_tres_gres(sw_listing_cell(l, GRES), &all, e) == -1)
		return sw_listing_fail_at(l, GRES, e);
	if (sw_tres_gres(sw_listing_cell(l, USED), &used, e) == -1)
		return sw_listing_fail_at(l, USED, e);

	double other = sw_tres_gpus(&all, NULL), other_used = sw_tres_gpus(&used, NULL);

	for (const struct sw_tres_item *item = all.item; item < all.item + all.count; item++) {
		if (strncmp(item->name, TYPED, strlen(TYPED)) != 0)
			continue;

		/* If a node has one type, GresUsed may leave the type out. */
		double busy = item->value == other ? other_used : sw_tres_get(&used, item->name);

		add_gres(n, item->name + strlen(TYPED), item->value, busy);
		other -= item->value;
		other_used -= busy;
	}
	add_gres(n, NULL, other, other_used);
	return 0;
}

static int
add_node(struct sw_nodes *n, const struct sw_listing *l, struct sw_error *e)
{
	struct sw_sinfo_node node = {.first_gres = n->gres_count, .memory_mb = NAN};
	double used_mb = NAN;

	if (read_gres(n, l, e) == -1)
		return -1;
	if ((node.gres_count = n->gres_count - node.first_gres) == 0)
		return 0;
	read_shared(n, node.first_gres, sw_listing_cell(l, USED));
	if (read_cpus(l, &node, e) == -1 ||
	    sw_listing_number(l, MEMORY, 0, INFINITY, &node.memory_mb, e) == -1 ||
	    sw_listing_number(l, USED_MEMORY, 0, INFINITY, &used_mb, e) == -1)
		return -1;
	node.name = sw_arena_text(&n->arena, sw_listing_cell(l, NAME));
	node.features = sw_listing_text(l, FEATURES, &n->arena);
	node.state = sw_slurm_node_state(sw_listing_cell(l, STATE));
	node.idle_memory_mb = node.memory_mb - used_mb;
	for (struct sw_node_gres *g = n->gres + node.first_gres; g < n->gres + n->gres_count; g++)
		g->name = node.gres_count == 1
		    ? node.name
		    : sw_arena_printf(&n->arena, "%s/%s", node.name, type_name(g));
	sw_index_add(&n->index, node.name, n->count);
	*SW_APPEND(n->node, n->count, &n->arena) = node;
	return 0;
}

/* A node has a row for each of its partitions. */
static int
read_row(void *context, const struct sw_listing *l, struct sw_error *e)
{
	struct sw_nodes *n = context;

	if (sw_index_find(&n->index, sw_listing_cell(l, NAME)) == SW_NONE &&
	    add_node(n, l, e) == -1)
		return -1;

	size_t i = sw_index_find(&n->index, sw_listing_cell(l, NAME));

	if (i == SW_NONE)
		return 0;

	struct sw_sinfo_node *node = &n->node[i];
	struct sw_gpu_partition p = {sw_arena_text(&n->arena, sw_listing_cell(l, PARTITION)), NAN,
	    sw_slurm_partition_is_open(sw_listing_cell(l, AVAILABLE))};

	node->partitions = sw_list_append(node->partitions, ",", p.name, &n->arena);
	node->reachable |= p.open;
	if (sw_listing_number(l, TIER, 0, INFINITY, &p.tier, e) == -1)
		return -1;
	if (sw_nodes_partition(n, p.name) == NULL)
		*SW_APPEND(n->partition, n->partitions, &n->arena) = p;
	return 0;
}

static size_t
root_of(size_t *parent, size_t i)
{
	while (parent[i] != i)
		i = parent[i] = parent[parent[i]];
	return i;
}

/* Union-find: joins the entries of one type that share a partition. Returns their parents. */
static size_t *
join_pools(struct sw_nodes *n)
{
	size_t *parent = sw_alloc(n->gres_count, sizeof *parent);
	struct sw_index first = {0};

	for (size_t g = 0; g < n->gres_count; g++) {
		parent[g] = g;
		for (struct sw_item p = {.rest = n->node[n->gres[g].node].partitions};
		     sw_list_next(&p, ",");) {
			const char *key = sw_arena_printf(
			    &n->arena, "%s,%.*s", type_name(&n->gres[g]), p.length, p.text);
			size_t older = root_of(parent, sw_index_add(&first, key, g));

			parent[root_of(parent, g)] = older;
		}
	}
	sw_index_free(&first);
	return parent;
}

/* No job can span nodes that share no partition, so those are not one pool. */
static void
name_pools(struct sw_nodes *n)
{
	size_t *parent = join_pools(n);
	struct sw_index types = {0}, split = {0};

	for (size_t g = 0; g < n->gres_count; g++)
		if (parent[g] == g && sw_index_add(&types, type_name(&n->gres[g]), g) != g)
			sw_index_add(&split, type_name(&n->gres[g]), g);
	for (size_t g = 0; g < n->gres_count; g++)
		n->gres[root_of(parent, g)].pool_gpus += n->gres[g].gpus;
	for (size_t g = 0; g < n->gres_count; g++) {
		const char *type = type_name(&n->gres[g]);
		const char *partitions = n->node[n->gres[root_of(parent, g)].node].partitions;

		n->gres[g].pool_gpus = n->gres[root_of(parent, g)].pool_gpus;
		n->gres[g].pool = sw_index_find(&split, type) == SW_NONE
		    ? type
		    : sw_arena_printf(
			  &n->arena, "%s@%.*s", type, (int)strcspn(partitions, ","), partitions);
	}
	sw_index_free(&types);
	sw_index_free(&split);
	free(parent);
}

int
sw_nodes_read(struct sw_nodes *nodes, struct sw_listing *l, int opened, struct sw_error *e)
{
	if (sw_listing_each(l, opened, read_row, nodes, e) == -1)
		return -1;
	if (nodes->count == 0)
		return sw_fail(e, "sinfo: it shows no node that has a gpu in its Gres");
	for (struct sw_sinfo_node *node = nodes->node; node < nodes->node + nodes->count; node++)
		if (!node->reachable && node->state == SW_UP)
			node->state = SW_DRAIN;
	name_pools(nodes);
	return 0;
}

int
sw_nodes_query(struct sw_nodes *nodes, double timeout_s, struct sw_error *e)
{
	static const char *const argv[] = {
	    "sinfo", "--all", "--Node", "--local", "--noconvert", NULL};
	struct sw_listing l;

	sw_nodes_free(nodes);
	return sw_nodes_read(
	    nodes, &l, sw_listing_query(&l, argv, sw_nodes_fields, timeout_s, e), e);
}

const struct sw_gpu_partition *
sw_nodes_partition(const struct sw_nodes *nodes, const char *name)
{
	for (size_t i = 0; i < nodes->partitions; i++)
		if (strcmp(nodes->partition[i].name, name) == 0)
			return &nodes->partition[i];
	return NULL;
}

double
sw_nodes_tier(const struct sw_nodes *nodes, const struct sw_slurm_job *job)
{
	double tier = -1;

	for (size_t i = 0; i < nodes->partitions; i++)
		if (nodes->partition[i].open &&
		    sw_list_has(job->partition, nodes->partition[i].name))
			tier = fmax(tier, nodes->partition[i].tier);
	return tier;
}

double
sw_nodes_top_tier(const struct sw_nodes *nodes)
{
	double tier = 0;

	for (size_t i = 0; i < nodes->partitions; i++)
		tier = fmax(tier, nodes->partition[i].tier);
	return tier;
}

bool
sw_nodes_usable_by(const struct sw_nodes *nodes, size_t gres, const struct sw_slurm_job *job)
{
	const struct sw_node_gres *g = &nodes->gres[gres];

	return (job->type == NULL || sw_name_order(job->type, g->type) == 0) &&
	    sw_lists_overlap(job->partition, nodes->node[g->node].partitions);
}

bool
sw_nodes_needs_several_pools(const struct sw_nodes *nodes, const struct sw_slurm_job *job)
{
	int gpus = 0;

	for (size_t g = 0; g < nodes->gres_count; g++) {
		if (!sw_nodes_usable_by(nodes, g, job))
			continue;
		if (nodes->gres[g].pool_gpus >= job->gpus)
			return false;
		gpus += nodes->gres[g].gpus;
	}
	return gpus >= job->gpus;
}

const struct sw_sinfo_node *const *
sw_nodes_list(
    const struct sw_nodes *nodes, const char *hosts, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_hosts list = {0};

	if (sw_slurm_hosts(hosts, &list, arena, e) == -1)
		return NULL;

	const struct sw_sinfo_node **node =
	    sw_arena_alloc(arena, (list.count + 1) * sizeof(const struct sw_sinfo_node *));

	for (size_t i = 0, count = 0, n; i < list.count; i++)
		if ((n = sw_index_find(&nodes->index, list.name[i])) != SW_NONE)
			node[count++] = &nodes->node[n];
	return node;
}

void
sw_nodes_free(struct sw_nodes *nodes)
{
	sw_index_free(&nodes->index);
	sw_arena_free(&nodes->arena);
	*nodes = (struct sw_nodes){0};
}
