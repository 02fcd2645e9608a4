#include "gen/pods.h"

#include <math.h>
#include <stdlib.h>

enum { SMALLEST_BURST = 50, LARGEST_BURST = 500, BURST_S = 30 };

static bool
has_replicas(const struct sw_archetype *a)
{
	return a->allow_partial && a->max_pods > 1;
}

static double
pods_per_row(const struct sw_archetype *a)
{
	return a->allow_partial ? 1 : (a->min_pods + (double)a->max_pods) / 2;
}

int
sw_deployer_init(struct sw_deployer *d, const struct sw_catalog *catalog,
    const struct sw_gen_options *options, struct sw_error *e)
{
	double rows = 0, replicas = 0;

	*d = (struct sw_deployer){.catalog = catalog,
	    .options = options,
	    .weight = sw_alloc(catalog->count, sizeof *d->weight),
	    .replica_weight = sw_alloc(catalog->count, sizeof *d->weight),
	    .open = sw_alloc(2 * catalog->count, sizeof *d->open)};
	for (size_t i = 0; i < catalog->count; i++) {
		const struct sw_archetype *a = &catalog->archetype[i];
		double pods =
		    options->weights == SW_BY_MACHINES ? a->machines * a->pods_per_node : a->weight;

		rows += d->weight[i] = pods / pods_per_row(a);
		replicas += d->replica_weight[i] = has_replicas(a) ? d->weight[i] : 0;
	}
	if (rows == 0)
		return sw_fail(
		    e, "--weights machines: no row of the catalog has a share in `machines`");
	if (options->bursts > 0 && replicas == 0)
		return sw_fail(e, "--bursts: no row of the catalog has replicas");
	return 0;
}

size_t
sw_deployer_choose(struct sw_deployer *d, const char *job, size_t drawn)
{
	struct sw_random random = sw_random_named(d->options->seed, job, "burst");
	double share = d->options->bursts, mean = (SMALLEST_BURST + LARGEST_BURST) / 2.0;

	if (d->burst.done < d->burst.size)
		return d->burst.archetype;
	d->burst.size = d->burst.done = 0;
	if (sw_random_unit(&random) >= share / (mean * (1 - share) + share))
		return drawn;
	d->burst.size = sw_random_int(&random, SMALLEST_BURST, LARGEST_BURST);
	d->burst.archetype =
	    sw_draw_index(&random, d->replica_weight, d->catalog->count, sizeof(double));
	d->burst.spread =
	    sw_random_unit(&random) < d->catalog->archetype[d->burst.archetype].spread_share;
	d->burst.group.vacant = 0;
	return d->burst.archetype;
}

/* The replicas of a group have one shape, so that is drawn from the group's name. */
static void
shape(struct sw_job *job, const struct sw_archetype *a, int seed, int pods)
{
	struct sw_random random =
	    sw_random_named(seed, job->group ? job->group : job->name, "shape");

	if (a->pod_gpus >= 0) {
		job->gpus = pods * a->pod_gpus;
		job->pod_gpus = a->pod_gpus;
	}
	if (a->shapes.count > 0) {
		const struct sw_pair *p =
		    &a->shapes.pair[sw_random_int(&random, 0, (int)a->shapes.count - 1)];

		job->cpus = (double)pods * p->batch / 1000;
		job->mem_gib = pods * p->value / 1024;
	}
}

void
sw_deployer_dress(
    struct sw_deployer *d, struct sw_drawn *row, size_t archetype, struct sw_arena *arena)
{
	const struct sw_archetype *a = &d->catalog->archetype[archetype];
	struct sw_job *job = &row->job;
	struct sw_random random = sw_random_named(d->options->seed, job->name, "pods");
	bool bursting = d->burst.done < d->burst.size;
	bool spread = bursting ? d->burst.spread : sw_random_unit(&random) < a->spread_share;
	int pods = sw_random_int(&random, a->min_pods, a->max_pods);
	struct sw_rollout *group = bursting ? &d->burst.group : &d->open[2 * archetype + spread];

	if (has_replicas(a)) {
		if (group->vacant == 0)
			*group = (struct sw_rollout){sw_arena_printf(arena, "g%zu", ++d->groups),
			    bursting ? d->burst.size : pods};
		group->vacant--;
		job->group = group->name;
	}
	shape(job, a, d->options->seed, a->allow_partial ? 1 : pods);
	job->types = a->types;
	job->priority_class = a->priority_class;
	job->preemptible = a->preemptible;
	job->same_rack = a->same_rack;
	if (spread) {
		job->spread = a->spread;
		job->max_skew = a->max_skew;
		job->spread_rule = a->spread_rule;
	}
	/* The first row of a burst has the gaps of them all, so the mean rate stays as it is. */
	if (bursting) {
		job->submit *= d->burst.done == 0 ? d->burst.size : 0;
		row->delay_s = (double)BURST_S * d->burst.done++ / d->burst.size;
	}
}

void
sw_deployer_free(struct sw_deployer *d)
{
	free(d->weight);
	free(d->replica_weight);
	free(d->open);
	*d = (struct sw_deployer){0};
}
