#include "gen/gen.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/number.h"
#include "base/random.h"
#include "model/fluid.h"
#include "model/job.h"
#include "model/trajectory.h"
#include "table/writer.h"

#define SHORTEST_ACCORDION_S 1000 /* a shorter job becomes static, as in the paper */
enum { BISECTIONS = 30 };

const struct sw_gen_options sw_gen_defaults = {.count = 120,
    .seed = 1,
    .min_s = NAN,
    .mode_weight = {NAN, NAN, NAN},
    .contention = NAN,
    .load = NAN,
    .jobs_per_hour = 80};

struct drawn {
	const char *name, *user, *model;
	double submit; /* in mean gaps, until the gap is known */
	int gpus, mode, epochs;
	struct sw_pairs profile, regimes;
};

static const struct sw_field columns[] = {
    {SW_FIELD("job", SW_NAME, struct drawn, name)},
    {SW_FIELD("submit", SW_TIME, struct drawn, submit)},
    {SW_FIELD("gpus", SW_INT, struct drawn, gpus)},
    {SW_FIELD("user", SW_NAME, struct drawn, user)},
    {SW_FIELD("model", SW_NAME, struct drawn, model)},
    {SW_FIELD("mode", SW_WORD, struct drawn, mode), .words = sw_mode_words},
    {SW_FIELD("epochs", SW_INT, struct drawn, epochs), .min = 1},
    {SW_FIELD("profile", SW_PAIRS, struct drawn, profile)},
    {SW_FIELD("regimes", SW_PAIRS, struct drawn, regimes)},
    {0},
};

/* Draws an index by weight. The weights are `stride` bytes apart. With none above 0 it is 0. */
static size_t
pick(struct sw_random *random, const double *weight, size_t count, size_t stride)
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
	return pick(random, &pairs->pair[0].value, pairs->count, sizeof *pairs->pair);
}

static double
draw_duration_s(struct sw_random *random, const struct sw_archetype *a)
{
	size_t bin = pick_pair(random, &a->sizes);
	double high_s = a->sizes.pair[bin].batch;
	double low_s = bin == 0 ? fmin(a->min_s, high_s) : a->sizes.pair[bin - 1].batch;

	return low_s + (high_s - low_s) * sw_random_unit(random);
}

/* A width that is not listed gains in proportion to the nearest that is. */
static double
speedup(const struct sw_archetype *a, int gpus)
{
	struct sw_pair nearest = {1, 1};

	for (size_t i = 0; i < a->speedup.count; i++)
		if (abs(a->speedup.pair[i].batch - gpus) <= abs(nearest.batch - gpus))
			nearest = a->speedup.pair[i];
	return nearest.value * gpus / nearest.batch;
}

static void
make_profile(struct drawn *job, const struct sw_archetype *a)
{
	for (size_t i = 0; i < a->profile.count; i++)
		if (i == 0 || job->mode == SW_GNS ||
		    (job->mode == SW_ACCORDION && !isnan(a->warmup) && i + 1 == a->profile.count))
			sw_pairs_add(&job->profile, a->profile.pair[i].batch,
			    fmax(sw_number_round(
				     a->profile.pair[i].value / speedup(a, job->gpus), 6),
				1e-6));
}

/* Runs at the profile's k-th size up to this epoch. */
static void
run_until(struct drawn *job, size_t k, double epoch)
{
	sw_trajectory_add(&job->regimes, job->profile.pair[k].batch,
	    fmin(floor(epoch), job->epochs) - sw_trajectory_epochs(&job->regimes));
}

static void
make_regimes(struct drawn *job, const struct sw_archetype *a, double stretch)
{
	size_t k = 0;

	if (job->mode == SW_ACCORDION && job->profile.count > 1) {
		run_until(job, 0, a->warmup * stretch * job->epochs + 1);
		for (const struct sw_pair *c = a->critical.pair;
		     c < a->critical.pair + a->critical.count; c++) {
			run_until(job, 1, c->batch - 1);
			run_until(job, 0, c->batch - 1 + c->value);
		}
		k = 1;
	}
	for (size_t i = 0;
	     job->mode == SW_GNS && i < a->doublings.count && k + 1 < job->profile.count; i++)
		if (a->doublings.pair[i].batch == job->gpus)
			run_until(job, k++, fmax(1, a->doublings.pair[i].value * stretch));
	run_until(job, k, job->epochs);
}

static struct sw_archetype
overridden(struct sw_archetype a, const struct sw_gen_options *o)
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

/* Each job has a stream of its own, so an option changes only what it is about. */
static void
draw(struct drawn *job, const struct sw_catalog *catalog, const struct sw_gen_options *o,
    struct sw_arena *arena)
{
	struct sw_random random = sw_random_named(o->seed, job->name, "job");
	struct sw_archetype a = overridden(
	    catalog
		->archetype[pick(&random, &catalog->archetype[0].weight, catalog->count, sizeof a)],
	    o);
	double duration_s = draw_duration_s(&random, &a);
	double stretch = 1 + o->jitter * (2 * sw_random_unit(&random) - 1);
	int user = sw_random_int(&random, 1, o->users);

	job->submit = -log(1 - sw_random_unit(&random));
	job->model = a.model;
	job->user = o->users > 0 ? sw_arena_printf(arena, "user%d", user) : NULL;
	job->mode =
	    SW_STATIC + (int)pick(&random, a.mode_weight, SW_COUNT(a.mode_weight), sizeof(double));
	job->gpus = a.gangs.count > 0 ? a.gangs.pair[pick_pair(&random, &a.gangs)].batch : 1;
	if (a.profile.count == 0) {
		job->mode = SW_NO_MODE;
		sw_pairs_add(&job->profile, 1, fmax(sw_number_round(duration_s, 3), 1e-3));
		sw_pairs_add(&job->regimes, 1, 1);
		return;
	}
	if (job->mode == SW_ACCORDION && duration_s < SHORTEST_ACCORDION_S)
		job->mode = SW_STATIC;
	make_profile(job, &a);
	job->epochs =
	    (int)fmin(fmax(1, round(duration_s / job->profile.pair[0].value)), SW_MAX_INT);
	make_regimes(job, &a, stretch);
}

/* Jobs present per GPU under equal sharing, on average until the last one ends. */
static double
contention_at(const struct drawn *job, const struct sw_gen_options *o, double gap_s)
{
	struct sw_fluid_job *fluid = sw_alloc((size_t)o->count, sizeof *fluid);
	double job_s = 0, end = 0;

	for (int i = 0; i < o->count; i++)
		fluid[i] = (struct sw_fluid_job){job[i].submit * gap_s,
		    sw_trajectory_seconds(&job[i].regimes, &job[i].profile, 0), job[i].gpus};
	sw_fluid_run(fluid, (size_t)o->count, o->gpus);
	for (int i = 0; i < o->count; i++) {
		job_s += fluid[i].finish - fluid[i].arrival;
		end = fmax(end, fluid[i].finish);
	}
	free(fluid);
	return job_s / end / o->gpus;
}

static int
choose_gap(
    double *gap_s, const struct drawn *job, const struct sw_gen_options *o, struct sw_error *e)
{
	double work_s = 0, low_s = 0;

	*gap_s = 3600 / o->jobs_per_hour;
	if (o->count == 0 || (isnan(o->contention) && isnan(o->load)))
		return 0;
	for (int i = 0; i < o->count; i++)
		work_s += job[i].gpus * sw_trajectory_seconds(&job[i].regimes, &job[i].profile, 0);
	*gap_s = work_s / o->gpus / fmax(1, job[o->count - 1].submit) /
	    (isnan(o->contention) ? o->load : 1);
	if (isnan(o->contention))
		return 0;
	if (contention_at(job, o, 0) < o->contention)
		return sw_fail(e,
		    "--contention: %d jobs on %d GPUs reach only %.2f; ask for more jobs", o->count,
		    o->gpus, contention_at(job, o, 0));
	for (int i = 0; i < BISECTIONS && contention_at(job, o, *gap_s) > o->contention; i++)
		*gap_s *= 2;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle_s = (low_s + *gap_s) / 2;

		*(contention_at(job, o, middle_s) > o->contention ? &low_s : gap_s) = middle_s;
	}
	return 0;
}

int
sw_gen_write(const struct sw_catalog *catalog, const struct sw_gen_options *options,
    const char *path, struct sw_error *e)
{
	struct sw_archetype sample = overridden(catalog->archetype[0], options);
	size_t count = (size_t)options->count;
	struct sw_arena arena = {0};
	double gap_s;

	if (sw_catalog_check(&sample, e) == -1)
		return -1;

	struct drawn *job = sw_alloc(count, sizeof *job);

	for (size_t i = 0; i < count; i++) {
		job[i].name = sw_arena_printf(&arena, "j%04zu", i + 1);
		draw(&job[i], catalog, options, &arena);
		job[i].submit = i == 0 ? 0 : job[i - 1].submit + job[i].submit;
	}

	int status = choose_gap(&gap_s, job, options, e);

	for (size_t i = 0; i < count; i++)
		job[i].submit = sw_number_round(job[i].submit * gap_s, gap_s < 1 ? 3 : 0);
	if (status == 0)
		status = sw_table_write(columns, path, job, count, sizeof *job, e);
	for (size_t i = 0; i < count; i++) {
		sw_pairs_free(&job[i].profile);
		sw_pairs_free(&job[i].regimes);
	}
	free(job);
	sw_arena_free(&arena);
	return status;
}
