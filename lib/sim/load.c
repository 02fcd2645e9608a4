/* Setting a simulation up, and taking from the jobs whatever a policy must not see. */
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "base/random.h"
#include "base/text.h"
#include "estimate/estimate.h"
#include "model/columns.h"
#include "model/fit.h"
#include "model/leases.h"
#include "model/scaling.h"
#include "model/trajectory.h"
#include "plan/plan.h"
#include "predict/predict.h"
#include "predict/typical.h"
#include "sim/advisory.h"
#include "sim/policy.h"

const struct sw_sim_options sw_sim_defaults = {
    .policy = &sw_policy_shockwave,
    .first_start_s = NAN,
    .declared_share = NAN,
    .preemptible_share = NAN,
    .first = 1,
    .last = 1,
    .threshold_s = 16 * 3600,
};

/* Cuts a job's row, which has the columns of `from`, down to the x_ columns of `visible`. */
static void
keep_user_columns(struct sw_jobs *visible, const struct sw_jobs *from, struct sw_job *job)
{
	struct sw_text row = {0};

	for (size_t c = 0; c < visible->columns; c++) {
		const char *cell = sw_jobs_cell(from, job, visible->header[c]);

		sw_text_add(&row, cell != NULL ? cell : "", cell != NULL ? strlen(cell) + 1 : 1);
	}
	job->row = row.data != NULL ? sw_arena_bytes(&visible->arena, row.data, row.length) : NULL;
	free(row.data);
}

/* Keeps only the x_ columns, for the stages' commands. The others could reveal a job's future. */
static void
hide_columns(struct sw_sim *sim)
{
	struct sw_jobs *visible = &sim->snapshot.jobs, before = *visible;
	const struct sw_jobs *from = sim->trace.columns > 0 ? &sim->trace : &before;

	visible->header = sw_arena_alloc(&visible->arena, from->columns * sizeof *visible->header);
	visible->columns = 0;
	for (size_t c = 0; c < from->columns; c++)
		if (strncmp(from->header[c], "x_", 2) == 0)
			visible->header[visible->columns++] = from->header[c];
	for (size_t i = 0; i < visible->count; i++)
		keep_user_columns(visible, &before, &visible->job[i]);
}

static void
add_result(struct sw_sim *sim, const struct sw_job *job, const struct sw_truth *truth)
{
	const struct sw_settings *settings = &sim->snapshot.settings;
	struct sw_job_result *r = sw_job_results_add(&sim->results);
	bool by_rounds = sim->options.clock == SW_CLOCK_ROUNDS;

	r->run = sim->options.label != NULL ? sim->options.label : sim->options.policy->name;
	r->job = job->name;
	r->user = job->user;
	r->account = job->account;
	r->model = job->model;
	r->submit = job->submit;
	r->gpus = job->gpus;
	r->alone_s = fmax(
	    sw_number_round(truth->total_s / sw_fit_speeds(job, &sim->snapshot.cluster).mean, 6),
	    1e-6);
	r->starts = job->lease->starts;
	r->start = sw_lease_live(job->lease) ? job->lease->since : NAN;
	if (job->lease->state == SW_DISPATCHED)
		r->start = fmin(r->start, settings->now);
	r->cluster_gpus = sim->snapshot.cluster.up;
	r->round_s = by_rounds ? settings->round_s : 0;
	r->restart_s = !isnan(sim->options.first_start_s)  ? sim->options.first_start_s
	    : truth->recorded.measured_restart_s.count > 0 ? truth->restart_s
	    : by_rounds ? sw_job_restart_s(job, settings->restart_s)
			: 0;
	r->work_gpu_s = job->gpus * truth->worked_s;
	r->gang_gpu_s = r->split_gpu_s = 0;
	sim->ids++;
}

/* A number in [0, 1) that depends only on the seed, the job's name and the purpose. */
static double
draw(const struct sw_sim *sim, const struct sw_job *job, const char *purpose)
{
	struct sw_random random = sw_random_named(sim->snapshot.settings.seed, job->name, purpose);

	return sw_random_unit(&random);
}

/* A live cluster's trace says what profile the owner gave, and what its rounds saw of the job. */
static int
take_live_columns(const struct sw_jobs *trace, struct sw_job *job, struct sw_truth *truth,
    bool oracle, struct sw_error *e)
{
	const char *profile = oracle ? NULL : sw_jobs_cell(trace, job, "declared_profile");

	if (sw_recorded_read(&truth->recorded, trace, job, e) == -1)
		return -1;
	if (truth->recorded.measured_restart_s.count > 0) {
		truth->restart_s = sw_recorded_restart_s(&truth->recorded, INT_MAX);
		job->restart_s = NAN;
	}
	if (profile != NULL)
		job->profile.count = 0;
	if (profile == NULL || profile[0] == '\0' ||
	    (sw_field_parse(sw_column_find(SW_INPUT, "profile"), profile, job, NULL, e) == 0 &&
		sw_jobs_check(job, e) == 0))
		return 0;
	return sw_fail_in(e, "%s:%zu: declared_profile", trace->file, job->line);
}

/* Turns a trace's job into what its owner would have submitted. */
static void
hide_future(struct sw_sim *sim, struct sw_job *job, struct sw_truth *truth, bool oracle)
{
	const struct sw_sim_options *o = &sim->options;

	job->outcome = SW_NO_OUTCOME;
	job->held = false;
	job->held_s = 0;
	if (sim->snapshot.cluster.pools == 1 && sim->snapshot.cluster.pool[0].type == NULL) {
		job->types = NULL;
		job->speeds = (struct sw_rates){0};
	}
	if (!isnan(o->preemptible_share))
		job->preemptible = draw(sim, job, "preemptible") < o->preemptible_share;
	truth->reports = (!isnan(job->epochs) || job->declared.count > 0) &&
	    (isnan(o->declared_share) || draw(sim, job, "declared") < o->declared_share);
	if (oracle) {
		job->declared.count = 0;
		for (size_t i = 0; i < truth->regimes.count; i++)
			sw_trajectory_add(&job->declared, truth->regimes.pair[i].batch,
			    truth->regimes.pair[i].value);
		job->epochs = NAN;
		truth->reports = true;
	} else if (!truth->reports) {
		job->epochs = NAN;
		job->mode = SW_NO_MODE;
		job->batch = job->max_regimes = 0;
		job->profile.count = job->declared.count = 0;
	}
}

/*
 * Sets what a job of the snapshot will really do: what the trace says, or else its forecast. A
 * guess turns out as is typical, while the policy goes on expecting the mean.
 */
static int
load_truth(struct sw_sim *sim, const struct sw_job *job, struct sw_truth *truth, struct sw_error *e)
{
	const struct sw_snapshot *w = &sim->snapshot;
	const struct sw_job *traced = sw_jobs_find(&sim->trace, job->name);

	if (traced == NULL) {
		sw_truth_of_forecast(truth, job);
		if (sw_job_guessed(job) && w->settings.learn)
			truth->total_s =
			    truth->worked_s + sw_typical_left_s(&w->priors, job, w->settings.now);
		return 0;
	}
	if (sw_truth_of_trace(truth, &sim->trace, traced, e) == -1)
		return -1;
	truth->reports = !isnan(job->epochs) || job->declared.count > 0;
	sw_truth_resume(truth, job, &w->settings);
	return 0;
}

/* Gives equal users, accounts and models one copy: every round reads them for every job. */
static void
share_names(struct sw_jobs *jobs)
{
	const char **copy = sw_alloc(3 * jobs->count, sizeof *copy);
	struct sw_index index = {0};
	size_t count = 0;

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		const char **name[] = {&job->user, &job->account, &job->model};

		for (size_t k = 0; k < SW_COUNT(name); k++)
			if (*name[k] != NULL) {
				copy[count] = *name[k];
				*name[k] = copy[sw_index_add(&index, *name[k], count++)];
			}
	}
	sw_index_free(&index);
	free(copy);
}

static bool
waits_for_reservation(struct sw_snapshot *w, const struct sw_job *job)
{
	return job->status == SW_UNFIT && w->cluster.reservations > 0 && !job->held &&
	    sw_fit_why_not(job, &w->cluster, &w->jobs.notes) == NULL;
}

/* Keeps the snapshot's jobs that can run. One that is stopping is taken to have stopped. */
static int
load_present(struct sw_sim *sim, struct sw_error *e)
{
	struct sw_snapshot *w = &sim->snapshot;
	struct sw_jobs *jobs = &w->jobs;
	size_t kept = 0;
	int status = 0;

	sw_predict(jobs, &w->priors, &w->cluster, &w->settings);
	sw_estimate(jobs, &w->cluster, &w->settings);
	if (sw_fit_leases(jobs, &w->cluster, e) == -1)
		return -1;
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->job[i].status == SW_FINISHED) {
			sw_plan_archive(w, &jobs->job[i]);
			sw_sim_hold_note_ended(sim, &jobs->job[i]);
		}
	for (size_t i = 0; i < jobs->count; i++) {
		struct sw_job *job = &jobs->job[i];
		bool stays = job->status == SW_ACTIVE || job->status == SW_FUTURE ||
		    sw_sim_hold_may_end(sim, job) || waits_for_reservation(w, job) ||
		    sw_fit_lease_status(job, &w->cluster) == SW_PINNED ||
		    sw_fit_lease_status(job, &w->cluster) == SW_DRAINS;

		if (job->status != SW_FINISHED && job->status != SW_FUTURE && status == 0) {
			status = load_truth(sim, job, &sim->truth[sim->ids], e);
			sim->truth[sim->ids].dropped = !stays;
			if (!stays)
				sw_sim_hold_or_drop(sim, job, &sim->truth[sim->ids]);
			sim->id[kept] = sim->ids;
			add_result(sim, job, &sim->truth[sim->ids]);
		}
		if (job->lease->state == SW_STOPPING)
			sw_lease_suspend(sw_job_edit_lease(job, &jobs->arena), w->settings.now);
		job->finish = NAN;
		job->outcome = SW_NO_OUTCOME;
		if (job->status == SW_FUTURE && sw_jobs_find(&sim->trace, job->name) == NULL)
			*sw_jobs_add(&sim->arrivals) = *job;
		else if (stays && job->status != SW_FUTURE)
			jobs->job[kept++] = *job;
		else
			sw_job_free(job);
	}
	jobs->count = kept;
	jobs->orphans = 0;
	sw_index_free(&jobs->index);
	return status;
}

/*
 * Marks the trace's jobs that have yet to arrive. One that was submitted before the snapshot's time
 * and is not in it has ended, or else its submit time is a mistake.
 */
static bool *
mark_arrivals(const struct sw_sim *sim)
{
	const struct sw_jobs *trace = &sim->trace;
	bool *arrives = sw_alloc(trace->count, sizeof *arrives);
	const struct sw_job *last = NULL;
	double now = sim->snapshot.settings.now;
	size_t ended = 0;

	for (const struct sw_job *job = trace->job; job < trace->job + trace->count; job++) {
		bool known = sw_jobs_find(&sim->snapshot.jobs, job->name) != NULL;

		arrives[job - trace->job] = job->submit > now || (job->submit == now && !known);
		if (job->submit < now && !known) {
			last = job;
			ended++;
		}
	}
	if (last != NULL)
		sw_warn(
		    "%s:%zu: '%.80s'%s counts as ended: it is not in the snapshot, and was submitted "
		    "before its time, %.15g",
		    trace->file, last->line, last->name, ended > 1 ? ", like some others," : "",
		    now);
	return arrives;
}

/* Adds those jobs to the arrivals, and sets the truth of them all. */
static int
load_arrivals(struct sw_sim *sim, const bool *arrives, bool oracle, struct sw_error *e)
{
	const struct sw_sim_options *o = &sim->options;
	double count = (double)sim->trace.count;

	/* --first F and --last 1-F cut at the same job. */
	for (size_t i = (size_t)(count * (1 - o->last) + 1e-6);
	     i < (size_t)(count * o->first + 1e-6); i++) {
		const struct sw_job *job = &sim->trace.job[i];

		if (!arrives[i])
			continue;

		struct sw_job *copy = sw_jobs_add(&sim->arrivals);

		*copy = *job;
		copy->finish = copy->run_s = NAN;
		copy->submit += rint(o->jitter_s * draw(sim, job, "jitter"));
		copy->profile = copy->declared = (struct sw_pairs){0};
		sw_trajectory_copy(&copy->profile, &job->profile);
		sw_trajectory_copy(&copy->declared, &job->declared);
	}
	sw_jobs_index(&sim->arrivals);
	for (size_t i = 0; i < sim->arrivals.count; i++) {
		struct sw_job *job = &sim->arrivals.job[i];
		struct sw_truth *truth = &sim->truth[sim->ids];

		if (sw_jobs_find(&sim->trace, job->name) == NULL) {
			sw_truth_of_forecast(truth, job);
		} else if (sw_truth_of_trace(truth, &sim->trace, job, e) == -1 ||
		    take_live_columns(&sim->trace, job, truth, oracle, e) == -1) {
			return -1;
		} else {
			keep_user_columns(&sim->snapshot.jobs, &sim->trace, job);
			hide_future(sim, job, truth, oracle);
		}
		add_result(sim, job, truth);
	}
	return 0;
}

/* Rounds of another length would have come at other times. */
static void
gather_rounds(struct sw_sim *sim)
{
	for (size_t id = 0; id < sim->ids && sim->options.clock == SW_CLOCK_EVENTS; id++) {
		const struct sw_recorded *r = &sim->truth[id].recorded;

		for (size_t i = 0;
		     i < r->rounds.count && r->round_s == sim->snapshot.settings.round_s; i++)
			sw_pairs_add(
			    &sim->rounds, r->rounds.pair[i].batch, r->rounds.pair[i].value);
	}
	sw_recorded_sort_rounds(&sim->rounds);
}

static void
save_true_speeds(struct sw_sim *sim)
{
	struct sw_cluster *cluster = &sim->snapshot.cluster;

	sim->speed = sw_alloc((size_t)cluster->pools, sizeof *sim->speed);
	for (int pool = 0; pool < cluster->pools; pool++)
		sim->speed[pool] = cluster->pool[pool].speed;
	for (size_t id = 0; id < sim->ids && !sim->options.hide_speeds; id++)
		sim->truth[id].cluster = cluster;
	if (!sim->options.hide_speeds)
		return;
	for (size_t i = 0; i < cluster->nodes; i++)
		cluster->node[i].speed = 0;
	sw_cluster_index(cluster);
}

/* Takes from the jobs the widths that the policy cannot use, and the speeds that it may not see. */
static void
hide_rates(struct sw_sim *sim, struct sw_jobs *jobs)
{
	const struct sw_sim_options *o = &sim->options;
	struct sw_arena *arena = &sim->snapshot.jobs.arena;

	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		if (!o->policy->elastic) {
			job->scaling = (struct sw_rates){0};
			sw_pairs_free(&job->forecast.width_speeds);
		}
		if (o->hide_curves)
			sw_rates_level(&job->scaling, NAN, arena);
		if (o->hide_curves || o->hide_speeds)
			sw_rates_level(&job->speeds, o->hide_speeds ? 1 : NAN, arena);
	}
}

int
sw_sim_load(struct sw_sim *sim, const struct sw_sim_options *options, struct sw_snapshot *start,
    const char *trace, struct sw_error *e)
{
	*sim = (struct sw_sim){.options = *options, .snapshot = *start, .changed = true};
	*start = (struct sw_snapshot){0};
	sim->snapshot.epochs_file = NULL; /* the logs grow from here on */

	struct sw_settings *settings = &sim->snapshot.settings;
	bool oracle = settings->rule == SW_ORACLE, fresh = sim->snapshot.jobs.file == NULL;

	if (oracle)
		settings->rule = SW_RESTATEMENT;
	else if (!sw_settings_given(settings, "rule"))
		settings->rule = options->policy->rule;
	if (options->policy == &sw_policy_paper)
		settings->objective = SW_PAPER;
	/* These policies never stop a job, and a move is a stop. */
	if (options->policy == &sw_policy_slurm || options->policy == &sw_policy_advisory ||
	    options->policy == &sw_policy_fifo || options->policy == &sw_policy_qssf)
		settings->repack = false;
	if (fresh)
		settings->now = 0;
	sim->round = (long long)floor(settings->now / settings->round_s + 1e-9);
	sim->origin = settings->now - (double)sim->round * settings->round_s;
	if (trace != NULL && sw_jobs_read(&sim->trace, trace, SW_PREDICT, e) == -1)
		return -1;

	size_t most = sim->snapshot.jobs.count + sim->trace.count;

	sim->truth = sw_alloc(most + 1, sizeof *sim->truth);
	sim->id = sw_alloc(most + 1, sizeof *sim->id);
	hide_columns(sim);

	bool *arrives = mark_arrivals(sim);
	bool failed = load_present(sim, e) == -1 || load_arrivals(sim, arrives, oracle, e) == -1;

	free(arrives);
	if (failed)
		return -1;
	gather_rounds(sim);
	save_true_speeds(sim);
	hide_rates(sim, &sim->snapshot.jobs);
	hide_rates(sim, &sim->arrivals);
	share_names(&sim->arrivals);
	sw_sim_hold_prepare(sim);
	for (size_t i = 0; i < sim->snapshot.cluster.nodes; i++)
		sim->largest_node =
		    (int)fmax(sim->largest_node, sim->snapshot.cluster.node[i].gpus);
	return 0;
}

void
sw_sim_free(struct sw_sim *sim)
{
	if (sim->state != NULL)
		sim->options.policy->release(sim->state);
	for (size_t id = 0; sim->truth != NULL && id <= sim->ids; id++)
		sw_truth_free(&sim->truth[id]);
	free(sim->truth);
	free(sim->id);
	free(sim->speed);
	sw_pairs_free(&sim->rounds);
	sw_index_free(&sim->by_name);
	sw_actions_free(&sim->plan.actions);
	sw_writer_abandon(&sim->schedule);
	sw_writer_abandon(&sim->forecasts);
	sw_job_results_free(&sim->results);
	sw_jobs_free(&sim->arrivals);
	sw_jobs_free(&sim->trace);
	sw_snapshot_free(&sim->snapshot);
	*sim = (struct sw_sim){0};
}
