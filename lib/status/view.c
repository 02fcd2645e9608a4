#include "status/status.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/columns.h"
#include "model/fit.h"
#include "model/leases.h"
#include "model/reservations.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/show.h"
#include "round/assemble.h"
#include "round/privacy.h"

const char *const sw_job_state_words[] = {
    "running", "starting", "stopping", "waiting", "held", "unfit", "finished"};

static int
read_reservations(struct sw_view *view, const char *path, struct sw_error *e)
{
	struct sw_error warning = {""};
	int status = sw_reservations_read(&view->cluster, path, &warning, e);

	if (warning.text[0] != '\0')
		sw_notes_add(&view->notes, NULL, SW_WARNING, "%s", warning.text);
	return status;
}

/* Makes the job read as one that the capture left to Slurm, with Slurm's estimate of its start. */
static void
leave_to_slurm(struct sw_jobs *jobs, struct sw_job *job, const char *why)
{
	struct sw_text row = {0};

	for (const char **name = jobs->header; name < jobs->header + jobs->columns; name++) {
		const char *cell = strcmp(*name, "unmodelled") == 0
		    ? why
		    : sw_jobs_cell(
			  jobs, job, strcmp(*name, "expected_start") == 0 ? "slurm_start" : *name);

		sw_text_add(&row, cell, strlen(cell) + 1);
	}
	job->row = sw_arena_bytes(&jobs->arena, row.data, row.length);
	free(row.data);
}

/* On Slurm the plan's order comes about only by raises, and a start must not count on others. */
static void
drop_unmade_raises(struct sw_view *view)
{
	const struct sw_results *results = &view->results;
	const char *all = view->record.mode == SW_ROUND_PRINT ? "the last round ran without --act"
	    : view->record.mode == SW_ROUND_ACT && sw_state_paused(&view->state) != NULL
	    ? "the planner is paused"
	    : NULL;
	struct sw_index unraised = {0};

	for (const struct sw_result *r = results->result; r < results->result + results->count; r++)
		if (r->job == NULL && strcmp(r->action, "steer") == 0)
			all = "the last round could not set the priorities";
		else if (r->job != NULL && strcmp(r->action, "priority") == 0 &&
		    r->result >= SW_RESULT_SKIPPED)
			sw_index_add(&unraised, r->job, 0);
	for (struct sw_job *job = view->jobs.job; job < view->jobs.job + view->jobs.count; job++)
		if ((all != NULL || sw_index_find(&unraised, job->name) != SW_NONE) &&
		    job->status == SW_ACTIVE && sw_view_job_state(view, job) == SW_IS_WAITING &&
		    sw_jobs_cell(&view->jobs, job, "slurm_start") != NULL &&
		    sw_job_history_unmodelled(&view->jobs, job) == NULL)
			leave_to_slurm(&view->jobs, job,
			    all != NULL ? all : "it could not be raised to its place in the plan");
	sw_index_free(&unraised);
}

static int
read_record(struct sw_view *view, struct sw_error *e)
{
	struct sw_state *state = &view->state;
	const struct sw_record *record = &view->record;
	struct sw_snapshot_files files = {0};
	const char *decisions = sw_record_path(record, state, "decisions.tsv.gz");
	const char *results = sw_record_path(record, state, "results.tsv");

	if (sw_snapshot_locate(&files, record->folder, &state->arena, e) == -1 ||
	    sw_cluster_read(&view->cluster, files.cluster, e) == -1 ||
	    sw_jobs_read(&view->jobs, decisions, SW_PIPELINE, e) == -1 ||
	    sw_leases_read(&view->jobs, files.leases, e) == -1 ||
	    sw_fit_leases(&view->jobs, &view->cluster, e) == -1 ||
	    sw_job_history_read(&view->history, record->folder, e) == -1 ||
	    sw_notes_read(&view->notes, record->folder, e) == -1 ||
	    read_reservations(view, files.reservations, e) == -1)
		return -1;
	view->has_results = sw_files_exist(results);
	if (view->has_results && sw_results_read(&view->results, results, e) == -1)
		return -1;
	drop_unmade_raises(view);
	return 0;
}

int
sw_view_open(struct sw_view *view, const char *dir, struct sw_error *e)
{
	struct sw_state *state = &view->state;
	struct sw_record *record = &view->record;

	*view = (struct sw_view){0};
	if (sw_state_open(state, dir, e) == -1)
		return -1;
	if (sw_privacy_excludes_caller(state))
		return sw_fail(e,
		    "%s: Slurm hides other users' jobs, so only the admin may read this; "
		    "sw-why explains a job of your own",
		    dir);

	int status = sw_record_latest(record, state, e);

	if ((record->folder != NULL && sw_record_check(record, state, e) == -1) || status == -1)
		return -1;
	view->now = sw_wallclock_now();
	return record->folder == NULL ? 0 : read_record(view, e);
}

int
sw_view_open_record(struct sw_view *view, const char *folder, struct sw_error *e)
{
	*view = (struct sw_view){
	    .state = {.dir = folder, .config = sw_config_default, .lock = -1}, .of_record = true};
	if (sw_record_open(&view->record, folder, e) == -1)
		return -1;
	view->now = view->record.time;
	return read_record(view, e);
}

int
sw_view_open_snapshot(struct sw_view *view, const char *dir, struct sw_error *e)
{
	struct sw_plan plan = {0};
	struct sw_snapshot s;

	*view = (struct sw_view){.state = {.dir = dir, .config = sw_config_default, .lock = -1},
	    .record.folder = dir,
	    .of_record = true,
	    .of_snapshot = true};
	if (sw_files_exist(sw_record_path(&view->record, &view->state, "round.tsv")) &&
	    sw_record_open(&view->record, dir, e) == -1)
		return -1;
	if (view->record.number > 0 && sw_record_check(&view->record, &view->state, e) == 0) {
		sw_view_close(view);
		return sw_view_open_record(view, dir, e);
	}

	int status = sw_assemble_read(&s, &view->record, &view->state, e);

	if (status == 0)
		status = sw_plan_make(&plan, &s, e);
	for (size_t i = 0; i < plan.actions.count; i++)
		sw_results_add(&view->results, plan.actions.action[i].job,
		    sw_field_find(sw_action_fields, "action")->words[plan.actions.action[i].action],
		    SW_RESULT_PENDING, NULL);
	view->now = view->record.time = s.settings.now;
	view->record.round_s = s.settings.round_s;
	view->cluster = s.cluster;
	view->jobs = s.jobs;
	s.cluster = (struct sw_cluster){0};
	s.jobs = (struct sw_jobs){0};
	sw_actions_free(&plan.actions);
	sw_snapshot_free(&s);
	return status;
}

static int
result_of(const struct sw_view *view, const struct sw_job *job, const char *action)
{
	const struct sw_result *r = sw_results_find(&view->results, job->name, action);

	return r != NULL ? r->result : SW_RESULT_SKIPPED;
}

/* The plan also leaves out jobs that will run: after maintenance, say, or where Slurm puts them. */
static bool
never_fits(const struct sw_view *view, const struct sw_job *job)
{
	return job->status == SW_UNFIT && sw_job_history_unmodelled(&view->jobs, job) == NULL &&
	    sw_text_after(job->reason, "not yet") == NULL;
}

enum sw_job_state
sw_view_job_state(const struct sw_view *view, const struct sw_job *job)
{
	if (job->status == SW_FINISHED)
		return SW_IS_FINISHED;
	if (job->lease->state == SW_STOPPING ||
	    (sw_lease_live(job->lease) && result_of(view, job, "lapse") <= SW_RESULT_PENDING))
		return SW_IS_STOPPING;
	if (sw_lease_live(job->lease))
		return job->lease->state == SW_RUNNING ? SW_IS_RUNNING : SW_IS_STARTING;
	if (job->place.text != NULL && result_of(view, job, "create") <= SW_RESULT_PENDING)
		return result_of(view, job, "create") == SW_RESULT_DONE ? SW_IS_RUNNING
									: SW_IS_STARTING;
	if (never_fits(view, job))
		return SW_IS_UNFIT;
	return job->status == SW_HELD || (job->status == SW_UNFIT && job->held) ? SW_IS_HELD
										: SW_IS_WAITING;
}

const char *
sw_view_word(const struct sw_view *view, const struct sw_job *job)
{
	if (job->status == SW_FINISHED && job->outcome != SW_NO_OUTCOME)
		return sw_column_find(SW_INPUT, "outcome")->words[job->outcome];
	return sw_job_state_words[sw_view_job_state(view, job)];
}

struct sw_gpus
sw_view_place(const struct sw_view *view, const struct sw_job *job)
{
	if (sw_view_job_state(view, job) > SW_IS_STOPPING)
		return (struct sw_gpus){0};
	return sw_lease_live(job->lease) || job->lease->state == SW_STOPPING ? job->lease->place
									     : job->place;
}

int
sw_view_gpus(const struct sw_view *view, const struct sw_job *job)
{
	int held = sw_view_place(view, job).count;

	return held > 0 ? held : job->gpus;
}

struct sw_start_estimate *
sw_view_estimates(struct sw_view *view, const struct sw_job *only, double budget_s)
{
	const struct sw_jobs *jobs = &view->jobs;
	struct sw_start_estimate *all = sw_view_alloc(view, jobs->count, sizeof *all);
	struct sw_start_estimate *own = sw_view_alloc(view, jobs->count, sizeof *own);
	size_t wanted = 0;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];
		struct sw_start_estimate p = sw_start_reported(jobs, job, view->record.time);

		all[i] = sw_start_unknown(job);
		/* A job's range rests on those of the earlier jobs that it waits for. */
		if (only != NULL && job != only && (only->after == NULL || job > only))
			continue;
		if (p.reported && sw_view_job_state(view, job) != SW_IS_RUNNING)
			own[wanted++] = p;
		else if (sw_start_is_foreseeable(jobs, job) &&
		    sw_job_history_unmodelled(jobs, job) == NULL)
			own[wanted++] = all[i];
	}

	bool in_time = sw_estimate_starts(own, wanted, &view->record, &view->state, budget_s);

	for (size_t i = 0; i < wanted; i++) {
		const struct sw_job *job = sw_jobs_find(jobs, own[i].job);

		own[i].rough |= !in_time && !own[i].reported;
		/* No luck in the queue shortens a wait for a date. */
		if (job->status == SW_UNFIT || job->status == SW_FUTURE || job->held)
			own[i].earliest = fmax(own[i].earliest,
			    fmin(own[i].start,
				view->record.time + own[i].until[SW_START].soonest_s));
		if (own[i].earliest_finish < own[i].earliest)
			own[i].earliest_finish = own[i].earliest;
		all[job - jobs->job] = own[i];
	}
	return all;
}

const char *
sw_view_duration(struct sw_view *view, double seconds)
{
	return sw_show_duration(sw_view_alloc(view, SW_SHOW_DURATION, sizeof(char)), seconds);
}

const char *
sw_view_count(struct sw_view *view, double count, const char *noun)
{
	return sw_view_text(view, "%.9g %s%s", count, noun, count == 1 ? "" : "s");
}

const char *
sw_view_moment(struct sw_view *view, double time)
{
	if (time < SW_EARLIEST_UNIX_TIME)
		return sw_view_text(view, "at %.0f s", time);
	return sw_wallclock_show(sw_view_alloc(view, SW_WALLCLOCK_TEXT, sizeof(char)), time);
}

const char *
sw_view_time(struct sw_view *view, double time)
{
	const char *moment = sw_view_moment(view, time);
	const char *span = sw_view_duration(view, fabs(time - view->now));

	if (time == view->now)
		return sw_view_text(view, "%s (now)", moment);
	return sw_view_text(view, time > view->now ? "%s (in %s)" : "%s (%s ago)", moment, span);
}

void
sw_view_close(struct sw_view *view)
{
	sw_results_free(&view->results);
	sw_job_history_free(&view->history);
	sw_notes_free(&view->notes);
	sw_jobs_free(&view->jobs);
	sw_cluster_free(&view->cluster);
	sw_state_close(&view->state);
}
