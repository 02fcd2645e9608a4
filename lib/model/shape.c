#include "model/shape.h"

#include <math.h>

/* Ten pods of 0.1 CPUs fit one CPU, whatever the rounding of their sum. */
#define SLACK 1e-6

bool
sw_shape_matters(const struct sw_job *job)
{
	return job->gpus == 0 || job->cpus > 0 || job->mem_gib > 0 || job->pod_gpus > 1 ||
	    job->same_rack || job->spread != SW_ANYWHERE;
}

int
sw_shape_size(const struct sw_job *job)
{
	return job->gpus > 0 ? job->gpus : 1;
}

struct sw_resources
sw_shape_use(const struct sw_job *job, int part)
{
	double fraction = (double)part / sw_shape_size(job);

	return (struct sw_resources){job->gpus > 0 ? part : 0,
	    job->cpus > 0 ? job->cpus * fraction : 0,
	    job->mem_gib > 0 ? job->mem_gib * fraction : 0};
}

int
sw_shape_pod(const struct sw_job *job)
{
	if (job->spread == SW_BY_NODE || job->gpus == 0)
		return sw_shape_size(job);
	return job->pod_gpus > 0 ? job->pod_gpus : 1;
}

int
sw_shape_part_that_fits(const struct sw_job *job, struct sw_resources resources)
{
	int size = sw_shape_size(job), pod = sw_shape_pod(job);
	int part = job->gpus > 0 && resources.gpus < size ? resources.gpus : size;

	if (job->cpus * part > (resources.cpus + SLACK) * size)
		part = (int)fmax(0, (resources.cpus + SLACK) * size / job->cpus);
	if (job->mem_gib * part > (resources.mem_gib + SLACK) * size)
		part = (int)fmax(0, (resources.mem_gib + SLACK) * size / job->mem_gib);
	return part - part % pod;
}

bool
sw_shape_fits(const struct sw_job *job, const struct sw_pool *pool, bool all_up)
{
	bool racked = job->same_rack || job->spread == SW_BY_RACK;
	double held = 0;

	for (const struct sw_node_group *b = pool->group; b < pool->group + pool->groups; b++) {
		if (b > pool->group &&
		    (racked ? b->rack != b[-1].rack
			    : job->spread == SW_BY_ZONE && b->zone != b[-1].zone))
			held = 0;
		held += (double)sw_shape_part_that_fits(job, b->resources) *
		    (all_up ? b->nodes : b->up);
		if (held >= sw_shape_size(job))
			return true;
	}
	return false;
}

const char *
sw_shape_words(const struct sw_job *job, struct sw_arena *arena)
{
	int size = sw_shape_size(job), pod = sw_shape_pod(job);
	const char *item[3], *words = "";
	int items = 0;

	if (job->gpus > 0)
		item[items++] =
		    sw_arena_printf(arena, "%d GPU%s", job->gpus, job->gpus == 1 ? "" : "s");
	if (job->cpus > 0)
		item[items++] =
		    sw_arena_printf(arena, "%g CPU%s", job->cpus, job->cpus == 1 ? "" : "s");
	if (job->mem_gib > 0)
		item[items++] = sw_arena_printf(arena, "%g GiB", job->mem_gib);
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
	if (pod < size && (job->same_rack || job->spread != SW_ANYWHERE))
		words = sw_arena_printf(arena, "%s in one %s", words,
		    job->same_rack ? "rack" : sw_spread_words[job->spread]);
	return job->types == NULL ? words
				  : sw_arena_printf(arena, "%s, of a type that it accepts", words);
}

int
sw_shape_check(const struct sw_job *job, struct sw_error *e)
{
	if (job->pod_gpus > 0 && job->gpus % job->pod_gpus != 0)
		return sw_fail(
		    e, "pod_gpus: %d does not divide the job's %d GPUs", job->pod_gpus, job->gpus);
	if (job->spread != SW_ANYWHERE && job->group == NULL)
		return sw_fail(e, "spread: name the group of rows that are to be spread");
	if (job->spread == SW_ANYWHERE && (job->max_skew != 0 || job->spread_rule != SW_NO_RULE))
		return sw_fail(e, "spread: max_skew and spread_rule need zone, rack or node here");
	return 0;
}
