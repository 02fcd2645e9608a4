#include "place/vacancy.h"

#include <stdlib.h>

static int
bucket(const struct sw_vacancy *v, int pool, int free_gpus)
{
	return pool * (v->largest + 1) + free_gpus;
}

static void
bucket_insert(struct sw_vacancy *v, int node)
{
	int s = bucket(v, v->cluster->node[node].pool, v->free[node]);

	v->previous[node] = -1;
	v->next[node] = v->head[s];
	if (v->head[s] != -1)
		v->previous[v->head[s]] = node;
	v->head[s] = node;
	v->bucket_size[s]++;
}

static void
bucket_remove(struct sw_vacancy *v, int node)
{
	int s = bucket(v, v->cluster->node[node].pool, v->free[node]);

	*(v->previous[node] == -1 ? &v->head[s] : &v->next[v->previous[node]]) = v->next[node];
	if (v->next[node] != -1)
		v->previous[v->next[node]] = v->previous[node];
	v->bucket_size[s]--;
}

void
sw_vacancy_init(struct sw_vacancy *v, const struct sw_cluster *cluster)
{
	*v = (struct sw_vacancy){.cluster = cluster,
	    .taken = sw_alloc((size_t)cluster->gpus, sizeof *v->taken),
	    .free = sw_alloc(cluster->nodes, sizeof *v->free),
	    .pool_free = sw_alloc((size_t)cluster->pools, sizeof *v->pool_free),
	    .next = sw_alloc(cluster->nodes, sizeof *v->next),
	    .previous = sw_alloc(cluster->nodes, sizeof *v->previous)};
	for (size_t n = 0; n < cluster->nodes; n++)
		if (cluster->node[n].gpus > v->largest)
			v->largest = cluster->node[n].gpus;

	size_t buckets = (size_t)bucket(v, cluster->pools, 0);

	v->head = sw_alloc(buckets, sizeof *v->head);
	v->bucket_size = sw_alloc(buckets, sizeof *v->bucket_size);
	for (size_t s = 0; s < buckets; s++)
		v->head[s] = -1;
	for (int n = (int)cluster->nodes - 1; n >= 0; n--) {
		const struct sw_node *node = &cluster->node[n];

		v->free[n] = node->state == SW_UP ? node->gpus : 0;
		v->pool_free[node->pool] += v->free[n];
		for (int i = v->free[n]; i < node->gpus; i++)
			v->taken[node->first + i] = true;
		bucket_insert(v, n);
	}
}

static void
take(struct sw_vacancy *v, int gpu)
{
	int node = v->cluster->node_of[gpu];

	bucket_remove(v, node);
	v->taken[gpu] = true;
	v->free[node]--;
	v->pool_free[v->cluster->node[node].pool]--;
	bucket_insert(v, node);
}

void
sw_vacancy_take(struct sw_vacancy *v, const struct sw_gpus *place)
{
	for (int i = 0; i < place->count; i++)
		if (place->gpu[i] != -1 && !v->taken[place->gpu[i]])
			take(v, place->gpu[i]);
}

/* Takes up to `count` of a node's GPUs, the lowest first, and returns how many. */
static int
take_from(struct sw_vacancy *v, int node, int count, int *gpu)
{
	int n = 0;

	for (int g = v->cluster->node[node].first; n < count && v->free[node] > 0; g++)
		if (!v->taken[g]) {
			take(v, g);
			gpu[n++] = g;
		}
	return n;
}

/* The tightest node that holds `count`, or failing that the roomiest. */
static int
best_node(const struct sw_vacancy *v, int pool, int count)
{
	const int *head = &v->head[bucket(v, pool, 0)];

	for (int room = count; room <= v->largest; room++)
		if (head[room] != -1)
			return head[room];

	int room = count < v->largest ? count : v->largest;

	while (head[room] == -1)
		room--;
	return head[room];
}

void
sw_vacancy_pack(struct sw_vacancy *v, int pool, int count, int *gpu)
{
	for (int n = 0; n < count;)
		n += take_from(v, best_node(v, pool, count - n), count - n, gpu + n);
}

static int
fewest_nodes(const struct sw_vacancy *v, int pool, int count)
{
	int nodes = 0;

	for (int room = v->largest; room > 0 && count > 0; room--) {
		int wanted = (count + room - 1) / room,
		    there = v->bucket_size[bucket(v, pool, room)];
		int used = wanted < there ? wanted : there;

		nodes += used;
		count -= used * room;
	}
	return nodes;
}

/* Lists the distinct nodes of a place, and returns how many; or 0 if one is not of the pool. */
static int
list_nodes(const struct sw_cluster *cluster, int pool, const struct sw_gpus *place, int *node)
{
	int nodes = 0;

	for (int i = 0; i < place->count; i++) {
		if (place->gpu[i] == -1 ||
		    cluster->node[cluster->node_of[place->gpu[i]]].pool != pool)
			return 0;

		int k = nodes - 1;

		while (k >= 0 && node[k] != cluster->node_of[place->gpu[i]])
			k--;
		if (k < 0)
			node[nodes++] = cluster->node_of[place->gpu[i]];
	}
	return nodes;
}

bool
sw_vacancy_return(struct sw_vacancy *v, int pool, const struct sw_gpus *former, int *gpu)
{
	int *node = sw_alloc((size_t)former->count, sizeof *node);
	int nodes = list_nodes(v->cluster, pool, former, node), room = 0, n = 0;

	for (int k = 0; k < nodes; k++)
		room += v->free[node[k]];

	bool possible = room >= former->count && nodes <= fewest_nodes(v, pool, former->count);

	for (int i = 0; possible && i < former->count; i++)
		if (!v->taken[former->gpu[i]]) {
			take(v, former->gpu[i]);
			gpu[n++] = former->gpu[i];
		}
	for (int k = 0; possible && k < nodes; k++)
		n += take_from(v, node[k], former->count - n, gpu + n);
	free(node);
	return possible;
}

void
sw_vacancy_free(struct sw_vacancy *v)
{
	free(v->taken);
	free(v->free);
	free(v->pool_free);
	free(v->head);
	free(v->bucket_size);
	free(v->next);
	free(v->previous);
	*v = (struct sw_vacancy){0};
}
