#include "place/node_state.h"

#include <math.h>
#include <stdlib.h>

#include "model/fit.h"

static const struct sw_resources closed = {0, -1, -1};

static void
update(struct sw_node_state_table *state, int at)
{
	const struct sw_node *node = state->cluster->located[at];
	const struct sw_node_usage *usage = &state->usage[at];
	struct sw_resources *tree = state->tree[node->gpus > 0];
	size_t i = state->leaves + (size_t)at;

	tree[i] = node->state == SW_UP && usage->reserved == NULL ? usage->free : closed;
	for (i /= 2; i > 0; i /= 2) {
		tree[i].cpus = fmax(tree[2 * i].cpus, tree[2 * i + 1].cpus);
		tree[i].mem_gib = fmax(tree[2 * i].mem_gib, tree[2 * i + 1].mem_gib);
	}
}

static void
give(struct sw_node_state_table *state, int at, struct sw_resources resources, int sign)
{
	const struct sw_node *node = state->cluster->located[at];

	sw_resources_add(&state->usage[at].free, resources, sign);
	state->rack_gpus[node->in[SW_BY_RACK]] += node->state == SW_UP ? sign * resources.gpus : 0;
	update(state, at);
}

void
sw_node_state_init(struct sw_node_state_table *state, const struct sw_cluster *cluster)
{
	*state = (struct sw_node_state_table){.cluster = cluster,
	    .usage = sw_alloc(cluster->nodes, sizeof *state->usage),
	    .taken = sw_alloc((size_t)cluster->gpus, sizeof *state->taken),
	    .rack_gpus = sw_alloc(cluster->nodes, sizeof *state->rack_gpus),
	    .leaves = 1};
	while (state->leaves < cluster->nodes)
		state->leaves *= 2;
	for (size_t k = 0; k < SW_COUNT(state->tree); k++) {
		state->tree[k] = sw_alloc(2 * state->leaves, sizeof closed);
		for (size_t i = 0; i < 2 * state->leaves; i++)
			state->tree[k][i] = closed;
	}
	for (int at = 0; at < (int)cluster->nodes; at++) {
		state->usage[at].allocation = SW_NONE;
		give(state, at, sw_node_resources(cluster->located[at]), 1);
	}
}

/* Adds to the job's part of a node. */
static void
add_allocation(
    struct sw_node_state_table *state, const struct sw_node *node, struct sw_job *job, bool movable)
{
	struct sw_node_usage *usage = &state->usage[node->in[SW_BY_NODE]];

	if (usage->allocation == SW_NONE || state->allocation[usage->allocation].job != job) {
		state->allocation = sw_grow(state->allocation, &state->room, state->allocations + 1,
		    sizeof *state->allocation);
		state->allocation[state->allocations] =
		    (struct sw_node_allocation){job, 0, movable, usage->allocation};
		usage->allocation = state->allocations++;
	}
	state->allocation[usage->allocation].part++;
}

/* A lease may have GPUs that its job no longer asks for, so they are counted by the place. */
static struct sw_resources
use_of(const struct sw_job *job, const struct sw_gpus *place, int part)
{
	struct sw_resources use = sw_shape_use(job, part);

	use.gpus = place->count > 0 ? part : 0;
	return use;
}

void
sw_node_state_take(struct sw_node_state_table *state, struct sw_job *job,
    const struct sw_gpus *place, bool movable)
{
	for (int i = 0; i == 0 || i < place->count; i++) {
		const struct sw_node *node = sw_fit_node(state->cluster, place, i);

		if (node == NULL || (place->count > 0 && state->taken[place->gpu[i]]))
			continue;
		if (place->count > 0)
			state->taken[place->gpu[i]] = true;
		add_allocation(state, node, job, movable);
		give(state, node->in[SW_BY_NODE], use_of(job, place, 1), -1);
	}
}

void
sw_node_state_release(struct sw_node_state_table *state, const struct sw_job *job)
{
	const struct sw_gpus *place = &job->place;

	for (int i = 0; i == 0 || i < place->count; i++) {
		int at = sw_fit_node(state->cluster, place, i)->in[SW_BY_NODE];

		if (place->count > 0)
			state->taken[place->gpu[i]] = false;
		for (size_t t = state->usage[at].allocation; t != SW_NONE;
		     t = state->allocation[t].next)
			if (state->allocation[t].job == job) {
				state->allocation[t].job = NULL;
				give(state, at, use_of(job, place, state->allocation[t].part), 1);
			}
	}
}

void
sw_node_state_reserve(struct sw_node_state_table *state, int at, const struct sw_job *gang)
{
	state->usage[at].reserved = gang;
	update(state, at);
}

int
sw_node_state_first_fit(const struct sw_node_state_table *state, const struct sw_job *job,
    bool with_gpus, int from, int to)
{
	const struct sw_resources *tree = state->tree[with_gpus];

	/* Down into a span that may have the room, and else on to the next span on the right. */
	for (size_t i = state->leaves + (size_t)from; from < to;) {
		if (tree[i].cpus > closed.cpus && sw_shape_part_that_fits(job, tree[i]) > 0) {
			if (i < state->leaves) {
				i *= 2;
				continue;
			}

			int at = (int)(i - state->leaves);

			if (at >= to || sw_fit_type(job, state->cluster->located[at]->type))
				return at < to ? at : -1;
		}
		while (i % 2 == 1)
			i /= 2;
		if (i++ == 0)
			break;
	}
	return -1;
}

void
sw_node_state_free(struct sw_node_state_table *state)
{
	free(state->usage);
	free(state->taken);
	free(state->rack_gpus);
	free(state->allocation);
	free(state->tree[0]);
	free(state->tree[1]);
	*state = (struct sw_node_state_table){0};
}
