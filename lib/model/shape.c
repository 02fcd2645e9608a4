#include "model/shape.h"

#include <limits.h>
#include <math.h>
#include <string.h>

#include "base/list.h"

int
sw_shape_size(const struct sw_job *job)
{
	return job->gpus > 0 ? sw_job_width(job) : 1;
}

/* The size at which the job uses its `cpus` and its `mem_gib`. */
static double
own_size(const struct sw_job *job)
{
	return job->gpus > 0 ? job->gpus : 1;
}

struct sw_resources
sw_shape_use(const struct sw_job *job, int part)
{
	double fraction = part / own_size(job);

	return (struct sw_resources){job->gpus > 0 ? part : 0,
	    job->shape.cpus > 0 ? job->shape.cpus * fraction : 0,
	    job->shape.mem_gib > 0 ? job->shape.mem_gib * fraction : 0};
}

int
sw_shape_pod(const struct sw_job *job)
{
	if (job->shape.spread == SW_BY_NODE || job->gpus == 0 || job->shape.max_nodes == 1)
		return sw_shape_size(job);
	return job->shape.pod_gpus > 0 ? job->shape.pod_gpus : 1;
}

int
sw_shape_min_nodes(const struct sw_job *job)
{
	return job->shape.min_nodes > 1 ? job->shape.min_nodes : 1;
}

int
sw_shape_max_nodes(const struct sw_job *job)
{
	return job->shape.max_nodes > 0 ? job->shape.max_nodes : INT_MAX;
}

int
sw_shape_fewest_nodes(const struct sw_job *job, const struct sw_pool *pool)
{
	int nodes = pool->largest > 0 ? (sw_shape_size(job) - 1) / pool->largest + 1 : 1;

	return nodes > job->shape.min_nodes ? nodes : job->shape.min_nodes;
}

int
sw_shape_next_part(const struct sw_job *job, int rest, int nodes)
{
	int others = job->shape.min_nodes - nodes - 1;

	return others > 0 ? (int)fmax(0, rest - (double)others * sw_shape_pod(job)) : rest;
}

int
sw_shape_part_that_fits(const struct sw_job *job, struct sw_resources resources)
{
	int size = sw_shape_size(job), pod = sw_shape_pod(job);
	bool joins = resources.shared_gib + SW_SHAPE_SLACK >= job->shape.gpu_mem_gib &&
	    job->shape.gpu_mem_gib > 0;
	int part = job->gpus > 0 && resources.gpus < size && !joins ? resources.gpus : size;
	double cpus = (resources.cpus + SW_SHAPE_SLACK) * own_size(job);
	double mem_gib = (resources.mem_gib + SW_SHAPE_SLACK) * own_size(job);

	if (job->shape.cpus > 0 && job->shape.cpus * part > cpus)
		part = (int)fmax(0, cpus / job->shape.cpus);
	if (job->shape.mem_gib > 0 && job->shape.mem_gib * part > mem_gib)
		part = (int)fmax(0, mem_gib / job->shape.mem_gib);
	return part <= 0 ? 0 : pod == 1 ? part : part - part % pod;
}

bool
sw_shape_has_features(const struct sw_job *job, const char *features)
{
	bool met = false;

	for (const char *p = job->shape.features; p != NULL; p++) {
		struct sw_item item = {.rest = p};

		met = met || (sw_list_next(&item, ",|") && sw_list_has_item(features, item));
		p += strcspn(p, ",|");
		if (*p == '\0' || (*p == ',' && !met))
			return met;
		met &= *p == '|';
	}
	return true;
}

static bool
same_domain(const struct sw_job *job, const struct sw_node_group *a, const struct sw_node_group *b)
{
	if (job->shape.same_rack || job->shape.spread == SW_BY_RACK)
		return a->rack == b->rack;
	return job->shape.spread != SW_BY_ZONE || a->zone == b->zone;
}

/* Whether some groups of nodes hold the job. Their largest offers are taken first. */
static bool
holds(const struct sw_job *job, const struct sw_node_group *first, const struct sw_node_group *end,
    bool all_up)
{
	double rest = sw_shape_size(job), nodes = 0, most = sw_shape_max_nodes(job);

	for (int below = INT_MAX; below > 0 && nodes < most;) {
		double count = 0;
		int part = 0;

		for (const struct sw_node_group *g = first; g < end; g++) {
			int offer = sw_shape_part_that_fits(job, g->resources);

			if (offer == 0 || offer < part || offer >= below ||
			    !sw_shape_has_features(job, g->features))
				continue;
			count = fmin(
			    (offer > part ? 0 : count) + (all_up ? g->nodes : g->up), most - nodes);
			part = offer;
			if (count * part >= rest && nodes + count >= sw_shape_min_nodes(job))
				return true;
		}
		rest -= count * part;
		nodes += count;
		below = part;
	}
	return false;
}

bool
sw_shape_fits(const struct sw_job *job, const struct sw_pool *pool, bool all_up)
{
	bool whole = !job->shape.same_rack && job->shape.spread != SW_BY_RACK &&
	    job->shape.spread != SW_BY_ZONE;
	int size = sw_shape_size(job);

	if (size % sw_shape_pod(job) != 0 || sw_shape_next_part(job, size, 0) == 0)
		return false;
	for (size_t first = 0, end; first < pool->groups; first = end) {
		end = whole ? pool->groups : first + 1;
		while (
		    end < pool->groups && same_domain(job, &pool->group[first], &pool->group[end]))
			end++;
		if (holds(job, &pool->group[first], &pool->group[end], all_up))
			return true;
	}
	return false;
}

static const char *
node_words(const struct sw_job *job, struct sw_arena *arena)
{
	if (job->shape.min_nodes > 1 && job->shape.min_nodes == job->shape.max_nodes)
		return sw_arena_printf(arena, " on %d nodes", job->shape.min_nodes);
	if (job->shape.min_nodes > 1 && job->shape.max_nodes > 0)
		return sw_arena_printf(
		    arena, " on %d to %d nodes", job->shape.min_nodes, job->shape.max_nodes);
	if (job->shape.min_nodes > 1)
		return sw_arena_printf(arena, " on at least %d nodes", job->shape.min_nodes);
	return job->shape.max_nodes > 0
	    ? sw_arena_printf(arena, " on at most %d nodes", job->shape.max_nodes)
	    : "";
}

const char *
sw_shape_words(const struct sw_job *job, struct sw_arena *arena)
{
	int size = sw_shape_size(job), pod = sw_shape_pod(job);
	struct sw_resources use = sw_shape_use(job, size);
	const char *item[3], *words = "";
	int items = 0;

	if (job->shape.gpu_mem_gib > 0)
		item[items++] = sw_arena_printf(
		    arena, "%g GiB of a GPU", round(100 * job->shape.gpu_mem_gib) / 100);
	else if (job->gpus > 0)
		item[items++] = sw_arena_printf(arena, "%d GPU%s", size, size == 1 ? "" : "s");
	if (job->shape.cpus > 0)
		item[items++] =
		    sw_arena_printf(arena, "%g CPU%s", use.cpus, use.cpus == 1 ? "" : "s");
	if (job->shape.mem_gib > 0)
		item[items++] = use.mem_gib < 1
		    ? sw_arena_printf(arena, "%.0f MiB", ceil(1024 * use.mem_gib))
		    : sw_arena_printf(arena, "%g GiB", round(100 * use.mem_gib) / 100);
	for (int i = 0; i < items; i++)
		words = sw_arena_printf(arena, "%s%s%s", words,
		    i == 0              ? ""
			: i + 1 < items ? ", "
					: " and ",
		    item[i]);
	if (pod == size)
		words = items == 0 ? "a node" : sw_arena_printf(arena, "%s on one node", words);
	else if (pod > 1)
		words = sw_arena_printf(arena, "%s as %d pods", words, size / pod);
	if (pod < size)
		words = sw_arena_printf(arena, "%s%s", words, node_words(job, arena));
	if (pod < size && (job->shape.same_rack || job->shape.spread != SW_ANYWHERE))
		words = sw_arena_printf(arena, "%s in one %s", words,
		    job->shape.same_rack ? "rack" : sw_spread_words[job->shape.spread]);
	if (job->shape.exclusive)
		words = sw_arena_printf(arena, "%s, shared with no other job", words);
	if (job->shape.features != NULL)
		words =
		    sw_arena_printf(arena, "%s, with the features %s", words, job->shape.features);
	return job->types == NULL ? words
				  : sw_arena_printf(arena, "%s, of a type that it accepts", words);
}

int
sw_shape_check(const struct sw_job *job, struct sw_error *e)
{
	if (job->shape.gpu_mem_gib > 0 && (job->gpus != 1 || job->scaling.text != NULL))
		return sw_fail(e,
		    "gpu_mem_gib: it asks for part of one GPU, so the job needs gpus 1 and no scaling");
	if (job->shape.pod_gpus > 0 && job->gpus % job->shape.pod_gpus != 0)
		return sw_fail(e, "pod_gpus: %d does not divide the job's %d GPUs",
		    job->shape.pod_gpus, job->gpus);
	if (job->shape.max_nodes > 0 && job->shape.min_nodes > job->shape.max_nodes)
		return sw_fail(e, "min_nodes: %d is more than max_nodes, %d", job->shape.min_nodes,
		    job->shape.max_nodes);
	if (job->shape.min_nodes > own_size(job) / sw_shape_pod(job) && job->plan.width == 0)
		return sw_fail(
		    e, "min_nodes: the job cannot be divided among %d nodes", job->shape.min_nodes);
	if (job->shape.features != NULL && sw_list_has_blank(job->shape.features, ",|"))
		return sw_fail(
		    e, "features: '%.80s' is not a list like ib,a100|h100", job->shape.features);
	if (job->shape.spread != SW_ANYWHERE && job->group == NULL)
		return sw_fail(e, "spread: name the group of rows that are to be spread");
	if (job->shape.spread == SW_ANYWHERE &&
	    (job->shape.max_skew != 0 || job->shape.spread_rule != SW_NO_RULE))
		return sw_fail(e, "spread: max_skew and spread_rule need zone, rack or node here");
	return 0;
}
