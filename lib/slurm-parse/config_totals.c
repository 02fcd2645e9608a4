/* Totals, look-ups and clean-up for a configuration that config.c has read. */
#include <math.h>
#include <strings.h>

#include "slurm-parse/config.h"

static double
cpus_of(const struct sw_slurm_node *node)
{
	return node->cpus > 0 ? node->cpus
			      : node->boards * node->sockets * node->cores * node->threads;
}

static int
add_node(struct sw_tres *total, const struct sw_slurm_node *node, struct sw_error *e)
{
	struct sw_tres own;

	if (sw_tres_gres(node->gres, &own, e) == -1 ||
	    sw_tres_add(&own, "cpu", cpus_of(node), e) == -1 ||
	    sw_tres_add(&own, "mem", node->memory, e) == -1 ||
	    sw_tres_add(&own, "node", 1, e) == -1)
		return sw_fail_in(e, "%.80s", node->name);
	for (int i = 0; i < own.count; i++)
		if (sw_tres_add(total, own.item[i].name, own.item[i].value, e) == -1)
			return -1;
	return 0;
}

static int
list_hosts(struct sw_slurm_config *c, struct sw_partition *p, struct sw_error *e)
{
	if (p->nodes == NULL || strcasecmp(p->nodes, "ALL") != 0)
		return sw_slurm_hosts(p->nodes, &p->hosts, &c->arena, e);
	for (size_t n = 0; n < c->nodes; n++)
		*SW_APPEND(p->hosts.name, p->hosts.count, &c->arena) = c->node[n].name;
	return 0;
}

/* A partition's total stays unknown unless every one of its nodes is described. */
static int
sum_partition(const struct sw_slurm_config *c, struct sw_partition *p, struct sw_error *e)
{
	struct sw_index seen = {0};
	int status = 0;

	for (size_t h = 0; h < p->hosts.count && status == 0; h++) {
		size_t i = sw_index_find(&c->node_index, p->hosts.name[h]);

		if (i == SW_NONE) {
			p->total.count = 0;
			break;
		}
		if (sw_index_add(&seen, p->hosts.name[h], h) == h)
			status = add_node(&p->total, &c->node[i], e);
	}
	sw_index_free(&seen);
	return status;
}

/* If no nodes are described, take the totals from a partition that includes every node. */
static void
sum_cluster(struct sw_slurm_config *c)
{
	struct sw_index seen = {0};

	c->all_nodes = (double)c->nodes;
	for (size_t i = 0; i < c->nodes; i++)
		c->all_cpus += cpus_of(&c->node[i]);
	if (c->nodes > 0)
		return;
	for (size_t i = 0; i < c->partitions; i++)
		for (size_t h = 0; h < c->partition[i].hosts.count; h++)
			sw_index_add(&seen, c->partition[i].hosts.name[h], h);
	for (size_t i = 0; i < c->partitions; i++)
		if (c->partition[i].hosts.count == seen.count) {
			c->all_nodes = (double)seen.count;
			c->all_cpus = sw_tres_get(&c->partition[i].total, "cpu");
		}
	sw_index_free(&seen);
}

int
sw_slurm_config_sum(struct sw_slurm_config *config, struct sw_error *e)
{
	for (size_t i = 0; i < config->partitions; i++) {
		struct sw_partition *p = &config->partition[i];

		if (list_hosts(config, p, e) == -1 ||
		    (p->total.count == 0 && sum_partition(config, p, e) == -1))
			return sw_fail_in(e, "%s: partition %.80s", config->file, p->name);
		config->top_factor = fmax(config->top_factor, p->factor);
	}
	sum_cluster(config);
	return 0;
}

const struct sw_partition *
sw_slurm_partition(const struct sw_slurm_config *config, const char *name)
{
	size_t i = name != NULL ? sw_index_find(&config->partition_index, name) : SW_NONE;

	for (size_t k = 0; name == NULL && k < config->partitions; k++)
		if (config->partition[k].is_default)
			i = k;
	return i == SW_NONE ? NULL : &config->partition[i];
}

void
sw_slurm_config_free(struct sw_slurm_config *config)
{
	sw_index_free(&config->parameter_index);
	sw_index_free(&config->node_index);
	sw_index_free(&config->partition_index);
	sw_arena_free(&config->arena);
	*config = (struct sw_slurm_config){0};
}
