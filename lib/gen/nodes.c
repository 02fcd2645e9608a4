#include "gen/nodes.h"

#include <math.h>
#include <stdlib.h>

#include "model/shape.h"

#define UTILIZATION 0.8
enum { NODE_GPUS = 8, NODE_CPUS = 64, NODE_GIB = 256, RACK_NODES = 32, ZONES = 3 };

/* The nodes without GPUs, or those with. */
struct kind {
	const char *name;
	struct sw_resources stock;
	double demand; /* in nodes, on average while jobs arrive */
	double widest; /* the nodes that one row needs */
	int nodes;
};

/* Makes the kind's node large enough that a row's CPUs and memory strand none of its GPUs. */
static void
enlarge(struct kind *kind, const struct sw_job *job)
{
	if (job->gpus > 0 && job->pod_gpus > kind->stock.gpus)
		kind->stock.gpus = job->pod_gpus;

	struct sw_resources use = sw_shape_use(job, job->gpus > 0 ? kind->stock.gpus : 1);

	kind->stock.cpus = fmax(kind->stock.cpus, ceil(use.cpus));
	kind->stock.mem_gib = fmax(kind->stock.mem_gib, ceil(use.mem_gib));
}

static void
add_demand(struct kind *kind, const struct sw_drawn *row, double span_s)
{
	struct sw_resources use = sw_shape_use(&row->job, sw_shape_size(&row->job));
	double nodes = use.gpus > 0
	    ? (double)use.gpus / kind->stock.gpus
	    : fmax(use.cpus / kind->stock.cpus, use.mem_gib / kind->stock.mem_gib);

	kind->demand += nodes * fmin(1, sw_drawn_s(row) / span_s);
	kind->widest = fmax(kind->widest, fmax(1, ceil(nodes)));
}

/* Racks are as even as may be, hold the widest gang, and go to the zones in turn. */
static void
add_nodes(struct sw_cluster *cluster, const struct kind *kind)
{
	int racks = (int)fmax(1,
	    fmin(kind->nodes / kind->widest, fmax(ZONES, floor((double)kind->nodes / RACK_NODES))));

	for (int i = 0; i < kind->nodes; i++) {
		int rack = (int)((double)i * racks / kind->nodes);

		cluster->node[cluster->nodes++] = (struct sw_node){
		    .name = sw_arena_printf(&cluster->arena, "%s%d", kind->name, i + 1),
		    .rack = sw_arena_printf(&cluster->arena, "%s-rack%d", kind->name, rack + 1),
		    .zone = sw_arena_printf(&cluster->arena, "zone%d", rack % ZONES + 1),
		    .gpus = kind->stock.gpus,
		    .cpus = kind->stock.cpus,
		    .mem_gib = kind->stock.mem_gib};
	}
}

int
sw_nodes_write(
    const struct sw_drawn *row, size_t count, int nodes, const char *path, struct sw_error *e)
{
	struct kind kind[] = {
	    {"cpu", {0, NODE_CPUS, NODE_GIB}}, {"gpu", {NODE_GPUS, NODE_CPUS, NODE_GIB}}};
	struct sw_cluster cluster = {0};
	double span_s = count > 0 ? fmax(1, row[count - 1].job.submit) : 1, need[2];

	for (size_t i = 0; i < count; i++)
		enlarge(&kind[row[i].job.gpus > 0], &row[i].job);
	for (size_t i = 0; i < count; i++)
		add_demand(&kind[row[i].job.gpus > 0], &row[i], span_s);
	for (size_t k = 0; k < 2; k++)
		need[k] = fmax(ceil(kind[k].demand / UTILIZATION), kind[k].widest);
	if (nodes > 0) {
		double share = need[1] > 0 ? need[1] / (need[0] + need[1]) : 0;

		need[1] = fmin(fmax(round(nodes * share), kind[1].widest), nodes - (need[0] > 0));
		need[0] = nodes - need[1];
	}
	if (need[0] + need[1] > SW_MAX_NODES || need[1] * kind[1].stock.gpus > SW_MAX_GPUS)
		return sw_fail(e, "%s: %.0f nodes are too many; give fewer with --nodes", path,
		    need[0] + need[1]);
	cluster.node = sw_alloc((size_t)(need[0] + need[1]), sizeof *cluster.node);
	for (size_t k = 0; k < 2; k++) {
		kind[k].nodes = (int)need[k];
		kind[k].widest = fmax(1, kind[k].widest);
		add_nodes(&cluster, &kind[k]);
	}

	int status = sw_cluster_write(&cluster, path, e);

	sw_cluster_free(&cluster);
	return status;
}
