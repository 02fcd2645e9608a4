#include "estimate/estimate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "estimate/load.h"
#include "model/constants.h"
#include "model/eligible.h"
#include "model/fit.h"
#include "model/leases.h"
#include "model/occupancy.h"
#include "model/scaling.h"

/* A moment at which the number of competing jobs changes, or at which a job reads the total. */
struct life_edge {
	int64_t ms;
	size_t job;
	int edge; /* +1 at the start of the job's life, -1 at its end */
	bool competes;
};

/* What the active jobs ask of the GPUs that are up. */
struct demand {
	double gpus, jobs;
	double busy; /* the GPUs of the jobs that have started */
	double h_s, backlog_s;
};

static enum sw_status
classify(struct sw_jobs *jobs, struct sw_job *job, const struct sw_cluster *cluster, double now)
{
	job->reason = NULL;
	if (sw_job_ended(job, now))
		return SW_FINISHED;
	if (job->submit > now)
		return SW_FUTURE;
	if ((job->reason = sw_fit_why_not(job, cluster, &jobs->notes)) != NULL)
		return SW_UNFIT;
	return job->held ? SW_HELD : SW_ACTIVE;
}

/* The largest reservation in the way of a job that could not start on an idle cluster; or NULL. */
static const struct sw_reservation *
barring(const struct sw_job *job, struct sw_occupancy *idle, struct sw_node_parts *parts,
    const struct sw_settings *settings)
{
	const struct sw_cluster *cluster = idle->vacancy.cluster;
	const struct sw_reservation *largest = NULL;
	int gpus = sw_scaling_narrowest(job);

	for (int pool = 0; pool < cluster->pools; pool++) {
		struct sw_planned_run run = sw_reserved_run(cluster, job, pool, settings);

		if (sw_fit_pool(job, &cluster->pool[pool]) &&
		    sw_occupancy_fits(idle, &run, pool, gpus, parts))
			return NULL;
	}
	for (const struct sw_node *n = cluster->node; n < cluster->node + cluster->nodes; n++)
		if (n->reservations > 0 && n->state == SW_UP && sw_fit_type(job, n->type) &&
		    sw_shape_has_features(job, n->features)) {
			struct sw_planned_run run =
			    sw_reserved_run(cluster, job, n->pool, settings);

			largest = sw_reserved_largest(&run, n, largest);
		}
	return largest;
}

/* A job that waits is unfit while the reservations leave it no room. */
static void
apply_reservations(
    struct sw_jobs *jobs, const struct sw_cluster *cluster, const struct sw_settings *settings)
{
	const struct sw_reservation *r;
	struct sw_node_parts parts = {0};
	struct sw_occupancy idle;

	sw_occupancy_init(&idle, cluster, settings->now);
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		job->now = settings->now;
		if (job->status != SW_ACTIVE || sw_lease_live(job->lease) ||
		    (r = barring(job, &idle, &parts, settings)) == NULL)
			continue;
		job->status = SW_UNFIT;
		job->reason =
		    sw_arena_printf(&jobs->notes, "not yet: there is no room for it outside %s",
			sw_reserved_words(r, job->now, &jobs->notes));
	}
	sw_occupancy_free(&idle);
	free(parts.chosen);
}

/* Held and unfit jobs, and those without GPUs, take nothing from the others. */
static bool
competes(const struct sw_job *job)
{
	return job->gpus > 0 &&
	    (job->status == SW_ACTIVE || (job->status == SW_FINISHED && !job->held));
}

/* The part of a job's life that has passed. It is empty if the end is not known. */
static double
life_s(const struct sw_job *job, double now)
{
	double end = job->status == SW_FINISHED ? job->finish : now;

	return end > sw_job_start(job) ? end - sw_job_start(job) : 0;
}

static int
by_time(const void *pa, const void *pb)
{
	const struct life_edge *a = pa, *b = pb;

	return SW_ORDER(a->ms, b->ms);
}

static struct life_edge *
list_events(const struct sw_jobs *jobs, double now, size_t *count)
{
	struct life_edge *event = sw_alloc(2 * jobs->count, sizeof *event);
	struct life_edge *end = event + jobs->count;
	size_t n = 0;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];
		double end_s = job->status == SW_FINISHED ? job->finish : now;

		if (life_s(job, now) > 0) {
			event[n] =
			    (struct life_edge){sw_load_ms(sw_job_start(job)), i, 1, competes(job)};
			end[n++] = (struct life_edge){sw_load_ms(end_s), i, -1, competes(job)};
		}
	}
	/* Starts and then ends, which is already in order unless a job has finished. */
	memmove(event + n, end, n * sizeof *event);
	*count = 2 * n;
	sw_sort(event, *count, sizeof *event, by_time);
	return event;
}

/* Navg: competing jobs per GPU, averaged over the job's life, and at least 1. */
static void
average_contention(struct sw_jobs *jobs, double now, double gpus, double active)
{
	/* The totals may overflow. That is harmless, because only their differences are used. */
	struct exposure {
		uint64_t job_ms;
		int64_t ms;
	} *exposure = sw_alloc(jobs->count, sizeof *exposure);
	size_t count;
	struct life_edge *event = list_events(jobs, now, &count);
	uint64_t total = 0, present = 0;

	for (size_t i = 0; i < count; i++) {
		const struct life_edge *v = &event[i];

		if (i > 0)
			total += present * (uint64_t)(v->ms - v[-1].ms);
		if (v->competes)
			present += (uint64_t)v->edge;
		exposure[v->job].job_ms -= total * (uint64_t)v->edge;
		exposure[v->job].ms -= v->ms * v->edge;
	}
	for (size_t i = 0; i < jobs->count; i++) {
		struct sw_job *job = &jobs->job[i];
		uint64_t job_ms = exposure[i].job_ms + (uint64_t)job->archived_ms;
		double mean = exposure[i].ms > 0 ? (double)job_ms / (double)exposure[i].ms : active;

		job->contention = job->gpus == 0 ? 1 : fmax(1, sw_number_round(mean / gpus, 9));
	}
	free(event);
	free(exposure);
}

/*
 * rho = (L + W + R Navg) / (P Navg) with P = L + R, both at the mean speed of the GPUs that the job
 * could have. It is 1 for a job with no work at all.
 */
static double
fairness(const struct sw_job *job, double speed)
{
	double stretch = job->contention / speed;
	double fair_s = (job->forecast.attained_s + job->forecast.remaining_s) * stretch;

	if (fair_s < 1e-9)
		return 1;
	return sw_number_round((job->age_s + job->forecast.remaining_s * stretch) / fair_s, 9);
}

/*
 * Its wait over the wait that it must accept. A longer job must let more of the backlog pass,
 * unless it takes so large a part of the cluster that the drain will be long too. A guess may be a
 * generous time limit, so only a declared length, or service, is added in full. A gang's drain
 * makes a backlog, which must not call the drain off, so the backlog counts less as GPUs idle.
 */
static double
overdue(const struct sw_job *job, double speed, double target_s, const struct demand *d)
{
	double part = job->gpus < d->gpus ? job->gpus / d->gpus : 1;
	double idle = d->busy < d->gpus ? 1 - d->busy / d->gpus : 0;
	double served_s = job->forecast.attained_s / speed,
	       length_s = served_s + job->forecast.remaining_s / speed;
	double backlogs = sw_constants.backlogs +
	    sw_constants.long_backlogs * (1 - part) *
		(length_s < target_s ? length_s / target_s : 1);
	double accepted_s = target_s + (sw_job_guessed(job) ? served_s : length_s) +
	    backlogs * d->backlog_s * (1 - part * idle);

	return job->age_s > served_s ? sw_number_round((job->age_s - served_s) / accepted_s, 9) : 0;
}

static struct demand
measure_demand(const struct sw_jobs *jobs, const struct sw_cluster *cluster, double target_s)
{
	struct demand d = {.gpus = fmax(1, cluster->up)};
	double work_s = 0, longest_s = 0, mean = sw_cluster_throughput(cluster) / d.gpus;

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		if (job->status != SW_ACTIVE || job->gpus == 0)
			continue;

		struct sw_speed_range speed = sw_fit_speeds(job, cluster);
		double gpus = job->gpus * sw_job_share(job), left_s = job->forecast.remaining_s;

		d.jobs++;
		work_s += gpus * left_s * mean /
		    (job->speeds.count > 0 ? speed.mean : sw_fit_speed(job, mean));
		if (left_s > longest_s * speed.best)
			longest_s = left_s / speed.best;
		/* No one job may put off the others' turn for long. */
		if (job->forecast.attained_s == 0)
			d.backlog_s += gpus * (left_s < target_s ? left_s : target_s) / d.gpus;
		else
			d.busy += gpus;
	}
	d.h_s = sw_number_round(fmax(work_s / sw_cluster_throughput(cluster), longest_s), 3);
	d.backlog_s = fmin(d.backlog_s, sw_constants.most_backlog * target_s);
	return d;
}

void
sw_estimate(
    struct sw_jobs *jobs, const struct sw_cluster *cluster, const struct sw_settings *settings)
{
	double now = settings->now;

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		job->status = classify(jobs, job, cluster, now);
		if (job->shape.gpu_mem_gib > 0)
			job->gpu_share = sw_job_gpu_share(job, cluster);
	}
	sw_eligible_hold_after(jobs);
	if (cluster->reservations > 0)
		apply_reservations(jobs, cluster, settings);
	sw_eligible_hold_quotas(jobs, settings);

	struct demand d = measure_demand(jobs, cluster, settings->wait_target_s);

	average_contention(jobs, now, d.gpus, d.jobs);
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		double speed = sw_fit_speeds(job, cluster).mean;

		job->now = now;
		job->age_s = sw_number_round(life_s(job, now), 3);
		if (job->status == SW_HELD)
			job->age_s = fmin(job->age_s, job->forecast.attained_s / speed);
		job->rho = fairness(job, speed);
		job->overdue = overdue(job, speed, settings->wait_target_s, &d);
		job->h_s = d.h_s;
	}
}
