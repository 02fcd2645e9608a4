#include "slurm-sched/backfill_queue.h"

#include <string.h>

/* A state is a word and perhaps flags, such as MIXED+DRAIN. One that is POWERED_DOWN can wake. */
static int
state_of(const char *text)
{
	if (text == NULL)
		return SW_UP;
	if (strncmp(text, "DOWN", 4) == 0 || strncmp(text, "FUTURE", 6) == 0)
		return SW_DOWN;
	return strstr(text, "DRAIN") != NULL || strstr(text, "FAIL") != NULL ? SW_DRAIN : SW_UP;
}

int
sw_nodes_of_config(
    struct sw_cluster *cluster, const struct sw_slurm_config *config, struct sw_error *e)
{
	double all = 0;

	*cluster = (struct sw_cluster){.node = sw_alloc(config->nodes, sizeof *cluster->node)};
	for (size_t n = 0; n < config->nodes; n++) {
		const struct sw_slurm_node *from = &config->node[n];
		struct sw_tres gres;
		const char *type;

		if (sw_tres_gres(from->gres, &gres, e) == -1)
			return sw_fail_in(e, "%s: %.80s: Gres", config->file, from->name);

		double gpus = sw_tres_gpus(&gres, &type);

		if (gpus > SW_MAX_NODE_GPUS || (all += gpus) > SW_MAX_GPUS)
			return sw_fail(
			    e, "%s: %.80s: Gres: too many GPUs", config->file, from->name);
		if (gpus >= 1)
			cluster->node[cluster->nodes++] =
			    (struct sw_node){.name = sw_arena_text(&cluster->arena, from->name),
				.type = type != NULL ? sw_arena_text(&cluster->arena, type) : NULL,
				.gpus = (int)gpus,
				.state = state_of(from->state)};
	}
	if (cluster->nodes == 0)
		return sw_fail(
		    e, "%s: no node has GPUs: add scontrol show node to it", config->file);
	sw_cluster_index(cluster);
	return 0;
}
