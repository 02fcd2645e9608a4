#include "sim/sim.h"

#include <math.h>

#include "base/number.h"
#include "model/fit.h"
#include "model/leases.h"
#include "os/clock.h"
#include "place/place.h"
#include "plan/plan.h"

#define TOLERANCE_S 1e-3 /* a job that misses a round's end by less has finished in it */
#define PROGRESS_S 0.2
enum { MAX_STALLED_ROUNDS = 1000 }; /* then the policy counts as stuck */

/* How fast a running job really goes. */
static double
speed_of(const struct sw_sim *sim, const struct sw_job *job)
{
	const struct sw_gpus *place = &job->lease.place;
	double fixed = sim->truth[sim->id[job - sim->snapshot.jobs.job]].speed;

	if (fixed > 0)
		return fixed;
	return place->count == 0 ? 1
				 : sim->speed[sw_fit_node(&sim->snapshot.cluster, place, 0)->pool];
}

int
sw_sim_gpus_up(const struct sw_sim *sim, const struct sw_job *job)
{
	int gpus = 0;

	for (int i = 0; i < job->lease.place.count; i++)
		gpus += sw_fit_node(&sim->snapshot.cluster, &job->lease.place, i)->state == SW_UP;
	return gpus;
}

static void
add_arrivals(struct sw_sim *sim)
{
	struct sw_snapshot *w = &sim->snapshot;

	for (; sim->arrived < sim->arrivals.count; sim->arrived++) {
		struct sw_job *job = &sim->arrivals.job[sim->arrived];

		if (job->submit > w->settings.now)
			return;
		if (job->held || sw_fit_why_not(job, &w->cluster, &w->jobs.notes) != NULL)
			continue;
		job->status = SW_ACTIVE;
		sim->id[w->jobs.count] = sim->ids - sim->arrivals.count + sim->arrived;
		*sw_jobs_add(&w->jobs) = *job;
		*job = sw_job_default;
		sim->changed = true;
	}
}

/* Drops the jobs that have finished. Summaries take their place, as in a live state folder. */
static void
archive_finished(struct sw_sim *sim)
{
	struct sw_jobs *jobs = &sim->snapshot.jobs;
	size_t kept = 0;

	for (size_t i = 0; i < jobs->count; i++)
		if (!isnan(jobs->job[i].finish))
			sw_plan_archive(&sim->snapshot, &jobs->job[i]);
	for (size_t i = 0; i < jobs->count; i++)
		if (!isnan(jobs->job[i].finish)) {
			sw_job_free(&jobs->job[i]);
			sim->changed = true;
		} else if (kept++ != i) {
			jobs->job[kept - 1] = jobs->job[i];
			sim->id[kept - 1] = sim->id[i];
		}
	jobs->count = kept;
}

static void
write_forecasts(struct sw_sim *sim)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;
	struct sw_writer *w = &sim->forecasts;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_truth *truth = &sim->truth[sim->id[i]];

		if (jobs->job[i].place.text == NULL)
			continue;
		sw_put_number(w, (double)sim->round);
		sw_put_text(w, jobs->job[i].name);
		sw_put_number(w, sw_number_round(fmax(0, truth->worked_s / truth->total_s), 6));
		sw_put_number(w, jobs->job[i].remaining_s);
		sw_put_number(w, jobs->job[i].remaining_hi_s);
		sw_put_number(w, sw_number_round(truth->total_s - truth->worked_s, 3));
		sw_put_end(w);
	}
}

/* Asks the policy, places its requests, and charges each start. */
static int
decide(struct sw_sim *sim, struct sw_error *e)
{
	struct sw_snapshot *w = &sim->snapshot;

	sw_arena_free(&w->jobs.notes);
	for (struct sw_job *job = w->jobs.job; job < w->jobs.job + w->jobs.count; job++) {
		job->reason = job->pool = NULL;
		job->request = job->rank = 0;
		job->firm = false;
		job->place = (struct sw_gpus){0};
	}
	if ((sim->options.policy->forecasts || sim->options.forecasts != NULL) &&
	    sw_plan_assess(NULL, w, e) == -1)
		return -1;
	if (sim->options.policy->decide(sim, e) == -1 || sw_place(&w->jobs, &w->cluster, e) == -1)
		return -1;
	sim->changed = false;
	sw_ledger_charge_round(&w->ledger, &w->jobs, &w->settings);
	if (sim->options.forecasts != NULL)
		write_forecasts(sim);
	sw_lease_advance(&w->jobs, w->settings.now);
	for (size_t i = 0; i < w->jobs.count; i++) {
		struct sw_job *job = &w->jobs.job[i];
		struct sw_job_result *r = &sim->results.row[sim->id[i]];

		if (job->lease.state != SW_DISPATCHED)
			continue;
		job->lease.state = SW_RUNNING;
		sim->truth[sim->id[i]].worked_s -= r->restart_s * speed_of(sim, job);
		r->start = fmin(r->start, w->settings.now);
		r->starts++;
	}
	return 0;
}

/* Whether a running job may yet be moved to a faster type. */
static bool
may_speed_up(const struct sw_sim *sim)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;

	for (int pool = 1; pool < cluster->pools; pool++)
		if (cluster->pool[pool].speed != cluster->pool[0].speed)
			return true;
	return false;
}

/*
 * Whether the decision stays the same until a job arrives or ends. It does if no job waits, or if
 * no waiting job fits the idle GPUs and no running job may be preempted.
 */
static bool
can_skip_rounds(const struct sw_sim *sim)
{
	const struct sw_snapshot *w = &sim->snapshot;
	double idle = w->cluster.up, narrowest = INFINITY;
	bool preemptible = false;

	if (w->jobs.count == 0)
		return true;
	if (!sim->options.policy->steady || sim->options.forecasts != NULL ||
	    w->settings.replan == SW_LAZY || w->ledger.listed > 0)
		return false;
	for (const struct sw_job *job = w->jobs.job; job < w->jobs.job + w->jobs.count; job++)
		if (sw_lease_live(&job->lease)) {
			preemptible |= job->preemptible;
			idle -= sw_sim_gpus_up(sim, job);
		} else {
			narrowest = fmin(narrowest, job->gpus);
		}
	return isinf(narrowest) ? !preemptible || !may_speed_up(sim)
				: !preemptible && narrowest > idle;
}

/* How many rounds the current decision lasts: at least 1, and not past `end`. */
static long long
rounds_to_next_decision(const struct sw_sim *sim, double end)
{
	const struct sw_snapshot *w = &sim->snapshot;
	double event_s = can_skip_rounds(sim) ? INFINITY : sim->options.policy->period_s;

	if (event_s == 0 || (isfinite(event_s) && sim->options.forecasts != NULL))
		return 1;
	if (sim->arrived < sim->arrivals.count)
		event_s =
		    fmin(event_s, sim->arrivals.job[sim->arrived].submit - w->settings.now - 1e-6);
	for (size_t i = 0; i < w->jobs.count; i++)
		if (sw_lease_live(&w->jobs.job[i].lease)) {
			const struct sw_truth *truth = &sim->truth[sim->id[i]];

			event_s = fmin(event_s,
			    (truth->total_s - truth->worked_s) / speed_of(sim, &w->jobs.job[i]) -
				TOLERANCE_S);
		}

	double rounds =
	    isinf(event_s) ? 1 : ceil(fmin(event_s, end - w->settings.now) / w->settings.round_s);

	if (sim->options.record != NULL && sim->options.at > sim->round)
		rounds = fmin(rounds, (double)(sim->options.at - sim->round));
	return (long long)fmax(1, rounds);
}

static void
write_schedule(struct sw_sim *sim, long long rounds)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;

	for (long long k = 0; k < rounds && jobs->count > 0; k++)
		for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
			if (sw_lease_live(&job->lease)) {
				sw_put_number(&sim->schedule, (double)(sim->round + k));
				sw_put_text(&sim->schedule, job->name);
				sw_put_text(&sim->schedule, job->lease.place.text);
				sw_put_end(&sim->schedule);
			}
}

static void
finish(struct sw_sim *sim, size_t i, double time)
{
	struct sw_job *job = &sim->snapshot.jobs.job[i];
	struct sw_job_result *r = &sim->results.row[sim->id[i]];

	job->finish = sw_number_round(fmin(time, sim->snapshot.settings.now), 3);
	job->outcome = sim->truth[sim->id[i]].outcome;
	r->finish = sw_number_round(time, 6);
	r->jct_s = sw_number_round(r->finish - r->submit, 6);
	r->wait_s = sw_number_round(fmax(0, r->jct_s - sw_lease_served_s(&job->lease, time)), 3);
	sim->ended++;
}

/* Runs the jobs for some rounds. Returns whether any ended or ran for longer than its restart. */
static bool
advance_jobs(struct sw_sim *sim, long long rounds)
{
	struct sw_snapshot *w = &sim->snapshot;
	double span_s = (double)rounds * w->settings.round_s;
	bool progress = false;

	sim->round += rounds;
	w->settings.now =
	    sw_number_round(sim->origin + (double)sim->round * w->settings.round_s, 6);
	for (size_t i = 0; i < w->jobs.count; i++) {
		struct sw_job *job = &w->jobs.job[i];
		struct sw_truth *truth = &sim->truth[sim->id[i]];

		if (!sw_lease_live(&job->lease))
			continue;

		double speed = speed_of(sim, job);
		double spare_s = span_s - (truth->total_s - truth->worked_s) / speed;
		bool ends = spare_s >= -TOLERANCE_S;

		truth->worked_s = ends ? truth->total_s : truth->worked_s + span_s * speed;
		sw_truth_report(truth, job, w->settings.now - fmax(0, spare_s), speed);
		if (ends)
			finish(sim, i, w->settings.now - spare_s);
		progress |= ends ||
		    w->settings.now - job->lease.since > sim->results.row[sim->id[i]].restart_s;
	}
	return progress;
}

static int
open_table(struct sw_writer *w, const char *path, const char *header, struct sw_error *e)
{
	if (path == NULL)
		return 0;
	if (sw_writer_open(w, path, e) == -1)
		return -1;
	sw_writef(w, "%s\n", header);
	return 0;
}

static int
run_rounds(struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_sim_options *o = &sim->options;
	double shown = sw_clock_seconds(), progressed = sim->snapshot.settings.now;
	double end = sim->snapshot.settings.now + o->until_s;
	bool recorded = o->record == NULL;

	add_arrivals(sim);
	while ((sim->snapshot.jobs.count > 0 || sim->arrived < sim->arrivals.count) &&
	    sim->snapshot.settings.now < end) {
		if (!recorded && sim->round == o->at) {
			if (sw_snapshot_write(&sim->snapshot, o->record, e) == -1)
				return -1;
			recorded = true;
		}
		if (sim->snapshot.jobs.count > 0 && decide(sim, e) == -1)
			return -1;

		long long rounds = rounds_to_next_decision(sim, end);

		if (o->schedule != NULL)
			write_schedule(sim, rounds);
		if (advance_jobs(sim, rounds) || sim->snapshot.jobs.count == 0)
			progressed = sim->snapshot.settings.now;
		if (sim->snapshot.settings.now - progressed > MAX_STALLED_ROUNDS *
			    fmax(sim->snapshot.settings.round_s, sim->snapshot.settings.restart_s) +
			o->reallocate_s)
			return sw_fail(e,
			    "round %lld: the policy has let no job make progress since %.15g s",
			    sim->round, progressed);
		add_arrivals(sim);
		archive_finished(sim);
		if (o->progress != NULL && sw_clock_seconds() - shown > PROGRESS_S) {
			o->progress(sim);
			shown = sw_clock_seconds();
		}
	}
	if (!recorded)
		return sw_fail(
		    e, "--at: the run has no round %d; its last is %lld", o->at, sim->round - 1);
	return 0;
}

int
sw_sim_run(struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_sim_options *o = &sim->options;

	if (open_table(&sim->schedule, o->schedule, "round\tjob\tplace", e) == -1 ||
	    open_table(&sim->forecasts, o->forecasts,
		"round\tjob\tprogress\tremaining_s\tremaining_hi_s\ttrue_s", e) == -1 ||
	    run_rounds(sim, e) == -1 ||
	    (o->schedule != NULL && sw_writer_close(&sim->schedule, e) == -1))
		return -1;
	return o->forecasts == NULL ? 0 : sw_writer_close(&sim->forecasts, e);
}
