#include "exec-local/idle.h"

#include <math.h>

#include "exec-local/dispatch.h"
#include "exec-local/monitor.h"
#include "exec-local/running.h"
#include "exec-local/used.h"
#include "model/fit.h"
#include "model/reservations.h"
#include "model/scaling.h"
#include "os/clock.h"
#include "plan/show.h"
#include "plan/snapshot.h"

/* A GPU is in the greatest of the states of the jobs that the plan has on it. */
enum gpu_use { FREE, IDLE, BUSY };

struct reclaim {
	struct sw_host *host;
	struct sw_running running;
	struct sw_index idle; /* the names of the idle jobs */
	struct sw_jobs plan;
	enum gpu_use *use;
};

/* Returns false if the GPUs of a job that is stopping are about to come free. */
static bool
find_idle_jobs(struct reclaim *r)
{
	for (struct sw_task *task = r->running.task; task < r->running.task + r->running.count;
	     task++) {
		struct sw_used m = sw_used_total(task);

		if (sw_task_open_run(task)->stop == SW_STOP_IDLE)
			return false;
		if (m.warned && m.idle_for_s >= r->host->options.idle_limit_s &&
		    sw_clock_seconds() - m.uptime <= 2 * SW_MONITOR_LONGEST_S)
			sw_index_add(&r->idle, task->name, 0);
	}
	return r->idle.count > 0;
}

static bool
read_plan(struct reclaim *r)
{
	struct sw_state *state = &r->host->state;
	struct sw_cluster *cluster = &r->host->cluster;
	struct sw_error passed_over = {""}, e;
	const char *path;

	if (sw_jobs_read(
		&r->plan, sw_state_path(state, "latest/decisions.tsv.gz"), SW_PIPELINE, &e) == -1 ||
	    sw_snapshot_find(
		&path, sw_state_path(state, "latest"), "reservations", &state->arena, &e) == -1 ||
	    (cluster->reservations == 0 &&
		sw_reservations_read(cluster, path, &passed_over, &e) == -1))
		return false;
	r->use = sw_arena_alloc(&state->arena, (size_t)cluster->gpus * sizeof *r->use);
	for (struct sw_job *job = r->plan.job; job < r->plan.job + r->plan.count; job++) {
		enum gpu_use use = sw_index_find(&r->idle, job->name) != SW_NONE ? IDLE : BUSY;

		sw_gpus_resolve(&job->place, cluster, &r->plan.arena);
		for (int i = 0; i < job->place.count; i++)
			if (job->place.gpu[i] != -1 && r->use[job->place.gpu[i]] < use)
				r->use[job->place.gpu[i]] = use;
	}
	return true;
}

static bool
may_have(const struct sw_cluster *cluster, const struct sw_job *job, int pool, int gpu)
{
	const struct sw_node *node = &cluster->node[cluster->node_of[gpu]];

	for (size_t i = 0; i < cluster->reservations; i++) {
		const struct sw_reservation *x = &cluster->reservation[i];

		if (sw_reservation_holds(x, job->now) && sw_reservation_has(x, node, gpu) &&
		    !sw_reservation_is_for(x, job))
			return false;
	}
	return node->pool == pool && node->state == SW_UP;
}

/* Stops the jobs on this GPU. All of their GPUs then count as free. */
static void
clear_gpu(struct reclaim *r, int gpu, const struct sw_job *waiting)
{
	char span[SW_SHOW_DURATION];

	for (struct sw_task *task = r->running.task; task < r->running.task + r->running.count;
	     task++) {
		if (!sw_task_holds(task, gpu) || sw_index_find(&r->idle, task->name) == SW_NONE)
			continue;
		for (int g = 0; g < r->host->cluster.gpus; g++)
			if (sw_task_holds(task, g))
				r->use[g] = FREE;
		sw_dispatch_stop(task, SW_STOP_IDLE,
		    sw_arena_printf(&task->arena,
			"stopped: its GPUs had been idle for %s, and %s waited for them",
			sw_show_duration(span, sw_used_total(task).idle_for_s), waiting->name));
	}
}

/* How many more GPUs of the pool the job needs, beyond those that are at most in this state. */
static int
lacking(const struct reclaim *r, const struct sw_job *job, int pool, enum gpu_use most)
{
	int gpus = sw_scaling_narrowest(job);

	for (int gpu = 0; gpu < r->host->cluster.gpus; gpu++)
		gpus -= r->use[gpu] <= most && may_have(&r->host->cluster, job, pool, gpu);
	return gpus;
}

/* A job for which enough GPUs are free waits for something else. */
static bool
make_room(struct reclaim *r, const struct sw_job *job)
{
	const struct sw_cluster *cluster = &r->host->cluster;

	for (int pool = 0; pool < cluster->pools; pool++) {
		if (!sw_fit_pool(job, &cluster->pool[pool]) || lacking(r, job, pool, FREE) <= 0 ||
		    lacking(r, job, pool, IDLE) > 0)
			continue;
		for (int gpu = 0; gpu < cluster->gpus && lacking(r, job, pool, FREE) > 0; gpu++)
			if (r->use[gpu] == IDLE && may_have(cluster, job, pool, gpu))
				clear_gpu(r, gpu, job);
		return true;
	}
	return false;
}

void
sw_idle_reclaim(struct sw_host *host)
{
	struct reclaim r = {host};

	if (isnan(host->options.idle_limit_s))
		return;
	sw_running_read_started(&r.running, host, NULL);
	if (find_idle_jobs(&r) && read_plan(&r)) {
		struct sw_job **waiting =
		    sw_arena_alloc(&r.plan.arena, r.plan.count * sizeof(struct sw_job *));
		size_t count = 0;

		for (struct sw_job *job = r.plan.job; job < r.plan.job + r.plan.count; job++)
			if (job->status == SW_ACTIVE && job->place.text == NULL &&
			    sw_index_find(&r.idle, job->name) == SW_NONE)
				waiting[count++] = job;
		sw_jobs_by_rank(waiting, count);
		for (size_t i = 0; i < count && !make_room(&r, waiting[i]); i++)
			continue;
	}
	sw_jobs_free(&r.plan);
	sw_index_free(&r.idle);
	sw_running_free(&r.running);
}
