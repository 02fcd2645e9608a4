#include "plan/check.h"

#include <stdlib.h>

#include "lease/lease.h"
#include "model/fit.h"
#include "model/reserved.h"
#include "model/shape.h"
#include "place/place.h"

int
sw_check_status(const struct sw_job *job, struct sw_error *e)
{
	bool ended = sw_job_ended(job, job->now);
	const char *fact = NULL;

	if (ended != (job->status == SW_FINISHED))
		fact = ended ? "has ended" : "has not ended";
	else if (job->status == SW_ACTIVE && (job->held || job->submit > job->now))
		fact = job->held ? "is held" : "is not submitted yet";
	if (fact == NULL)
		return 0;
	return sw_fail(
	    e, "status: %s, but '%.80s' %s", sw_status_words[job->status], job->name, fact);
}

/* A job that may be preempted leaves when a reservation begins. Any other must end before. */
static bool
would_overrun(const struct sw_job *job, const struct sw_snapshot *s)
{
	struct sw_job started = *job;

	started.plan.width = job->place.count;

	struct sw_planned_run run = sw_reserved_run(
	    &s->cluster, &started, sw_fit_node(&s->cluster, &job->place, 0)->pool, &s->settings);

	for (int i = 0; !job->preemptible && (i == 0 || i < job->place.count); i++)
		if (sw_reserved_bars(&run, sw_fit_node(&s->cluster, &job->place, i),
			job->place.count > 0 ? job->place.gpu[i] : -1))
			return true;
	return false;
}

/* Why a job may not start on its place, or NULL. Stopping jobs have `leaving` of each GPU. */
static const char *
start_fault(const struct sw_job *job, const struct sw_cluster *cluster, const double *leaving)
{
	const struct sw_node *first = sw_fit_node(cluster, &job->place, 0);
	struct sw_lease lease = {.place = job->place};
	struct sw_job started = *job;

	if (job->lease->state == SW_STOPPING)
		return "its last run is still stopping";
	if (job->status != SW_ACTIVE && sw_fit_lease_status(job, cluster) == SW_WAITS)
		return "its status is not active";
	if (job->gpus == 0 && job->place.count > 0)
		return "it asks for no GPU";
	for (int i = 0; i == 0 || i < job->place.count; i++) {
		const struct sw_node *node = sw_fit_node(cluster, &job->place, i);

		if (node == NULL)
			return "the cluster has no such node or GPU";
		if (node->state != SW_UP)
			return "the node is draining or down";
		if (!sw_shape_has_features(job, node->features))
			return "the node lacks a feature that it needs";
		if (job->gpus > 0 && (node->pool != first->pool || !sw_fit_type(job, node->type)))
			return "it needs GPUs of one type that it accepts";
		if (sw_fit_share(job, &cluster->pool[node->pool]) > 1)
			return "the GPU has too little memory";
		if (job->place.count > 0 && leaving[job->place.gpu[i]] > 0 &&
		    leaving[job->place.gpu[i]] + sw_fit_share(job, &cluster->pool[node->pool]) >
			1 + SW_SHAPE_SLACK)
			return "a job that is stopping still holds a GPU there";
	}
	started.lease = &lease;
	return sw_reservations_over_lease(cluster, &started) != NULL ? "that is reserved for others"
								     : NULL;
}

static double *
mark_leaving(const struct sw_jobs *jobs, const struct sw_cluster *cluster)
{
	double *leaving = sw_alloc((size_t)cluster->gpus, sizeof *leaving);

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		for (int i = 0; i < job->lease->place.count; i++)
			if (sw_fit_lease_status(job, cluster) == SW_LEAVING &&
			    job->lease->place.gpu[i] != -1)
				leaving[job->lease->place.gpu[i]] += sw_job_share(job);
	return leaving;
}

static int
settle_place(struct sw_snapshot *s, struct sw_job *job, const double *leaving, struct sw_error *e)
{
	enum sw_lease_status status = sw_fit_lease_status(job, &s->cluster);
	bool stays = status != SW_WAITS && status != SW_LEAVING &&
	    sw_gpus_same(&job->place, &job->lease->place);

	job->place = (struct sw_gpus){job->place.text, NULL, job->place.count};
	if (job->status == SW_FINISHED)
		job->place = (struct sw_gpus){0};
	sw_gpus_resolve(&job->place, &s->cluster, &s->jobs.notes);

	const char *fault =
	    stays || job->place.text == NULL ? NULL : start_fault(job, &s->cluster, leaving);

	if (fault == NULL && !stays && job->place.text != NULL && would_overrun(job, s))
		fault = "it may not be preempted, and would run into a reservation";
	if (fault != NULL)
		return sw_fail(e, "place: '%.80s' cannot start on %.80s: %s", job->name,
		    job->place.text, fault);
	sw_place_describe(job, &s->cluster);
	return 0;
}

/* sw_lease_check gets copies of the jobs, with the command's lines and with a column `gpus`. */
int
sw_check_places(struct sw_snapshot *s, const char *file, const size_t *line, struct sw_error *e)
{
	if (sw_fit_leases(&s->jobs, &s->cluster, e) == -1)
		return -1;

	struct sw_jobs rows = {.job = sw_alloc(s->jobs.count, sizeof *rows.job),
	    .file = file,
	    .header = (const char *[]){"gpus"},
	    .columns = 1};
	double *leaving = mark_leaving(&s->jobs, &s->cluster);
	int status = 0;

	for (size_t i = 0; status == 0 && i < s->jobs.count; i++) {
		if (settle_place(s, &s->jobs.job[i], leaving, e) == -1)
			status = sw_fail_in(e, "%s:%zu", file, line[i]);
		rows.job[rows.count++] = s->jobs.job[i];
		rows.job[i].line = line[i];
		rows.job[i].row = "";
	}
	if (status == 0)
		status = sw_lease_check(&rows, e);
	free(leaving);
	free(rows.job);
	return status;
}
