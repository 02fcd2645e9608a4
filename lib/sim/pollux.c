/*
 * Pollux's objective with the batch sizes left alone: the widths that minimise the sum of
 * 1 / (u / 4 + 0.001), where u is a job's speed over its speed on an equal share of the GPUs. The
 * original searches by a genetic algorithm; this is exact. Like the original, it ignores types.
 */
#include <math.h>
#include <stdlib.h>

#include "model/fit.h"
#include "model/scaling.h"
#include "sim/policy.h"

#define IDLE_COST 1000    /* of u = 0 */
#define LEAST_FACTOR 0.01 /* so that a job of age 0 is better started than not */

/* The part of its speed that a job is taken to keep if its allocation changes. */
static double
restart_factor(const struct sw_job *job, const struct sw_settings *settings)
{
	double restart_s = sw_job_restart_s(job, settings->restart_s);
	double restarts = fmax(0, job->lease->starts - 1);

	if (restart_s == 0)
		return 1;
	return fmax(LEAST_FACTOR, (job->age_s - restarts * restart_s) / (job->age_s + restart_s));
}

static bool
fits_somewhere(const struct sw_job *job, const struct sw_cluster *cluster, int gpus)
{
	for (int pool = 0; pool < cluster->pools; pool++)
		if (sw_fit_width(job, &cluster->pool[pool], gpus))
			return true;
	return false;
}

/* Turns cost[g], the least for g GPUs so far, into that with this job. Its widths go in chosen[].
 */
static void
add_job(const struct sw_snapshot *w, const struct sw_job *job, double share, double *cost,
    int *chosen, int gpus)
{
	struct sw_width width[SW_MAX_WIDTHS];
	double each[SW_MAX_WIDTHS];
	int count = sw_scaling_widths(job, width), fair = 0;
	int held = sw_fit_lease_status(job, &w->cluster) == SW_STAYS ? job->lease->place.count : 0;

	while (fair + 1 < count && width[fair + 1].gpus <= share)
		fair++;
	for (int i = 0; i < count; i++) {
		double u = width[i].speed / width[fair].speed *
		    (width[i].gpus == held ? 1 : restart_factor(job, &w->settings));

		each[i] = fits_somewhere(job, &w->cluster, width[i].gpus)
		    ? 1 / (u / 4 + 1.0 / IDLE_COST)
		    : INFINITY;
	}
	for (int g = gpus; g >= 0; g--) {
		cost[g] += IDLE_COST;
		for (int i = 0; i < count && width[i].gpus <= g; i++)
			if (cost[g - width[i].gpus] + each[i] < cost[g] - 1e-9) {
				cost[g] = cost[g - width[i].gpus] + each[i];
				chosen[g] = width[i].gpus;
			}
	}
}

static int
decide(struct sw_sim *sim, struct sw_error *e)
{
	struct sw_snapshot *w = &sim->snapshot;
	struct sw_job **free_job = sw_alloc(w->jobs.count, sizeof(struct sw_job *));
	double idle = w->cluster.up, wanted = 0;
	size_t count = 0;

	(void)e;
	for (struct sw_job *job = w->jobs.job; job < w->jobs.job + w->jobs.count; job++) {
		enum sw_lease_status status = sw_fit_lease_status(job, &w->cluster);

		job->plan.rank = (int)(job - w->jobs.job) + 1;
		if (status == SW_PINNED || status == SW_DRAINS) {
			job->plan.request = 1;
			job->plan.width = job->scaling.count > 0 ? job->lease->place.count : 0;
			idle -= sw_sim_gpus_up(sim, job);
		} else if (job->status == SW_ACTIVE && job->gpus == 0) {
			job->plan.request = 1;
		} else if (job->status == SW_ACTIVE) {
			free_job[count++] = job;
			wanted += job->scaling.count > 0
			    ? job->scaling.rate[job->scaling.count - 1].gpus
			    : job->gpus;
		}
	}

	int gpus = (int)fmax(0, fmin(idle, wanted));
	size_t cells = (size_t)gpus + 1;
	double *cost = sw_alloc(cells, sizeof *cost);
	int *chosen = sw_alloc(count * cells, sizeof *chosen);

	for (size_t j = 0; j < count; j++)
		add_job(w, free_job[j], ceil(idle / (double)count), cost, &chosen[j * cells], gpus);
	for (size_t j = count; j-- > 0;) {
		int width = chosen[j * cells + gpus];

		free_job[j]->plan.request = width > 0;
		free_job[j]->plan.width = free_job[j]->scaling.count > 0 ? width : 0;
		gpus -= width;
	}
	free(chosen);
	free(cost);
	free(free_job);
	return 0;
}

const struct sw_policy sw_policy_pollux = {
    "pollux", decide, .forecasts = true, .rule = SW_GREEDY, .elastic = true};
