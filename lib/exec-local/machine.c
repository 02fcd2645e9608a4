#include "exec-local/machine.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/list.h"
#include "base/number.h"
#include "exec-local/request.h"

/* "NVIDIA GeForce RTX 4090" becomes "rtx-4090". */
static const char *
type_of(const char *model, struct sw_arena *arena)
{
	char *words = sw_arena_text(arena, model);
	const char *type = NULL, *rest = words;

	for (char *c = words; *c != '\0'; c++)
		*c = isalnum((unsigned char)*c) ? (char)tolower((unsigned char)*c) : ' ';
	for (char *word; (word = sw_list_take(&rest, " ", arena)) != NULL;)
		if (!sw_list_has("nvidia,geforce,amd", word))
			type = sw_list_append(type, "-", word, arena);
	return type;
}

/* A GPU whose model is not known joins its neighbour. */
int
sw_machine_write(
    struct sw_state *state, const struct sw_machine_gpu *gpu, int gpus, struct sw_error *e)
{
	struct sw_cluster cluster = {sw_alloc((size_t)gpus, sizeof *cluster.node), 1};
	char name[SW_REQUEST_NAME + 1] = "";
	struct sw_node *node = cluster.node;

	gethostname(name, sizeof name - 1);
	name[strcspn(name, ".")] = '\0';

	const char *host = sw_request_name_ok(name) ? name : "localhost";

	for (int i = 0; i < gpus; i++) {
		const char *type =
		    gpu[i].model != NULL ? type_of(gpu[i].model, &state->arena) : NULL;

		if (node->type != NULL && type != NULL && strcmp(type, node->type) != 0)
			node = &cluster.node[cluster.nodes++];
		if (node->gpus++ == 0)
			node->name = sw_arena_printf(&state->arena, "%s-%d", host, i);
		node->type = type != NULL ? type : node->type;
		if (gpu[i].mem_gib > 0 &&
		    (node->gpu_mem_gib == 0 || gpu[i].mem_gib < node->gpu_mem_gib))
			node->gpu_mem_gib = gpu[i].mem_gib;
	}
	if (cluster.nodes == 1) {
		node->name = host;
		node->type = NULL;
	}

	int status = sw_cluster_write(&cluster, sw_state_path(state, "cluster.tsv"), e);

	free(cluster.node);
	return status;
}

int
sw_machine_read(struct sw_cluster *cluster, struct sw_state *state, struct sw_error *e)
{
	const char *path = sw_state_path(state, "cluster.tsv");
	double cpus = (double)sysconf(_SC_NPROCESSORS_ONLN);
	double mem_gib =
	    (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE) / (1 << 30);

	if (sw_cluster_read(cluster, path, e) == -1)
		return -1;
	if (cluster->nodes != 1 && (cluster->pools == 1 || cluster->gpus == 0))
		return sw_fail(
		    e, "%s: it has %zu nodes, and this machine is one", path, cluster->nodes);
	for (struct sw_node *node = cluster->node; node < cluster->node + cluster->nodes; node++) {
		double part = cluster->nodes > 1 ? (double)node->gpus / cluster->gpus : 1;

		if (!(node->cpus > 0))
			node->cpus = sw_number_round(part * cpus, 2);
		if (!(node->mem_gib > 0))
			node->mem_gib = sw_number_round(part * mem_gib, 2);
	}
	sw_cluster_index(cluster);
	return 0;
}

/* A run keeps its GPUs if the admin renames the only node. */
int
sw_machine_next_gpu(const struct sw_cluster *cluster, const char **place)
{
	struct sw_gpu_name gpu;

	if (!sw_gpus_next(place, &gpu))
		return -1;
	for (const struct sw_node *node = cluster->node; node < cluster->node + cluster->nodes;
	     node++)
		if (strncmp(node->name, gpu.node, (size_t)gpu.length) == 0 &&
		    node->name[gpu.length] == '\0')
			return node->first + gpu.index;
	return gpu.index;
}
