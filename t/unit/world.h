/* Seeded random snapshots for the property tests. */
#ifndef T_UNIT_WORLD_H
#define T_UNIT_WORLD_H

#include <math.h>

#include "base/random.h"
#include "check.h"
#include "model/scaling.h"
#include "plan/plan.h"

struct world_size {
	int jobs, nodes, window;
	bool plain; /* one type of GPU, every node up, every job preemptible */
};

static void
random_cluster(struct sw_cluster *cluster, struct sw_random *r, const struct world_size *size)
{
	bool typed = !size->plain && sw_random_int(r, 0, 2) == 0;

	sw_cluster_uniform(cluster, sw_random_int(r, 1, size->nodes), 1);
	for (struct sw_node *node = cluster->node; node < cluster->node + cluster->nodes; node++) {
		node->gpus = sw_random_int(r, 1, 4);
		node->type = !typed ? NULL : sw_random_int(r, 0, 1) ? "fast" : "slow";
		if (!size->plain && sw_random_int(r, 0, 7) == 0)
			node->state = sw_random_int(r, SW_DRAIN, SW_DOWN);
	}
	sw_cluster_index(cluster);
}

/* Many of these speed up within the window, which makes their value not concave. */
static void
random_job(struct sw_job *job, struct sw_random *r, const struct world_size *size, double now)
{
	static const int widths[] = {1, 1, 1, 2, 2, 3, 4, 6};
	double slow_s = sw_random_int(r, 10, 200);

	job->submit = sw_random_int(r, 0, (int)now);
	job->gpus = widths[sw_random_int(r, 0, SW_COUNT(widths) - 1)];
	job->preemptible = size->plain || sw_random_int(r, 0, 3) > 0;
	job->held = !size->plain && sw_random_int(r, 0, 15) == 0;
	job->weight = sw_random_int(r, 0, 3) > 0 ? 1 : pow(10, sw_random_int(r, -3, 3));
	job->mode = sw_random_int(r, SW_STATIC, SW_GNS);
	job->epochs = sw_random_int(r, 2, 5 * size->window);
	sw_pairs_add(&job->profile, 32, slow_s);
	sw_pairs_add(&job->profile, 64, slow_s / sw_random_int(r, 1, 8));
	for (int epoch = 1; epoch < job->epochs && sw_random_int(r, 0, 2) > 0; epoch++)
		sw_log_add(
		    sw_job_edit_log(job), &(struct sw_epoch){job->name, epoch, 32, slow_s, NAN});
}

/* A third of the jobs allow other widths, and a third of those on two types have their own speeds.
 */
static void
random_choices(struct sw_snapshot *s, struct sw_job *job, struct sw_random *r)
{
	struct sw_arena *arena = &s->jobs.arena;
	struct sw_error e;

	if (sw_random_int(r, 0, 2) == 0)
		job->scaling.text = job->gpus == 1
		    ? sw_arena_printf(arena, "1:1,2:1.%d", sw_random_int(r, 0, 9))
		    : sw_arena_printf(arena, "1:0.%d,%d:1", sw_random_int(r, 2, 7), job->gpus);
	if (s->cluster.pools > 1 && sw_random_int(r, 0, 2) == 0)
		job->speeds.text =
		    sw_arena_printf(arena, "fast:1,slow:0.%d", sw_random_int(r, 1, 9));
	CHECK(sw_scaling_parse(job, arena, &e) == 0, "%s", e.text);
}

/* Leases that take the cluster's GPUs in order, whatever the state of their nodes. */
static void
random_leases(struct sw_snapshot *s, struct sw_random *r, const struct world_size *size)
{
	int gpu[8], next = 0;

	for (struct sw_job *job = s->jobs.job; job < s->jobs.job + s->jobs.count; job++) {
		if (next + job->gpus > s->cluster.gpus || sw_random_int(r, 0, 1) == 0)
			continue;
		for (int i = 0; i < job->gpus; i++)
			gpu[i] = next++;
		struct sw_lease *lease = sw_job_edit_lease(job, &s->jobs.arena);

		lease->job = job->name;
		lease->state = sw_random_int(r, 0, 5) > 0 ? SW_RUNNING
		    : size->plain                         ? SW_SUSPENDED
				  : sw_random_int(r, SW_STOPPING, SW_SUSPENDED);
		lease->place = sw_gpus_make(&s->cluster, gpu, job->gpus, &s->jobs.arena);
		lease->since = s->settings.now - 1;
	}
}

/* Release it with sw_snapshot_free. */
static void
random_world(struct sw_snapshot *s, int seed, const struct world_size *size)
{
	struct sw_random r = {(uint64_t)seed};

	*s = (struct sw_snapshot){.settings = sw_settings_default};
	s->settings.now = 3000;
	s->settings.window = sw_random_int(&r, (size->window + 1) / 2, size->window);
	s->settings.objective = sw_random_int(&r, SW_SHOCKWAVE, SW_PAPER);
	s->settings.lambda = pow(10, sw_random_int(&r, -3, 2));
	s->settings.time_limit_s = 1000;
	random_cluster(&s->cluster, &r, size);
	for (int n = sw_random_int(&r, size->jobs / 2, size->jobs); n > 0; n--) {
		struct sw_job *job = sw_jobs_add(&s->jobs);

		job->name = sw_arena_printf(&s->jobs.arena, "j%d", n);
		random_job(job, &r, size, s->settings.now);
		if (!size->plain && s->settings.objective != SW_PAPER && seed % 4 == 1)
			random_choices(s, job, &r);
	}
	sw_jobs_index(&s->jobs);
	random_leases(s, &r, size);
}

/* Release its actions with sw_actions_free. */
static struct sw_plan
must_plan(struct sw_snapshot *s, int seed)
{
	struct sw_plan plan = {0};
	struct sw_error e;

	CHECK(sw_plan_make(&plan, s, &e) == 0, "seed %d: %s", seed, e.text);
	return plan;
}

#endif
