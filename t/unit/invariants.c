/* What must hold of every plan, on random snapshots. */
#include <string.h>

#include "model/leases.h"
#include "world.h"

enum { SEEDS = 600 };

static bool
runs(const struct sw_jobs *jobs, size_t j, int t)
{
	return jobs->matrix[j * jobs->window + t];
}

/* On a plain cluster: no round is over capacity, and no job that has work waits beside room. */
static void
check_rounds(const struct sw_snapshot *s, int seed)
{
	const struct sw_jobs *jobs = &s->jobs;

	for (int t = 0; t < jobs->window; t++) {
		int idle = s->cluster.up;

		for (size_t j = 0; j < jobs->count; j++)
			idle -= runs(jobs, j, t) * jobs->job[j].gpus;
		CHECK(idle >= 0, "seed %d round %d", seed, t);
		for (size_t j = 0; j < jobs->count; j++) {
			const struct sw_job *job = &jobs->job[j];
			double left_s =
			    job->forecast.remaining_s + (sw_lease_live(job->lease) ? 0 : 20);

			for (int before = 0; before < t; before++)
				left_s -= 120 * runs(jobs, j, before);
			if (job->status == SW_ACTIVE && !runs(jobs, j, t) && left_s > 1e-6)
				CHECK(job->gpus > idle, "seed %d: %s waits in round %d", seed,
				    job->name, t);
			CHECK(left_s > 0 || !runs(jobs, j, t), "seed %d: %s has ended", seed,
			    job->name);
		}
	}
}

static void
check_places(const struct sw_snapshot *s, int seed)
{
	const struct sw_cluster *cluster = &s->cluster;
	bool *given = sw_alloc((size_t)cluster->gpus, sizeof *given);

	for (const struct sw_job *job = s->jobs.job; job < s->jobs.job + s->jobs.count; job++) {
		bool kept =
		    sw_lease_live(job->lease) && sw_gpus_same(&job->place, &job->lease->place);

		CHECK(job->place.count == job->plan.request * sw_job_width(job), "seed %d: %s",
		    seed, job->name);
		CHECK(sw_scaling_names(job, sw_job_width(job)), "seed %d: %s", seed, job->name);
		for (int i = 0; i < job->place.count; i++) {
			const struct sw_node *node =
			    &cluster->node[cluster->node_of[job->place.gpu[i]]];

			CHECK(!given[job->place.gpu[i]], "seed %d: %s", seed, job->place.text);
			given[job->place.gpu[i]] = true;
			CHECK(node->state == SW_UP || (kept && node->state == SW_DRAIN), "seed %d",
			    seed);
			CHECK(kept ||
				node->type ==
				    cluster->node[cluster->node_of[job->place.gpu[0]]].type,
			    "seed %d: %s mixes types", seed, job->name);
		}
	}
	for (const struct sw_job *job = s->jobs.job; job < s->jobs.job + s->jobs.count; job++)
		for (int i = 0; job->lease->state == SW_STOPPING && i < job->gpus; i++)
			CHECK(!given[job->lease->place.gpu[i]], "seed %d: %s still stops", seed,
			    job->name);
	free(given);
}

static void
check_feedback(struct sw_snapshot *s, int seed)
{
	sw_lease_advance(&s->jobs, s->settings.now);

	struct sw_plan again = must_plan(s, seed);

	for (size_t i = 0; i < again.actions.count; i++)
		CHECK(again.actions.action[i].action != SW_LAPSE, "seed %d: %s", seed,
		    again.actions.action[i].job);
	sw_actions_free(&again.actions);
}

int
main(void)
{
	for (int seed = 1; seed <= SEEDS; seed++) {
		struct world_size size = {30, 8, 12, seed % 2 == 0};
		struct sw_snapshot s;

		random_world(&s, seed, &size);
		s.settings.effort = 0.02;

		struct sw_plan plan = must_plan(&s, seed);

		CHECK(plan.stats.stopped != SW_STOP_ERROR, "seed %d", seed);
		if (size.plain)
			check_rounds(&s, seed);
		check_places(&s, seed);
		check_feedback(&s, seed);
		sw_actions_free(&plan.actions);
		sw_snapshot_free(&s);
	}
	return 0;
}
