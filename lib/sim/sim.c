#include "sim/sim.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "model/fit.h"
#include "model/leases.h"
#include "model/reservations.h"
#include "model/scaling.h"
#include "os/clock.h"

#define PROGRESS_S 0.2
enum { MAX_STALLED_ROUNDS = 1000 }; /* then the policy counts as stuck */

/* How fast a running job really goes on its GPUs, apart from their number. */
static double
speed_of(const struct sw_sim *sim, const struct sw_job *job)
{
	const struct sw_gpus *place = &job->lease->place;
	const struct sw_truth *truth = &sim->truth[sim->id[job - sim->snapshot.jobs.job]];

	if (truth->speed > 0)
		return truth->speed;
	if (place->count == 0)
		return 1;

	const struct sw_node *node = sw_fit_node(&sim->snapshot.cluster, place, 0);
	const struct sw_rate *own = sw_rates_of_type(&truth->speeds, node->type);

	return (own != NULL && own->speed > 0 ? own->speed : sim->speed[node->pool]) /
	    (truth->split ? 1 + sim->options.split_cost : 1);
}

/* Whether a running job is on more nodes than it would need of the cluster's largest. */
static bool
is_split(const struct sw_sim *sim, const struct sw_job *job)
{
	const struct sw_cluster *cluster = &sim->snapshot.cluster;
	const struct sw_gpus *place = &job->lease->place;
	int nodes = 0;

	for (int i = 0; i < place->count; i++) {
		const struct sw_node *node = sw_fit_node(cluster, place, i);
		int k = i - 1;

		while (k >= 0 && sw_fit_node(cluster, place, k) != node)
			k--;
		nodes += k < 0;
	}
	return nodes > 1 && (nodes - 1) * sim->largest_node >= place->count;
}

int
sw_sim_gpus_up(const struct sw_sim *sim, const struct sw_job *job)
{
	int gpus = 0;

	for (int i = 0; i < job->lease->place.count; i++)
		gpus += sw_fit_node(&sim->snapshot.cluster, &job->lease->place, i)->state == SW_UP;
	return gpus;
}

/* Works out once what follows from the place of a job that has started. */
static void
note_place(struct sw_sim *sim, size_t i)
{
	const struct sw_job *job = &sim->snapshot.jobs.job[i];
	struct sw_truth *truth = &sim->truth[sim->id[i]];

	truth->split = is_split(sim, job);
	truth->gpus_up = sw_sim_gpus_up(sim, job);
	truth->place_speed = speed_of(sim, job);
}

/* Slows each part by the others on its GPU, as they are until the next decision. */
static void
note_sharing(struct sw_sim *sim)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;
	int *parts = sw_alloc((size_t)sim->snapshot.cluster.gpus, sizeof *parts);

	for (int counted = 0; counted < 2; counted++)
		for (size_t i = 0; i < jobs->count; i++) {
			const struct sw_job *job = &jobs->job[i];

			if (!(job->shape.gpu_mem_gib > 0) || !sw_lease_live(job->lease))
				continue;
			if (counted)
				sim->truth[sim->id[i]].place_speed = speed_of(sim, job) /
				    (1 +
					sim->options.sharing_cost *
					    (parts[job->lease->place.gpu[0]] - 1));
			else
				parts[job->lease->place.gpu[0]]++;
		}
	free(parts);
}

static void
add_arrivals(struct sw_sim *sim)
{
	struct sw_snapshot *w = &sim->snapshot;

	for (; sim->arrived < sim->arrivals.count; sim->arrived++) {
		struct sw_job *job = &sim->arrivals.job[sim->arrived];

		if (sw_sim_next_arrival(sim) > w->settings.now)
			return;

		size_t id = sim->ids - sim->arrivals.count + sim->arrived;

		sim->changed = true;
		sim->truth[id].dropped =
		    job->held || sw_fit_why_not(job, &w->cluster, &w->jobs.notes) != NULL;
		if (sim->truth[id].dropped)
			continue;
		job->status = SW_ACTIVE;
		sim->id[w->jobs.count] = id;
		*sw_jobs_add(&w->jobs) = *job;
		*job = sw_job_default;
	}
}

/* Whether a job has finished or will never start. */
static bool
has_ended(const struct sw_sim *sim, size_t i)
{
	return !isnan(sim->snapshot.jobs.job[i].finish) || sim->truth[sim->id[i]].dropped;
}

/* Summaries take the place of the jobs that have finished, as in a live state folder. */
static void
remove_ended(struct sw_sim *sim)
{
	struct sw_jobs *jobs = &sim->snapshot.jobs;
	size_t kept = 0;

	while (kept < jobs->count && !has_ended(sim, kept))
		kept++;
	for (size_t i = kept; i < jobs->count; i++)
		if (!isnan(jobs->job[i].finish))
			sw_plan_archive(&sim->snapshot, &jobs->job[i]);
	for (size_t i = kept; i < jobs->count; i++)
		if (has_ended(sim, i)) {
			sw_job_free(&jobs->job[i]);
			sim->changed = true;
		} else {
			jobs->job[kept] = jobs->job[i];
			sim->id[kept++] = sim->id[i];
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
		SW_PUT_NUMBERS(w, sw_number_round(fmax(0, truth->worked_s / truth->total_s), 6),
		    jobs->job[i].forecast.remaining_s, jobs->job[i].forecast.remaining_hi_s,
		    sw_number_round(truth->total_s - truth->worked_s + truth->owed_s, 3));
		sw_put_end(w);
	}
}

static int
run_stages(struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_sim_options *o = &sim->options;
	struct sw_snapshot *w = &sim->snapshot;
	bool commands = sw_commands_stages(&o->commands) != 0;

	sim->plan.commands = o->commands;
	if (commands)
		sim->plan.when = sw_arena_printf(&w->jobs.notes, "round %lld", sim->round);
	if (!o->policy->forecasts && o->forecasts == NULL && w->cluster.reservations == 0 &&
	    !commands)
		sw_sim_hold_ineligible(sim);
	else if (sw_plan_assess(&sim->plan, w, e) == -1)
		return -1;
	if (o->policy->decide(sim, e) == -1)
		return -1;
	return sim->placed ? 0 : sw_plan_place(&sim->plan, w, e);
}

/* A live cluster measures a job's restart from its epochs, and again after each stop and start. */
static void
measure_restart(const struct sw_sim *sim, struct sw_job *job)
{
	const struct sw_truth *truth = &sim->truth[sim->id[job - sim->snapshot.jobs.job]];

	if (truth->recorded.measured_restart_s.count > 0 &&
	    (!truth->reports || job->log->batch != 0))
		job->restart_s = sw_recorded_restart_s(&truth->recorded,
		    sim->passed > 0 ? sim->rounds.pair[sim->passed - 1].batch : INT_MAX);
}

/* On a live cluster a job works on until it hears of its stop. */
static void
delay_stop(struct sw_sim *sim, size_t i)
{
	struct sw_job *job = &sim->snapshot.jobs.job[i];
	struct sw_truth *truth = &sim->truth[sim->id[i]];
	double stop_s = sw_recorded_delay_s(&truth->recorded.stop_s, job->lease->starts);

	if (stop_s == 0 || sw_gpus_same(&job->place, &job->lease->place) ||
	    sw_truth_left_s(truth, job, truth->place_speed) <= stop_s + SW_TRUTH_TOLERANCE_S)
		return;
	sim->results.row[sim->id[i]].work_gpu_s +=
	    job->lease->place.count * sw_job_share(job) * fmax(0, stop_s - truth->owed_s);
	sw_truth_run(truth, job, truth->place_speed, stop_s, sim->snapshot.settings.now);
	sw_job_edit_lease(job, &sim->snapshot.jobs.arena)->served_s += stop_s;
}

static void
start(struct sw_sim *sim, size_t i)
{
	struct sw_snapshot *w = &sim->snapshot;
	struct sw_job *job = &w->jobs.job[i];
	struct sw_lease *lease = sw_job_edit_lease(job, &w->jobs.arena);
	struct sw_truth *truth = &sim->truth[sim->id[i]];
	struct sw_job_result *r = &sim->results.row[sim->id[i]];
	double launch_s = sw_recorded_delay_s(&truth->recorded.launch_s, lease->starts);

	lease->state = SW_RUNNING;
	lease->since += launch_s;
	note_place(sim, i);
	truth->lost_s = r->starts == 0 ? r->restart_s
	    : truth->recorded.measured_restart_s.count > 0
	    ? truth->restart_s
	    : sw_job_restart_s(job, w->settings.restart_s);
	truth->owed_s += launch_s + truth->lost_s;
	r->start = fmin(r->start, lease->since);
	r->starts++;
}

/* Asks the policy, places its requests, and charges each start. */
static int
decide(struct sw_sim *sim, struct sw_error *e)
{
	struct sw_snapshot *w = &sim->snapshot;

	sw_arena_free(&w->jobs.notes);
	for (struct sw_job *job = w->jobs.job; job < w->jobs.job + w->jobs.count; job++) {
		job->plan = sw_job_default.plan;
		job->reason = NULL;
		job->place = (struct sw_gpus){0};
		if (job->lease->starts > 0)
			measure_restart(sim, job);
	}

	int status = run_stages(sim, e);

	sw_plan_end(&sim->plan, &w->jobs);
	if (status == -1)
		return -1;
	sim->changed = false;
	if (sim->options.forecasts != NULL &&
	    (w->settings.now <= sw_sim_round_start(sim, sim->round) || sim->rounds.count > 0))
		write_forecasts(sim);
	for (size_t i = 0; i < w->jobs.count; i++)
		if (sw_lease_live(w->jobs.job[i].lease))
			delay_stop(sim, i);
	sw_lease_advance(&w->jobs, w->settings.now);
	for (size_t i = 0; i < w->jobs.count; i++)
		if (w->jobs.job[i].lease->state == SW_DISPATCHED)
			start(sim, i);
	return 0;
}

/* Writes the running jobs for now, and for each round that starts before the next decision. */
static void
write_schedule(struct sw_sim *sim, struct sw_moment next)
{
	const struct sw_jobs *jobs = &sim->snapshot.jobs;
	struct sw_moment m = {sim->snapshot.settings.now, sim->round};

	while (m.time < next.time && sw_sim_has_work(sim)) {
		for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
			if (sw_lease_live(job->lease)) {
				sw_put_number(&sim->schedule, (double)m.round);
				sw_put_text(&sim->schedule, job->name);
				sw_put_text(&sim->schedule, job->lease->place.text);
				if (sim->options.clock == SW_CLOCK_EVENTS)
					sw_put_number(&sim->schedule, m.time);
				sw_put_end(&sim->schedule);
			}
		m.time = sw_sim_round_start(sim, ++m.round);
	}
}

/* Charges the time since the last decision. Its last round goes apart, as jobs end only in that. */
static void
charge_accounts(struct sw_sim *sim)
{
	struct sw_snapshot *w = &sim->snapshot;
	struct sw_settings before = w->settings;

	before.now = sw_sim_round_start(sim, sim->round - 1);
	if (sim->options.clock == SW_CLOCK_ROUNDS && before.now > w->ledger.time)
		sw_ledger_charge(&w->ledger, &w->jobs, &before);
	sw_ledger_charge(&w->ledger, &w->jobs, &w->settings);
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
	r->held_s = job->held_s;
	r->wait_s =
	    sw_number_round(fmax(0, r->jct_s - r->held_s - sw_lease_served_s(job->lease, time)), 3);
	r->work_gpu_s = sw_number_round(r->work_gpu_s, 3);
	r->gang_gpu_s = sw_number_round(r->gang_gpu_s, 3);
	r->split_gpu_s = sw_number_round(r->split_gpu_s, 3);
	sim->ended++;
}

/* Runs the jobs up to a moment. Returns whether any ended or ran for longer than its restart. */
static bool
advance_jobs(struct sw_sim *sim, struct sw_moment to)
{
	struct sw_snapshot *w = &sim->snapshot;
	double span_s = sw_number_round(to.time - w->settings.now, 6);
	bool progress = false;

	sim->round = to.round;
	w->settings.now = to.time;
	for (size_t i = 0; i < w->jobs.count; i++) {
		struct sw_job *job = &w->jobs.job[i];
		struct sw_truth *truth = &sim->truth[sim->id[i]];
		struct sw_job_result *r = &sim->results.row[sim->id[i]];

		if (!sw_lease_live(job->lease)) {
			if (job->status == SW_HELD)
				job->held_s = sw_number_round(job->held_s + span_s, 6);
			continue;
		}

		double gang_gpu_s =
		    job->lease->place.count > 1 ? job->lease->place.count * span_s : 0;
		double resumes = to.time - span_s + truth->owed_s;
		double end = sw_truth_run(truth, job, truth->place_speed, span_s, to.time);
		bool ends = !isnan(end);

		r->work_gpu_s += job->lease->place.count * sw_job_share(job) *
		    fmax(0, fmin(end, to.time) - resumes);
		if (gang_gpu_s > 0) {
			r->gang_gpu_s += gang_gpu_s;
			r->split_gpu_s += truth->split ? gang_gpu_s : 0;
		}
		if (ends)
			finish(sim, i, end);
		progress |= ends || w->settings.now - job->lease->since > truth->lost_s;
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

static void
update_jobs(struct sw_sim *sim)
{
	while (sim->passed < sim->rounds.count &&
	    sim->rounds.pair[sim->passed].value <= sim->snapshot.settings.now)
		sim->passed++;
	add_arrivals(sim);
	sw_sim_hold_dependents(sim);
	remove_ended(sim);
}

static int
run_rounds(struct sw_sim *sim, struct sw_error *e)
{
	const struct sw_sim_options *o = &sim->options;
	double shown = sw_clock_seconds(), progressed = sim->snapshot.settings.now;
	bool recorded = o->record == NULL;

	for (size_t i = 0; i < sim->snapshot.jobs.count; i++)
		if (sw_lease_live(sim->snapshot.jobs.job[i].lease))
			note_place(sim, i);
	update_jobs(sim);
	while (sim->snapshot.jobs.count > 0 || sim->arrived < sim->arrivals.count) {
		if (!recorded && sim->round == o->at) {
			if (sw_snapshot_write(&sim->snapshot, o->record, e) == -1)
				return -1;
			recorded = true;
		}
		if (sim->snapshot.jobs.count > 0 && !sw_sim_can_keep_decision(sim) &&
		    decide(sim, e) == -1)
			return -1;

		double change =
		    sw_reservations_next_change(&sim->snapshot.cluster, sim->snapshot.settings.now);

		if ((!sw_sim_has_work(sim) && sim->arrived == sim->arrivals.count &&
			isinf(change)) ||
		    (o->stop != NULL && o->stop(sim)))
			break;
		if (o->sharing_cost > 0)
			note_sharing(sim);

		struct sw_moment next = sw_sim_next_decision(sim);

		if (o->schedule != NULL)
			write_schedule(sim, next);
		if (advance_jobs(sim, next) || !sw_sim_has_work(sim))
			progressed = sim->snapshot.settings.now;
		if (sim->snapshot.settings.now - progressed > MAX_STALLED_ROUNDS *
			    fmax(sim->snapshot.settings.round_s, sim->snapshot.settings.restart_s) +
			o->reallocate_s)
			return sw_fail(e,
			    "round %lld: the policy has let no job make progress since %.15g s",
			    sim->round, progressed);
		charge_accounts(sim);
		sim->changed |= change <= sim->snapshot.settings.now;
		update_jobs(sim);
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

	sim->began = sim->snapshot.ledger.time = sim->snapshot.settings.now;
	if (open_table(&sim->schedule, o->schedule,
		o->clock == SW_CLOCK_EVENTS ? "round\tjob\tplace\ttime" : "round\tjob\tplace",
		e) == -1 ||
	    open_table(&sim->forecasts, o->forecasts,
		"round\tjob\tprogress\tremaining_s\tremaining_hi_s\ttrue_s", e) == -1 ||
	    run_rounds(sim, e) == -1 ||
	    (o->schedule != NULL && sw_writer_close(&sim->schedule, e) == -1))
		return -1;
	return o->forecasts == NULL ? 0 : sw_writer_close(&sim->forecasts, e);
}
