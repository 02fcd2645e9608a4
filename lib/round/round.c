#include "round/round.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/files.h"
#include "plan/plan.h"
#include "round/alert.h"
#include "round/archive.h"
#include "round/assemble.h"
#include "round/backup.h"
#include "round/damage.h"
#include "round/results.h"
#include "round/start_estimate.h"
#include "round/watch.h"
#include "sim/sim.h"
#include "table/writer.h"

struct round {
	struct sw_state *state;
	const struct sw_settings *given;
	bool acting;
	struct sw_notes *warnings;
	struct sw_record record, latest;
	struct sw_job_history history, old;
	struct sw_snapshot snapshot;
	struct sw_plan plan;
	struct sw_live_commands live;
	struct sw_results results;
	struct sw_notes own; /* warnings that are not the executor's */
	bool staging;        /* the record has a next.tsv */
	const char *damage;  /* the newest report of some, or NULL */
};

static const char *
path_of(struct round *r, const char *name)
{
	return sw_record_path(&r->record, r->state, name);
}

static int
gather(struct round *r, struct sw_error *e)
{
	struct sw_state *state = r->state;
	struct sw_assembly assembly = {state, &r->record, &r->latest, &r->old, &r->history};

	r->record.time = isnan(r->given->now) ? sw_wallclock_now() : r->given->now;

	const char *argv[] = {NULL, "gather", "--now",
	    sw_arena_printf(&state->arena, "%.3f", r->record.time), state->dir, r->record.folder,
	    NULL};

	if (sw_state_run_executor(state, argv, NULL, e) == -1)
		return sw_fail_in(e, "nothing was planned");
	if (sw_assemble_check_tables(state, &r->own, e) == -1)
		return -1;
	return sw_assemble(&assembly, r->given, e);
}

/* The plan is made from the record's own files, so that sw-plan can reproduce it. */
static int
plan(struct round *r, struct sw_error *e)
{
	struct sw_snapshot *s = &r->snapshot;

	r->live =
	    (struct sw_live_commands){r->state->dir, r->record.folder, r->state->config.timeout_s};
	r->plan = (struct sw_plan){.commands = r->state->config.commands, .live = &r->live};
	if (sw_assemble_read(s, &r->record, r->state, e) == -1 ||
	    sw_plan_make(&r->plan, s, e) == -1)
		return -1;
	if (r->plan.ignored.text[0] != '\0')
		sw_notes_add(&r->own, NULL, SW_WARNING, "%s", r->plan.ignored.text);
	r->record.round_s = s->settings.round_s;
	r->record.reactive = s->settings.replan == SW_REACTIVE;
	r->record.clock =
	    r->state->watching || !sw_state_local(r->state) ? SW_CLOCK_EVENTS : SW_CLOCK_ROUNDS;
	r->record.mode = !r->acting             ? SW_ROUND_PRINT
	    : sw_state_paused(r->state) != NULL ? SW_ROUND_PAUSED
						: SW_ROUND_ACT;
	return 0;
}

/* Stores each job's first start, and the executor's first estimate of it. */
static void
update_history(struct round *r)
{
	static const struct sw_job_history empty;
	const struct sw_jobs *jobs = &r->snapshot.jobs;

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		const struct sw_history_entry *before = sw_job_history_find(&r->old, job->name);
		struct sw_history_entry *row = sw_job_history_add(
		    &r->history, before && !before->archived ? &r->old : &empty, job->name);
		double reported = sw_job_history_time(jobs, job, "start");

		if (before == NULL || before->archived)
			row->seen = r->record.time;
		if (isnan(row->start))
			row->start = isnan(reported) ? job->lease->since : reported;
		if (isnan(row->start) && isnan(row->expected_start))
			row->expected_start = sw_job_history_time(jobs, job, "expected_start");
		sw_job_history_track(row, job, &r->snapshot.settings);
		row->forecast |= !isnan(row->expected_start);
	}
}

/* Lists for the stage hook the jobs that start next round. A job is listed once per wait. */
static int
write_stage_list(struct round *r, struct sw_error *e)
{
	const struct sw_jobs *jobs = &r->snapshot.jobs;
	struct sw_writer w = sw_writer_to(path_of(r, "next.tsv"));

	sw_writef(&w, "job\tgpus\tuser\tmodel\n");
	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];
		struct sw_history_entry *row = sw_job_history_find(&r->history, job->name);

		if (job->place.count > 0) {
			row->announced = false;
		} else if (jobs->matrix[i * (size_t)jobs->window + 1] && !row->announced) {
			row->announced = r->staging = true;
			sw_put_text(&w, job->name);
			sw_put_number(&w, job->gpus);
			SW_PUT_TEXTS(&w, job->user, job->model);
			sw_put_end(&w);
		}
	}
	return sw_writer_close(&w, e);
}

/* Writes the usage and the plan that the next round starts from. */
static int
write_next_state(struct round *r, struct sw_error *e)
{
	struct sw_snapshot *s = &r->snapshot;

	sw_ledger_charge(&s->ledger, &s->jobs, &s->settings);
	if (sw_ledger_write(&s->ledger, NULL, path_of(r, "next-usage.tsv"), e) == -1 ||
	    (s->settings.replan == SW_LAZY &&
		sw_lastplan_write(&s->jobs.last, path_of(r, "next-plan.tsv"), e) == -1))
		return -1;
	return r->state->config.stage_hook != NULL && s->jobs.window > 1 ? write_stage_list(r, e)
									 : 0;
}

static int
record(struct round *r, struct sw_error *e)
{
	struct sw_jobs *jobs = &r->snapshot.jobs;

	update_history(r);
	if (sw_estimate_new_jobs(jobs, &r->history, &r->record, &r->latest, r->state, e) == -1 ||
	    (r->record.mode == SW_ROUND_ACT && write_next_state(r, e) == -1) ||
	    sw_jobs_write(jobs, path_of(r, "decisions.tsv.gz"), SW_PIPELINE, e) == -1 ||
	    sw_lease_write(&r->plan.actions, path_of(r, "actions.tsv"), jobs, NULL, 0, e) == -1 ||
	    (r->record.finished = sw_job_history_archive(
		 &r->history, jobs, path_of(r, "finished.tsv"), e)) == -1 ||
	    sw_job_history_write(&r->history, r->record.folder, e) == -1 ||
	    sw_archive_append(r->state, &r->record, &r->latest, e) == -1)
		return -1;
	return sw_record_commit(&r->record, &r->latest, r->state, e);
}

/*
 * The round's own warnings join the executor's in the record, where every user can read them. Cron
 * mails whatever is printed, so only warnings that the last round lacked are reported.
 */
static int
collect_new_warnings(struct round *r, struct sw_error *e)
{
	struct sw_notes notes = {0}, old = {0};
	struct sw_index reported = {0};
	struct sw_error ignored;
	const char *last = sw_assemble_source(r->state, &r->latest, "notes.tsv");
	int status = sw_notes_read(&notes, r->record.folder, e);

	sw_backup_update(r->state);
	r->damage = sw_damage_recent(r->state, &r->own);
	for (size_t i = 0; i < r->own.count; i++)
		sw_notes_add(&notes, NULL, SW_WARNING, "%s", r->own.note[i].text);
	if (status == 0 && r->own.count > 0)
		status = sw_notes_write(&notes, path_of(r, "notes.tsv"), e);
	if (last != NULL)
		sw_notes_read(&old, last, &ignored);
	for (size_t i = 0; status == 0 && i < old.count; i++)
		sw_index_add(&reported, sw_notes_line(&old, i), i);
	for (size_t i = 0; status == 0 && i < notes.count; i++) {
		const char *line = sw_notes_line(&notes, i);

		if (notes.note[i].kind != SW_NOTE && sw_index_find(&reported, line) == SW_NONE)
			sw_notes_add(r->warnings, NULL, notes.note[i].kind, "%s", line);
	}
	sw_index_free(&reported);
	sw_notes_free(&notes);
	sw_notes_free(&old);
	return status;
}

/* Results that cannot be read stay in results.tmp, for the admin to see. */
static int
call_executor(struct round *r, struct sw_error *e)
{
	const char *argv[] = {NULL, "act", r->state->dir, path_of(r, "actions.tsv"), NULL};
	const char *raw = path_of(r, "results.tmp");

	if (sw_state_run_executor(r->state, argv, raw, e) == -1 ||
	    sw_results_read(&r->results, raw, e) == -1)
		return -1;
	unlink(raw);
	return 0;
}

/* Returns the number of failed actions, and fills in the counts for the circuit breaker. */
static int
verify(struct round *r, struct sw_incident *incident)
{
	const struct sw_actions *actions = &r->plan.actions;
	int failures = 0;

	for (size_t i = 0; i < actions->count; i++) {
		const struct sw_action *a = &actions->action[i];
		const char *word = a->action == SW_CREATE ? "create" : "lapse";

		if ((a->action == SW_CREATE || a->action == SW_LAPSE) &&
		    sw_results_find(&r->results, a->job, word) == NULL)
			sw_results_add(&r->results, a->job, word, SW_RESULT_FAILED,
			    "the executor did not answer");
	}
	for (size_t i = 0; i < r->results.count; i++) {
		const struct sw_result *x = &r->results.result[i];

		incident->preemptions +=
		    strcmp(x->action, "lapse") == 0 && x->result <= SW_RESULT_PENDING;
		if (x->result != SW_RESULT_FAILED)
			continue;
		incident->failures += strcmp(x->action, "create") == 0 && !x->retry;
		failures++;
		sw_results_report_failure(x, r->warnings);
	}
	return failures;
}

static int
act(struct round *r, struct sw_error *e)
{
	struct sw_incident planned = {r->record.number, r->record.time}, real = planned;
	int gpus = r->snapshot.cluster.gpus;

	for (size_t i = 0; i < r->plan.actions.count; i++)
		planned.preemptions += r->plan.actions.action[i].action == SW_LAPSE;
	if (sw_breaker_check(r->state, &r->record, gpus, &planned, false, e) == -1 ||
	    call_executor(r, e) == -1)
		return -1;

	int failures = verify(r, &real);

	if (sw_results_write(&r->results, path_of(r, "results.tsv"), e) == -1 ||
	    sw_breaker_check(r->state, &r->record, gpus, &real, true, e) == -1 ||
	    (r->staging &&
		sw_hook_start(r->state, r->state->config.stage_hook, path_of(r, "next.tsv"), e) ==
		    -1))
		return -1;
	return failures;
}

/* A hook that has been cut short may be another command, so the alert goes to its copy. */
static int
check_for_cuts(struct sw_state *state, struct sw_error *e)
{
	struct sw_config last = sw_config_default;
	struct sw_error ignored;

	if (sw_backup_check(state, e) == 0)
		return 0;
	if (sw_state_read(state, "backup/config.tsv", sw_config_fields, &last, &ignored) == 0)
		state->config.alert_hook = last.alert_hook;
	return -1;
}

static int
run_round(struct round *r, struct sw_error *e)
{
	sw_damage_tidy(r->state);
	if (check_for_cuts(r->state, e) == -1 ||
	    sw_record_begin(&r->record, &r->latest, r->state, e) == -1 ||
	    sw_archive_repair(r->state, &r->latest, e) == -1 ||
	    sw_job_history_read(
		&r->old, sw_assemble_source(r->state, &r->latest, "roster.tsv"), e) == -1 ||
	    gather(r, e) == -1 || plan(r, e) == -1 || collect_new_warnings(r, e) == -1 ||
	    record(r, e) == -1)
		return -1;
	if (r->record.mode == SW_ROUND_PRINT)
		return sw_lease_write(&r->plan.actions, NULL, &r->snapshot.jobs, NULL, 0, e);
	return r->record.mode == SW_ROUND_ACT ? act(r, e) : 0;
}

/* What the alert hook should hear of a round that returned this status, or NULL. */
static const char *
failure_line(struct round *r, int status, const struct sw_error *e)
{
	struct sw_arena *arena = &r->state->arena;

	if (status == -1)
		return sw_arena_printf(arena, "the round failed: %s", e->text);
	/* The failed actions are the last of the warnings. */
	return status == 0
	    ? NULL
	    : sw_arena_printf(arena, "%s%s",
		  sw_notes_line(r->warnings, r->warnings->count - (size_t)status),
		  status > 1 ? sw_arena_printf(arena, "; and %d more failed", status - 1) : "");
}

static void
alert(struct round *r, int status, const struct sw_error *e)
{
	struct sw_error cause;

	if (sw_alert_if_stale(r->state, &r->latest, sw_wallclock_now(), &cause) == -1 ||
	    sw_alert(r->state, "failure", failure_line(r, status, e), &cause) == -1 ||
	    (r->damage != NULL && sw_alert(r->state, "damage", r->damage, &cause) == -1))
		sw_notes_add(r->warnings, NULL, SW_WARNING, "alert-hook: %s", cause.text);
}

int
sw_round_run(struct sw_state *state, const struct sw_settings *given, bool acting,
    struct sw_notes *warnings, struct sw_error *e)
{
	struct round r = {.state = state, .given = given, .acting = acting, .warnings = warnings};
	struct sw_error ignored;
	int status = run_round(&r, e);

	/* sw-status shows the cause of a failure. */
	unlink(sw_state_path(state, "failure"));
	if (status == -1)
		sw_state_flag(state, "failure", e->text, &ignored);
	/* A storm pauses the planner, and has sent an alert of its own. */
	if (acting && sw_state_paused(state) == NULL)
		alert(&r, status, e);
	sw_notes_free(&r.own);
	sw_results_free(&r.results);
	sw_actions_free(&r.plan.actions);
	sw_snapshot_free(&r.snapshot);
	sw_job_history_free(&r.history);
	sw_job_history_free(&r.old);
	return status;
}

/* What cannot be read is for a round to repair or report. */
bool
sw_round_due(struct sw_state *state)
{
	struct sw_record latest;
	struct sw_error ignored;

	if (sw_record_latest(&latest, state, &ignored) == -1)
		return true;

	double age_s = sw_wallclock_now() - latest.time;
	bool carried_out = latest.folder != NULL && latest.mode == SW_ROUND_ACT &&
	    sw_files_exist(sw_record_path(&latest, state, "results.tsv"));

	if (latest.folder == NULL || !(age_s >= 0 && age_s < latest.round_s) ||
	    (!carried_out && sw_state_paused(state) == NULL))
		return true;
	return sw_watch_changed(sw_record_path(&latest, state, "watch.tsv"), latest.reactive,
		   &state->arena, &ignored) != 0;
}
