/* A cluster that suits a drawn trace. */
#include <math.h>

#include "gen/draw.h"
#include "model/shape.h"

#define UTILIZATION 0.8
enum { NODE_GPUS = 8, NODE_CPUS = 64, NODE_GIB = 256, RACK_NODES = 32, ZONES = 3 };

/* The nodes without GPUs, or those with. */
struct node_pool {
	const char *name;
	struct sw_resources capacity;
	double demand; /* in nodes, on average while jobs arrive */
	double widest; /* the most nodes that any one job needs */
	int nodes;
};

/* Gives the pool's nodes enough CPUs and memory that this job could use all of a node's GPUs. */
static void
enlarge(struct node_pool *pool, const struct sw_job *job)
{
	if (job->gpus > 0 && job->shape.pod_gpus > pool->capacity.gpus)
		pool->capacity.gpus = job->shape.pod_gpus;

	struct sw_resources use = sw_shape_use(job, job->gpus > 0 ? pool->capacity.gpus : 1);

	pool->capacity.cpus = fmax(pool->capacity.cpus, ceil(use.cpus));
	pool->capacity.mem_gib = fmax(pool->capacity.mem_gib, ceil(use.mem_gib));
}

static void
add_demand(struct node_pool *pool, const struct sw_drawn *row, double span_s)
{
	struct sw_resources use = sw_shape_use(&row->job, sw_shape_size(&row->job));
	double nodes = use.gpus > 0
	    ? (double)use.gpus / pool->capacity.gpus
	    : fmax(use.cpus / pool->capacity.cpus, use.mem_gib / pool->capacity.mem_gib);

	pool->demand += nodes * fmin(1, sw_drawn_s(row) / span_s);
	pool->widest = fmax(pool->widest, fmax(1, ceil(nodes)));
}

/* Racks are nearly equal, each holds the widest gang, and they are dealt to the zones in turn. */
static void
add_nodes(struct sw_cluster *cluster, const struct node_pool *pool)
{
	int racks = (int)fmax(1,
	    fmin(pool->nodes / pool->widest, fmax(ZONES, floor((double)pool->nodes / RACK_NODES))));

	for (int i = 0; i < pool->nodes; i++) {
		int rack = (int)((double)i * racks / pool->nodes);

		cluster->node[cluster->nodes++] = (struct sw_node){
		    .name = sw_arena_printf(&cluster->arena, "%s%d", pool->name, i + 1),
		    .rack = sw_arena_printf(&cluster->arena, "%s-rack%d", pool->name, rack + 1),
		    .zone = sw_arena_printf(&cluster->arena, "zone%d", rack % ZONES + 1),
		    .gpus = pool->capacity.gpus,
		    .cpus = pool->capacity.cpus,
		    .mem_gib = pool->capacity.mem_gib};
	}
}

int
sw_nodes_write(
    const struct sw_drawn *row, size_t count, int nodes, const char *path, struct sw_error *e)
{
	struct node_pool pool[] = {
	    {"cpu", {0, NODE_CPUS, NODE_GIB}}, {"gpu", {NODE_GPUS, NODE_CPUS, NODE_GIB}}};
	struct sw_cluster cluster = {0};
	double span_s = count > 0 ? fmax(1, row[count - 1].job.submit) : 1, need[2];

	for (size_t i = 0; i < count; i++)
		enlarge(&pool[row[i].job.gpus > 0], &row[i].job);
	for (size_t i = 0; i < count; i++)
		add_demand(&pool[row[i].job.gpus > 0], &row[i], span_s);
	for (size_t k = 0; k < 2; k++)
		need[k] = fmax(ceil(pool[k].demand / UTILIZATION), pool[k].widest);
	if (nodes > 0) {
		double share = need[1] > 0 ? need[1] / (need[0] + need[1]) : 0;

		need[1] = fmin(fmax(round(nodes * share), pool[1].widest), nodes - (need[0] > 0));
		need[0] = nodes - need[1];
	}
	if (need[0] + need[1] > SW_MAX_NODES || need[1] * pool[1].capacity.gpus > SW_MAX_GPUS)
		return sw_fail(e, "%s: %.0f nodes are too many; give fewer with --nodes", path,
		    need[0] + need[1]);
	cluster.node = sw_alloc((size_t)(need[0] + need[1]), sizeof *cluster.node);
	for (size_t k = 0; k < 2; k++) {
		pool[k].nodes = (int)need[k];
		pool[k].widest = fmax(1, pool[k].widest);
		add_nodes(&cluster, &pool[k]);
	}

	int status = sw_cluster_write(&cluster, path, e);

	sw_cluster_free(&cluster);
	return status;
}
