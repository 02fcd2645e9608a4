#include "model/fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/name_list.h"
#include "base/number.h"
#include "model/leases.h"
#include "model/reservations.h"
#include "model/scaling.h"
#include "model/shape.h"

bool
sw_fit_type(const struct sw_job *job, const char *type)
{
	const struct sw_rate *own = sw_rates_of_type(&job->speeds, type);

	if (job->speeds.count > 0 && (own == NULL || own->speed == 0))
		return false;
	return job->types == NULL ||
	    (type != NULL && sw_name_listed(job->types, type, strlen(type)));
}

/* The job as a rigid one of this width. CPUs and memory go with the GPUs. */
static struct sw_job
at_width(const struct sw_job *job, int gpus)
{
	struct sw_job rigid = *job;

	if (gpus != job->gpus) {
		rigid.cpus *= (double)gpus / job->gpus;
		rigid.mem_gib *= (double)gpus / job->gpus;
	}
	rigid.gpus = gpus;
	rigid.width = 0;
	return rigid;
}

bool
sw_fit_width(const struct sw_job *job, const struct sw_pool *pool, int gpus)
{
	if (gpus > pool->up || !sw_fit_type(job, pool->type))
		return false;
	if (!sw_shape_matters(job))
		return true;

	struct sw_job rigid = at_width(job, gpus);

	return sw_shape_fits(&rigid, pool, false);
}

bool
sw_fit_pool(const struct sw_job *job, const struct sw_pool *pool)
{
	struct sw_width width[SW_MAX_WIDTHS];
	bool fits = sw_fit_width(job, pool, sw_job_width(job));

	if (fits || job->width > 0 || job->scaling.count == 0)
		return fits;
	for (int i = 0, count = sw_scaling_widths(job, width); i < count && !fits; i++)
		fits = sw_fit_width(job, pool, width[i].gpus);
	return fits;
}

double
sw_fit_speed(const struct sw_job *job, double speed)
{
	double lease_speed = sw_lease_speed(job->lease);

	if (speed == lease_speed || job->basis == NULL)
		return speed;
	return strcmp(job->basis, "limit") == 0 ? lease_speed : speed;
}

static double
type_speed(const struct sw_job *job, const struct sw_pool *pool)
{
	const struct sw_rate *own = sw_rates_of_type(&job->type_speeds, pool->type);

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
	bool uniform = job->speeds.count == 0 && job->type_speeds.count == 0;

	for (const struct sw_pool *p = cluster->pool; p < end; p++)
		uniform &= p->speed == 1;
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
	bool ever = false;

	for (const struct sw_pool *p = cluster->pool; p < cluster->pool + cluster->pools; p++) {
		if (!sw_fit_type(job, p->type))
			continue;
		ever |= sw_shape_matters(job) && sw_shape_fits(job, p, true);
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
	    at_width(job, job->width > 0 ? job->width : sw_scaling_narrowest(job));

	return why_not(&least, cluster, arena);
}

/* Marks the GPUs of a live lease. A stopping one may overlap it: that is a hand-over. */
static int
mark_holder(const struct sw_jobs *jobs, size_t j, const struct sw_cluster *cluster, size_t *holder,
    struct sw_error *e)
{
	const struct sw_lease *lease = jobs->job[j].lease;

	for (int i = 0; i < lease->place.count; i++) {
		const struct sw_node *node = sw_fit_node(cluster, &lease->place, i);
		int gpu = lease->place.gpu[i];

		if (node == NULL)
			continue;
		if (holder[gpu] != 0)
			return sw_fail(e, "%s:%zu: place: %s:%d is also held by '%.80s'",
			    jobs->lease_file, lease->line, node->name, gpu - node->first,
			    jobs->job[holder[gpu] - 1].name);
		holder[gpu] = j + 1;
	}
	return 0;
}

int
sw_fit_leases(struct sw_jobs *jobs, const struct sw_cluster *cluster, struct sw_error *e)
{
	size_t *holder = sw_alloc((size_t)cluster->gpus, sizeof *holder);
	int status = 0;

	for (size_t j = 0; j < jobs->count && status == 0; j++) {
		struct sw_job *job = &jobs->job[j];

		if (job->lease->place.count == 0)
			continue;
		sw_gpus_resolve(
		    &sw_job_edit_lease(job, &jobs->arena)->place, cluster, &jobs->arena);
		if (job->status != SW_FINISHED && sw_lease_live(job->lease))
			status = mark_holder(jobs, j, cluster, holder, e);
	}
	free(holder);
	return status;
}

void
sw_fit_lease_speeds(struct sw_jobs *jobs, const struct sw_cluster *cluster)
{
	for (size_t i = 0; i < jobs->count; i++) {
		if (jobs->job[i].lease->speed > 0 || jobs->job[i].lease->place.count == 0)
			continue;

		struct sw_lease *lease = sw_job_edit_lease(&jobs->job[i], &jobs->arena);

		sw_gpus_resolve(&lease->place, cluster, &jobs->arena);
		if (lease->place.gpu[0] != -1)
			lease->speed = sw_fit_work_speed(&jobs->job[i],
			    &cluster->pool[sw_fit_node(cluster, &lease->place, 0)->pool],
			    lease->place.count);
	}
}

void
sw_fit_check_leases(
    struct sw_jobs *jobs, const struct sw_cluster *cluster, struct sw_error *warning)
{
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		if (!sw_lease_live(job->lease) || sw_job_ended(job, INFINITY))
			continue;

		struct sw_gpus *place = &sw_job_edit_lease(job, &jobs->arena)->place;
		bool known = true;

		sw_gpus_resolve(place, cluster, &jobs->arena);
		for (int i = 0; i == 0 || i < place->count; i++)
			known &= sw_fit_node(cluster, place, i) != NULL;
		if (!known)
			sw_error_set(warning,
			    "place: '%.80s' is not all in the cluster, where GPUs count from 0; the run counts as lost",
			    place->text);
		else if (!sw_scaling_names(job, place->count))
			sw_error_set(warning, "place: %d GPU%s for a job that needs %d",
			    place->count, place->count == 1 ? "" : "s", job->gpus);
		else
			continue;
		sw_error_prefix(warning, "%s:%zu", jobs->lease_file, job->lease->line);
		return;
	}
}

enum sw_lease_status
sw_fit_lease_status(const struct sw_job *job, const struct sw_cluster *cluster)
{
	const struct sw_gpus *place = &job->lease->place;
	const struct sw_node *first = NULL;
	bool draining = false, usable = true;

	if (job->status != SW_FINISHED && job->lease->state == SW_STOPPING)
		return SW_LEAVING;
	if (job->status == SW_FINISHED || !sw_lease_live(job->lease))
		return SW_WAITS;
	for (int i = 0; i == 0 || i < place->count; i++) {
		const struct sw_node *node = sw_fit_node(cluster, place, i);

		if (node == NULL || node->state == SW_DOWN)
			return SW_WAITS;
		draining |= node->state == SW_DRAIN;
		first = i == 0 ? node : first;
		usable &= node->pool == first->pool;
	}
	if (!job->preemptible)
		return SW_PINNED;
	usable &= sw_fit_type(job, first->type) && sw_reservations_over_lease(cluster, job) == NULL;
	if (!usable || sw_scaling_speed(job, place->count) == 0 || job->status == SW_HELD ||
	    job->status == SW_FUTURE)
		return SW_WAITS;
	return draining ? SW_DRAINS : SW_STAYS;
}

void
sw_fit_name_misspelt_type(const struct sw_jobs *jobs, const struct sw_cluster *cluster)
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
