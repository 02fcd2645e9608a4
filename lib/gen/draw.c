#include "gen/draw.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "gen/rules.h"
#include "model/trajectory.h"

#define SHORTEST_ACCORDION_S 1000 /* a shorter job becomes static, as in the paper */

size_t
sw_draw_index(struct sw_random *random, const double *weight, size_t count, size_t stride)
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
	return sw_draw_index(random, &pairs->pair[0].value, pairs->count, sizeof *pairs->pair);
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
make_profile(struct sw_job *job, const struct sw_archetype *a)
{
	sw_rules_profile(&job->profile, a, job->mode);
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

void
sw_draw_job(struct sw_drawn *row, const struct sw_archetype *a, const struct sw_gen_options *o,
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
	    (int)sw_draw_index(random, a->mode_weight, SW_COUNT(a->mode_weight), sizeof(double));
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
	sw_rules_regimes(&row->regimes, a,
	    &(struct sw_rules_job){job->mode, job->gpus, (int)job->epochs, stretch, &job->profile});
}
