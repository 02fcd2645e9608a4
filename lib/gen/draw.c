#include "gen/draw.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/random.h"
#include "model/scaling.h"
#include "model/trajectory.h"

#define SHORTEST_ACCORDION_S 1000 /* a shorter job becomes static, as in the paper */

enum { MIN_BURST = 50, MAX_BURST = 500, BURST_S = 30 };

struct replica_group {
	const char *name;
	int vacant; /* replicas that it still takes */
};

struct generator {
	const struct sw_catalog *catalog;
	const struct sw_gen_options *options;
	double *weight;             /* by kind of job: its chance outside a burst */
	double *replica_weight;     /* and in one */
	struct replica_group *open; /* two for each kind: without a spread rule, and with */
	size_t groups;
	struct {
		int size, done; /* rows */
		size_t kind;
		struct replica_group group;
		bool spread;
	} burst;
};

/* A catalog row with the columns that options replace. */
static struct sw_job_kind
with_options(struct sw_job_kind a, const struct sw_gen_options *o)
{
	bool modes = false;

	a.gangs = o->gangs.count > 0 ? o->gangs : a.gangs;
	a.sizes = o->sizes.count > 0 ? o->sizes : a.sizes;
	a.min_s = isnan(o->min_s) ? a.min_s : o->min_s;
	for (size_t i = 0; i < SW_COUNT(a.mode_weight); i++)
		modes |= !isnan(o->mode_weight[i]);
	for (size_t i = 0; i < SW_COUNT(a.mode_weight) && modes; i++)
		a.mode_weight[i] = fmax(0, o->mode_weight[i]);
	return a;
}

/* Draws an index by weight. The weights are `stride` bytes apart. If all are 0, returns 0. */
static size_t
draw_index(struct sw_random *random, const double *weight, size_t count, size_t stride)
{
	double total = 0;
	size_t chosen = 0;

	for (size_t i = 0; i < count; i++)
		total += *(const double *)((const char *)weight + i * stride);
	total *= sw_random_unit(random);
	for (size_t i = 0; i < count && total >= 0; i++) {
		double w = *(const double *)((const char *)weight + i * stride);

		chosen = w > 0 ? i : chosen;
		total -= w;
	}
	return chosen;
}

static size_t
pick_pair(struct sw_random *random, const struct sw_pairs *pairs)
{
	return draw_index(random, &pairs->pair[0].value, pairs->count, sizeof *pairs->pair);
}

static double
draw_duration_s(struct sw_random *random, const struct sw_job_kind *a)
{
	size_t bin = pick_pair(random, &a->sizes);
	double high_s = a->sizes.pair[bin].batch;
	double low_s = bin == 0 ? fmin(a->min_s, high_s) : a->sizes.pair[bin - 1].batch;

	return low_s + (high_s - low_s) * sw_random_unit(random);
}

/* For a GPU count that is not listed, the speedup of the nearest listed one is scaled linearly. */
static double
speedup(const struct sw_job_kind *a, int gpus)
{
	struct sw_pair nearest = {1, 1};

	for (size_t i = 0; i < a->speedup.count; i++)
		if (abs(a->speedup.pair[i].batch - gpus) <= abs(nearest.batch - gpus))
			nearest = a->speedup.pair[i];
	return nearest.value * gpus / nearest.batch;
}

static void
make_profile(struct sw_job *job, const struct sw_job_kind *a)
{
	sw_catalog_profile(&job->profile, a, job->mode);
	for (size_t i = 0; i < job->profile.count; i++) {
		double *epoch_s = &job->profile.pair[i].value;

		*epoch_s = fmax(sw_number_round(*epoch_s / speedup(a, job->gpus), 6), 1e-6);
	}
}

double
sw_drawn_s(const struct sw_drawn *row)
{
	return sw_trajectory_seconds(&row->regimes, &row->job.profile, 0);
}

/* Draws all of a job but its pods, group and priority. */
static void
draw_job(struct sw_drawn *row, const struct sw_job_kind *a, const struct sw_gen_options *o,
    struct sw_random *random, struct sw_arena *arena)
{
	struct sw_job *job = &row->job;
	double duration_s = draw_duration_s(random, a);
	double stretch = 1 + o->jitter * (2 * sw_random_unit(random) - 1);
	int user = sw_random_int(random, 1, o->users);

	job->submit = -log(1 - sw_random_unit(random));
	job->model = a->model;
	job->user = o->users > 0 ? sw_arena_printf(arena, "user%d", user) : NULL;
	job->mode = SW_STATIC +
	    (int)draw_index(random, a->mode_weight, SW_COUNT(a->mode_weight), sizeof(double));
	job->gpus = a->gangs.count > 0 ? a->gangs.pair[pick_pair(random, &a->gangs)].batch : 1;
	if (a->profile.count == 0) {
		job->mode = SW_NO_MODE;
		sw_pairs_add(&job->profile, 1, fmax(sw_number_round(duration_s, 3), 1e-3));
		sw_pairs_add(&row->regimes, 1, 1);
		return;
	}
	if (job->mode == SW_ACCORDION && duration_s < SHORTEST_ACCORDION_S)
		job->mode = SW_STATIC;
	make_profile(job, a);
	job->epochs = fmin(fmax(1, round(duration_s / job->profile.pair[0].value)), SW_MAX_INT);
	sw_catalog_regimes(&row->regimes, a,
	    &(struct sw_catalog_job){
		job->mode, job->gpus, (int)job->epochs, stretch, &job->profile});
}

/* Allows one GPU, the job's own width and each in `speedup`. */
static void
make_elastic(struct sw_job *job, const struct sw_job_kind *a, struct sw_arena *arena)
{
	struct sw_rate rate[SW_MAX_WIDTHS];
	size_t count = 0;

	for (int gpus = 1; gpus != 0 && count < SW_MAX_WIDTHS;) {
		double speed = sw_number_digits(speedup(a, gpus) / speedup(a, job->gpus), 4);
		int next = job->gpus > gpus ? job->gpus : 0;

		/* The last place is kept for the job's own width. */
		if (speed >= SW_MIN_SPEED && speed <= SW_MAX_SPEED &&
		    (gpus >= job->gpus || count + 1 < SW_MAX_WIDTHS))
			rate[count++] = (struct sw_rate){.gpus = gpus, .speed = speed};
		for (const struct sw_pair *p = a->speedup.pair;
		     p < a->speedup.pair + a->speedup.count; p++)
			if (p->batch > gpus && (next == 0 || p->batch < next))
				next = p->batch;
		gpus = next;
	}
	job->scaling = sw_rates_make(rate, count, arena);
}

static bool
has_replicas(const struct sw_job_kind *a)
{
	return a->allow_partial && a->max_pods > 1;
}

static double
pods_per_row(const struct sw_job_kind *a)
{
	return a->allow_partial ? 1 : (a->min_pods + (double)a->max_pods) / 2;
}

static int
init_generator(struct generator *g, const struct sw_catalog *catalog,
    const struct sw_gen_options *options, struct sw_arena *arena, struct sw_error *e)
{
	double rows = 0, replicas = 0;

	*g = (struct generator){.catalog = catalog,
	    .options = options,
	    .weight = sw_arena_alloc(arena, catalog->count * sizeof *g->weight),
	    .replica_weight = sw_arena_alloc(arena, catalog->count * sizeof *g->weight),
	    .open = sw_arena_alloc(arena, 2 * catalog->count * sizeof *g->open)};
	for (size_t i = 0; i < catalog->count; i++) {
		const struct sw_job_kind *a = &catalog->kind[i];
		double pods =
		    options->weights == SW_BY_MACHINES ? a->machines * a->pods_per_node : a->weight;

		rows += g->weight[i] = pods / pods_per_row(a);
		replicas += g->replica_weight[i] = has_replicas(a) ? g->weight[i] : 0;
	}
	if (rows == 0)
		return sw_fail(
		    e, "--weights machines: no row of the catalog has a share in `machines`");
	if (options->bursts > 0 && replicas == 0)
		return sw_fail(e, "--bursts: no row of the catalog has replicas");
	return 0;
}

/* The next row's kind: the one that was drawn for it, unless a burst is under way or begins. */
static size_t
choose_kind(struct generator *g, const char *job, size_t drawn)
{
	struct sw_random random = sw_random_named(g->options->seed, job, "burst");
	double share = g->options->bursts, mean = (MIN_BURST + MAX_BURST) / 2.0;

	if (g->burst.done < g->burst.size)
		return g->burst.kind;
	g->burst.size = g->burst.done = 0;
	if (sw_random_unit(&random) >= share / (mean * (1 - share) + share))
		return drawn;
	g->burst.size = sw_random_int(&random, MIN_BURST, MAX_BURST);
	g->burst.kind = draw_index(&random, g->replica_weight, g->catalog->count, sizeof(double));
	g->burst.spread = sw_random_unit(&random) < g->catalog->kind[g->burst.kind].spread_share;
	g->burst.group.vacant = 0;
	return g->burst.kind;
}

/* All replicas of a group must get the same shape, so the group's name seeds the draw. */
static void
draw_shape(struct sw_job *job, const struct sw_job_kind *a, int seed, int pods)
{
	struct sw_random random =
	    sw_random_named(seed, job->group ? job->group : job->name, "shape");

	if (a->pod_gpus >= 0) {
		job->gpus = pods * a->pod_gpus;
		job->shape.pod_gpus = a->pod_gpus;
	}
	if (a->shapes.count > 0) {
		const struct sw_pair *p =
		    &a->shapes.pair[sw_random_int(&random, 0, (int)a->shapes.count - 1)];

		job->shape.cpus = (double)pods * p->batch / 1000;
		job->shape.mem_gib = pods * p->value / 1024;
	}
}

/* Gives a row its CPUs, memory, priority class and group, and its time within a burst. */
static void
draw_pods(struct generator *g, struct sw_drawn *row, size_t kind, struct sw_arena *arena)
{
	const struct sw_job_kind *a = &g->catalog->kind[kind];
	struct sw_job *job = &row->job;
	struct sw_random random = sw_random_named(g->options->seed, job->name, "pods");
	bool bursting = g->burst.done < g->burst.size;
	bool spread = bursting ? g->burst.spread : sw_random_unit(&random) < a->spread_share;
	int pods = sw_random_int(&random, a->min_pods, a->max_pods);
	struct replica_group *group = bursting ? &g->burst.group : &g->open[2 * kind + spread];

	if (has_replicas(a)) {
		if (group->vacant == 0)
			*group = (struct replica_group){sw_arena_printf(arena, "g%zu", ++g->groups),
			    bursting ? g->burst.size : pods};
		group->vacant--;
		job->group = group->name;
	}
	draw_shape(job, a, g->options->seed, a->allow_partial ? 1 : pods);
	job->types = a->types;
	job->priority_class = a->priority_class;
	job->preemptible = a->preemptible;
	job->shape.same_rack = a->same_rack;
	if (spread) {
		job->shape.spread = a->spread;
		job->shape.max_skew = a->max_skew;
		job->shape.spread_rule = a->spread_rule;
	}
	/* A burst follows the gaps of all its rows, so that the mean rate is unchanged. */
	if (bursting) {
		job->submit *= g->burst.done == 0 ? g->burst.size : 0;
		row->delay_s = (double)BURST_S * g->burst.done++ / g->burst.size;
	}
}

int
sw_draw_jobs(struct sw_drawn *row, const struct sw_catalog *catalog, const struct sw_gen_options *o,
    struct sw_arena *arena, struct sw_error *e)
{
	struct sw_job_kind sample = with_options(catalog->kind[0], o);
	struct generator g;

	if (sw_catalog_check(&sample, e) == -1 || init_generator(&g, catalog, o, arena, e) == -1)
		return -1;
	for (size_t i = 0; i < (size_t)o->count; i++) {
		struct sw_job *job = &row[i].job;

		*job = sw_job_default;
		job->name = sw_arena_printf(arena, "j%04zu", i + 1);

		/* With a stream for each job, changing an option leaves the other draws alone. */
		struct sw_random random = sw_random_named(o->seed, job->name, "job");
		size_t kind = choose_kind(
		    &g, job->name, draw_index(&random, g.weight, catalog->count, sizeof(double)));
		struct sw_job_kind a = with_options(catalog->kind[kind], o);

		draw_job(&row[i], &a, o, &random, arena);
		draw_pods(&g, &row[i], kind, arena);
		job->speeds.text = a.speeds;
		random = sw_random_named(o->seed, job->name, "elastic");
		if (a.speedup.count > 0 && a.pod_gpus < 0 && sw_random_unit(&random) < o->elastic)
			make_elastic(job, &a, arena);
		job->submit = i == 0 ? 0 : row[i - 1].job.submit + job->submit;
	}
	return 0;
}
