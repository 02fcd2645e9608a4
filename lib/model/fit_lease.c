/* What a job's lease means on the cluster as it is now. */
#include "model/fit.h"

#include <stdlib.h>

#include "model/leases.h"
#include "model/reservations.h"
#include "model/scaling.h"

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
		if (holder[gpu] != 0 &&
		    !(jobs->job[j].shape.gpu_mem_gib > 0 &&
			jobs->job[holder[gpu] - 1].shape.gpu_mem_gib > 0))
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
		struct sw_job declared = jobs->job[i]; /* so that all stages find one speed */

		sw_gpus_resolve(&lease->place, cluster, &jobs->arena);
		declared.forecast.width_speeds.count = declared.forecast.type_speeds.count = 0;
		if (lease->place.gpu[0] != -1)
			lease->speed = sw_fit_work_speed(&declared,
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
