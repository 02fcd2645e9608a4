#include "model/fit.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/list.h"
#include "base/number.h"
#include "model/leases.h"
#include "model/scaling.h"
#include "model/shape.h"

bool
sw_fit_type(const struct sw_job *job, const char *type)
{
	const struct sw_rate *own = sw_rates_of_type(&job->speeds, type);

	if (job->speeds.count > 0 && (own == NULL || own->speed == 0))
		return false;
	return job->types == NULL || sw_list_has(job->types, type);
}

/* The job as a rigid one of this width. CPUs and memory go with the GPUs. */
static struct sw_job
at_width(const struct sw_job *job, int gpus)
{
	struct sw_job rigid = *job;

	if (gpus != job->gpus) {
		rigid.shape.cpus *= (double)gpus / job->gpus;
		rigid.shape.mem_gib *= (double)gpus / job->gpus;
	}
	rigid.gpus = gpus;
	rigid.plan.width = 0;
	return rigid;
}

bool
sw_fit_width(const struct sw_job *job, const struct sw_pool *pool, int gpus)
{
	if (gpus > pool->up || !sw_fit_type(job, pool->type))
		return false;
	if (!sw_shape_matters(job))
		return true;
	if (sw_fit_share(job, pool) > 1)
		return false;

	struct sw_job rigid = at_width(job, gpus);

	return sw_shape_fits(&rigid, pool, false);
}

bool
sw_fit_pool(const struct sw_job *job, const struct sw_pool *pool)
{
	struct sw_width width[SW_MAX_WIDTHS];
	bool fits = sw_fit_width(job, pool, sw_job_width(job));

	if (fits || job->plan.width > 0 || job->scaling.count == 0)
		return fits;
	for (int i = 0, count = sw_scaling_widths(job, width); i < count && !fits; i++)
		fits = sw_fit_width(job, pool, width[i].gpus);
	return fits;
}

double
sw_job_gpu_share(const struct sw_job *job, const struct sw_cluster *cluster)
{
	double share = 1;

	if (job->place.count > 0 && job->place.gpu != NULL && job->place.gpu[0] != -1)
		return fmin(
		    sw_fit_share(job, &cluster->pool[sw_fit_node(cluster, &job->place, 0)->pool]),
		    1);
	for (const struct sw_pool *p = cluster->pool;
	     job->shape.gpu_mem_gib > 0 && p < cluster->pool + cluster->pools; p++)
		if (sw_fit_pool(job, p))
			share = fmin(share, sw_fit_share(job, p));
	return share;
}

double
sw_fit_speed(const struct sw_job *job, double speed)
{
	double lease_speed = sw_lease_speed(job->lease);

	if (speed == lease_speed || job->forecast.basis == NULL)
		return speed;
	return strcmp(job->forecast.basis, "limit") == 0 ? lease_speed : speed;
}

double
sw_fit_allowed_s(const struct sw_job *job, double now)
{
	return job->limit_s - job->forecast.attained_s / sw_lease_mean_speed(job->lease, now);
}

double
sw_fit_latest_s(const struct sw_job *job, double speed)
{
	double run_s = sw_job_pessimistic_s(job) / speed;
	double allowed_s =
	    isnan(job->limit_s) ? 0 : sw_number_round(sw_fit_allowed_s(job, job->now), 3);

	return allowed_s > 0 && (allowed_s < run_s || sw_job_guessed(job)) ? allowed_s : run_s;
}

static double
type_speed(const struct sw_job *job, const struct sw_pool *pool)
{
	const struct sw_rate *own = sw_rates_of_type(&job->forecast.type_speeds, pool->type);

	if (own == NULL)
		own = sw_rates_of_type(&job->speeds, pool->type);
	return own != NULL && own->speed > 0 ? own->speed : pool->speed;
}

double
sw_fit_pool_speed(const struct sw_job *job, const struct sw_pool *pool)
{
	return sw_fit_speed(job, type_speed(job, pool));
}

double
sw_fit_work_speed(const struct sw_job *job, const struct sw_pool *pool, int gpus)
{
	double scaled = sw_scaling_speed(job, gpus), speed = type_speed(job, pool);

	if (scaled == 0 || scaled == 1)
		return speed;
	return fmin(fmax(sw_number_digits(speed * scaled, 9), SW_MIN_SPEED), SW_MAX_SPEED);
}

struct sw_speed_range
sw_fit_speeds(const struct sw_job *job, const struct sw_cluster *cluster)
{
	const struct sw_pool *end = cluster->pool + cluster->pools;
	double throughput = 0, gpus = 0, best = 0;
	bool uniform =
	    !cluster->has_speeds && job->speeds.count == 0 && job->forecast.type_speeds.count == 0;

	for (const struct sw_pool *p = cluster->pool; p < end && !uniform && job->gpus > 0; p++)
		if (sw_fit_pool(job, p)) {
			throughput += p->up * sw_fit_pool_speed(job, p);
			gpus += p->up;
			best = fmax(best, sw_fit_pool_speed(job, p));
		}
	return gpus > 0 ? (struct sw_speed_range){throughput / gpus, best}
			: (struct sw_speed_range){1, 1};
}

const char *
sw_fit_unit(const struct sw_job *job, const struct sw_cluster *cluster)
{
	if (job->types != NULL || job->speeds.count > 0)
		return sw_job_width(job) == 1 ? "GPU of a type that it accepts"
					      : "GPUs of a type that it accepts";
	return sw_job_width(job) == 1 ? "GPU" : cluster->pools > 1 ? "GPUs of one type" : "GPUs";
}

static const char *
why_not(const struct sw_job *job, const struct sw_cluster *cluster, struct sw_arena *arena)
{
	const char *unit = sw_fit_unit(job, cluster);
	int most = 0, most_up = 0;
	double memory = 0;
	bool ever = false;

	for (const struct sw_pool *p = cluster->pool; p < cluster->pool + cluster->pools; p++) {
		if (!sw_fit_type(job, p->type))
			continue;
		ever |= sw_shape_matters(job) && sw_shape_fits(job, p, true);
		memory = fmax(memory,
		    p->gpu_mem_gib > 0 ? p->gpu_mem_gib
			: p->gpus > 0  ? INFINITY
				       : 0);
		most = p->gpus > most ? p->gpus : most;
		most_up = p->up > most_up ? p->up : most_up;
	}
	if (job->speeds.count > 0 && most == 0 && job->gpus > 0)
		return sw_arena_printf(arena,
		    "never fits: the cluster has no GPUs of a type that it accepts in %s",
		    job->speeds.text);
	if (job->types != NULL && most == 0 && job->gpus > 0)
		return sw_arena_printf(
		    arena, "never fits: the cluster has no GPUs of type %s", job->types);
	if (job->gpus > most)
		return sw_arena_printf(arena, "never fits: needs %d %s, and the cluster has %d",
		    job->gpus, unit, most);
	if (job->shape.gpu_mem_gib > memory)
		return sw_arena_printf(arena,
		    "never fits: needs %g GiB of a GPU, and the largest has %g",
		    job->shape.gpu_mem_gib, memory);
	if (sw_shape_matters(job))
		return sw_arena_printf(arena,
		    ever ? "not yet: needs %s, and too few nodes are up"
			 : "never fits: needs %s, which the cluster does not have",
		    sw_shape_words(job, arena));
	return sw_arena_printf(arena, "not yet: needs %d %s, and only %d %s up", job->gpus, unit,
	    most_up, most_up == 1 ? "is" : "are");
}

const char *
sw_fit_why_not(const struct sw_job *job, const struct sw_cluster *cluster, struct sw_arena *arena)
{
	for (int pool = 0; pool < cluster->pools; pool++)
		if (sw_fit_pool(job, &cluster->pool[pool]))
			return NULL;

	struct sw_job least =
	    at_width(job, job->plan.width > 0 ? job->plan.width : sw_scaling_narrowest(job));

	return why_not(&least, cluster, arena);
}

static void
name_misspelt_type(const struct sw_jobs *jobs, const struct sw_cluster *cluster)
{
	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		for (size_t i = 0; i < job->speeds.count; i++) {
			const char *type = job->speeds.rate[i].type;

			for (int p = 0; p < cluster->pools; p++)
				if (cluster->pool[p].type != NULL &&
				    strcasecmp(cluster->pool[p].type, type) == 0 &&
				    sw_cluster_pool(cluster, type) == -1) {
					sw_warn(
					    "%s:%zu: speeds: '%.80s' is ignored; the cluster has '%s'",
					    jobs->file, job->line, type, cluster->pool[p].type);
					return;
				}
		}
}

void
sw_fit_name_ignored(const struct sw_jobs *jobs, const struct sw_cluster *cluster)
{
	name_misspelt_type(jobs, cluster);
	for (int p = 0; p < cluster->pools; p++)
		if (cluster->pool[p].gpu_mem_gib > 0)
			return;
	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		if (job->shape.gpu_mem_gib > 0) {
			sw_warn(
			    "%s:%zu: gpu_mem_gib: no cluster table states the GPUs' memory, so each job takes whole GPUs",
			    jobs->file, job->line);
			return;
		}
}
