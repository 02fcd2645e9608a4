#include "slurm-sched/backfill_queue.h"

#include <string.h>

#define TYPED "gres/gpu:"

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

static void
add_node(struct sw_cluster *cluster, size_t *room, const struct sw_slurm_node *from,
    const char *type, double gpus, bool mixed)
{
	struct sw_arena *arena = &cluster->arena;

	if (gpus < 1)
		return;
	cluster->node = sw_grow(cluster->node, room, cluster->nodes + 1, sizeof *cluster->node);
	cluster->node[cluster->nodes++] = (struct sw_node){.name = mixed
		? sw_arena_printf(arena, "%s/%s", from->name, type != NULL ? type : "gpu")
		: sw_arena_text(arena, from->name),
	    .type = type != NULL ? sw_arena_text(arena, type) : NULL,
	    .gpus = (int)gpus,
	    .state = state_of(from->state)};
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
	if (cluster->nodes == 0)
		return sw_fail(
		    e, "%s: no node has GPUs: add scontrol show node to it", config->file);
	sw_cluster_index(cluster);
	return 0;
}
