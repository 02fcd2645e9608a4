#include "model/fit.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/leases.h"
#include "model/shape.h"

bool
sw_fit_type(const struct sw_job *job, const char *type)
{
	if (job->types == NULL)
		return true;
	for (const char *p = job->types; type != NULL && *p != '\0';) {
		p += strspn(p, ", ");

		size_t span = strcspn(p, ","), length = span;

		while (length > 0 && p[length - 1] == ' ')
			length--;
		if (length == strlen(type) && strncmp(p, type, length) == 0)
			return true;
		p += span;
	}
	return false;
}

bool
sw_fit_pool(const struct sw_job *job, const struct sw_pool *pool)
{
	return job->gpus <= pool->up && sw_fit_type(job, pool->type) &&
	    (!sw_shape_matters(job) || sw_shape_fits(job, pool, false));
}

double
sw_fit_speed(const struct sw_job *job, double speed)
{
	return job->basis != NULL && strcmp(job->basis, "limit") == 0 ? sw_lease_speed(&job->lease)
								      : speed;
}

struct sw_speed_range
sw_fit_speeds(const struct sw_job *job, const struct sw_cluster *cluster)
{
	const struct sw_pool *end = cluster->pool + cluster->pools;
	double throughput = 0, gpus = 0, best = 0;
	bool uniform = true;

	for (const struct sw_pool *p = cluster->pool; p < end; p++)
		uniform &= p->speed == 1;
	for (const struct sw_pool *p = cluster->pool; p < end && !uniform && job->gpus > 0; p++)
		if (sw_fit_pool(job, p)) {
			throughput += p->up * sw_fit_speed(job, p->speed);
			gpus += p->up;
			best = fmax(best, sw_fit_speed(job, p->speed));
		}
	return gpus > 0 ? (struct sw_speed_range){throughput / gpus, best}
			: (struct sw_speed_range){1, 1};
}

const char *
sw_fit_unit(const struct sw_job *job, const struct sw_cluster *cluster)
{
	if (job->types != NULL)
		return job->gpus == 1 ? "GPU of a type that it accepts"
				      : "GPUs of a type that it accepts";
	return job->gpus == 1 ? "GPU" : cluster->pools > 1 ? "GPUs of one type" : "GPUs";
}

const char *
sw_fit_why_not(const struct sw_job *job, const struct sw_cluster *cluster, struct sw_arena *arena)
{
	const char *unit = sw_fit_unit(job, cluster);
	int most = 0, most_up = 0;
	bool ever = false;

	for (const struct sw_pool *p = cluster->pool; p < cluster->pool + cluster->pools; p++) {
		if (sw_fit_pool(job, p))
			return NULL;
		if (!sw_fit_type(job, p->type))
			continue;
		ever |= sw_shape_matters(job) && sw_shape_fits(job, p, true);
		most = p->gpus > most ? p->gpus : most;
		most_up = p->up > most_up ? p->up : most_up;
	}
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

const struct sw_node *
sw_fit_node(const struct sw_cluster *cluster, const struct sw_gpus *place, int i)
{
	if (place->count == 0)
		return place->text == NULL ? NULL : sw_gpus_host(place, cluster);
	return place->gpu[i] == -1 ? NULL : &cluster->node[cluster->node_of[place->gpu[i]]];
}

/* Marks the GPUs of a live lease. A stopping one may overlap it: that is a hand-over. */
static int
mark_holder(const struct sw_jobs *jobs, size_t j, const struct sw_cluster *cluster, size_t *holder,
    struct sw_error *e)
{
	const struct sw_lease *lease = &jobs->job[j].lease;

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

		sw_gpus_resolve(&job->lease.place, cluster, &jobs->arena);
		if (job->status != SW_FINISHED && sw_lease_live(&job->lease))
			status = mark_holder(jobs, j, cluster, holder, e);
	}
	free(holder);
	return status;
}

void
sw_fit_check_leases(
    struct sw_jobs *jobs, const struct sw_cluster *cluster, struct sw_error *warning)
{
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		struct sw_gpus *place = &job->lease.place;
		bool known = true;

		if (!sw_lease_live(&job->lease) || sw_job_ended(job, INFINITY))
			continue;
		sw_gpus_resolve(place, cluster, &jobs->arena);
		for (int i = 0; i == 0 || i < place->count; i++)
			known &= sw_fit_node(cluster, place, i) != NULL;
		if (!known)
			sw_error_set(warning,
			    "place: '%.80s' is not all in the cluster, where GPUs count from 0; the run counts as lost",
			    place->text);
		else if (place->count != job->gpus)
			sw_error_set(warning, "place: %d GPU%s for a job that needs %d",
			    place->count, place->count == 1 ? "" : "s", job->gpus);
		else
			continue;
		sw_error_prefix(warning, "%s:%zu", jobs->lease_file, job->lease.line);
		return;
	}
}

enum sw_lease_status
sw_fit_lease_status(const struct sw_job *job, const struct sw_cluster *cluster)
{
	const struct sw_gpus *place = &job->lease.place;
	bool draining = false, usable = place->count == job->gpus;
	int pool = -1;

	if (job->status != SW_FINISHED && job->lease.state == SW_STOPPING)
		return SW_LEAVING;
	if (job->status == SW_FINISHED || !sw_lease_live(&job->lease))
		return SW_WAITS;
	for (int i = 0; i == 0 || i < place->count; i++) {
		const struct sw_node *node = sw_fit_node(cluster, place, i);

		if (node == NULL || node->state == SW_DOWN)
			return SW_WAITS;
		draining |= node->state == SW_DRAIN;
		usable &= pool == -1 ? sw_fit_type(job, node->type) : node->pool == pool;
		pool = node->pool;
	}
	if (!job->preemptible)
		return SW_PINNED;
	if (!usable || job->status == SW_HELD || job->status == SW_FUTURE)
		return SW_WAITS;
	return draining ? SW_DRAINS : SW_STAYS;
}
