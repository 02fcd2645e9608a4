#include "estimate/estimate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "estimate/load.h"
#include "model/eligible.h"
#include "model/fit.h"
#include "model/leases.h"
#include "model/reserved.h"

/* A moment at which the number of competing jobs changes, or at which a job reads the total. */
struct event {
	int64_t ms;
	size_t job;
	int edge; /* +1 at the start of the job's life, -1 at its end */
	bool competes;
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

/* A job that waits is unfit while the reservations leave it no room. */
static void
apply_reservations(
    struct sw_jobs *jobs, const struct sw_cluster *cluster, const struct sw_settings *settings)
{
	struct sw_reserved_cache cache = {0};

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		job->now = settings->now;
		if (job->status == SW_ACTIVE && !sw_lease_live(job->lease) &&
		    (job->reason = sw_reserved_why_not(
			 &cache, cluster, job, settings, &jobs->notes)) != NULL)
			job->status = SW_UNFIT;
	}
	sw_reserved_cache_free(&cache);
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
	const struct event *a = pa, *b = pb;

	return (a->ms > b->ms) - (a->ms < b->ms);
}

static struct event *
list_events(const struct sw_jobs *jobs, double now, size_t *count)
{
	struct event *event = sw_alloc(2 * jobs->count, sizeof *event);
	struct event *end = event + jobs->count;
	size_t n = 0;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];
		double end_s = job->status == SW_FINISHED ? job->finish : now;

		if (life_s(job, now) > 0) {
			event[n] =
			    (struct event){sw_load_ms(sw_job_start(job)), i, 1, competes(job)};
			end[n++] = (struct event){sw_load_ms(end_s), i, -1, competes(job)};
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
	struct event *event = list_events(jobs, now, &count);
	uint64_t total = 0, present = 0;

	for (size_t i = 0; i < count; i++) {
		const struct event *v = &event[i];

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
fairness(const struct sw_job *job, const struct sw_cluster *cluster)
{
	double stretch = job->contention / sw_fit_speeds(job, cluster).mean;
	double fair_s = (job->attained_s + job->remaining_s) * stretch;

	if (fair_s < 1e-9)
		return 1;
	return sw_number_round((job->age_s + job->remaining_s * stretch) / fair_s, 9);
}

void
sw_estimate(
    struct sw_jobs *jobs, const struct sw_cluster *cluster, const struct sw_settings *settings)
{
	double now = settings->now, gpus = fmax(1, cluster->up);
	double active = 0, work_s = 0, longest_s = 0, mean = sw_cluster_throughput(cluster) / gpus;

	for (size_t i = 0; i < jobs->count; i++)
		jobs->job[i].status = classify(jobs, &jobs->job[i], cluster, now);
	if (cluster->reservations > 0)
		apply_reservations(jobs, cluster, settings);
	sw_eligible_hold(jobs);
	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];

		if (job->status == SW_ACTIVE && job->gpus > 0) {
			active++;
			work_s += job->gpus * job->remaining_s * mean / sw_fit_speed(job, mean);
			longest_s =
			    fmax(longest_s, job->remaining_s / sw_fit_speeds(job, cluster).best);
		}
	}
	average_contention(jobs, now, gpus, active);

	double h_s = sw_number_round(fmax(work_s / sw_cluster_throughput(cluster), longest_s), 3);

	for (size_t i = 0; i < jobs->count; i++) {
		struct sw_job *job = &jobs->job[i];

		job->now = now;
		job->age_s = sw_number_round(life_s(job, now), 3);
		if (job->status == SW_HELD)
			job->age_s =
			    fmin(job->age_s, job->attained_s / sw_fit_speeds(job, cluster).mean);
		job->rho = fairness(job, cluster);
		job->h_s = h_s;
	}
}
