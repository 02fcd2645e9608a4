#include "round/round.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "model/leases.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/plan.h"
#include "round/assemble.h"
#include "round/circuit_breaker.h"
#include "round/hook.h"
#include "round/results.h"
#include "round/start_estimate.h"
#include "round/watch.h"
#include "table/writer.h"

/* Actions wait for the forecast of starts, so it gets little time. */
#define FORECAST_S 0.5
#define FORECAST_OF_ROUND 0.05

struct round {
	struct sw_state *state;
	const struct sw_round_options *options;
	struct sw_notes *news;
	struct sw_record record, latest;
	struct sw_job_history roster, old;
	struct sw_snapshot snapshot;
	struct sw_plan plan;
	struct sw_results results;
	bool staging; /* the record has a next.tsv */
};

static const char *
path_of(struct round *r, const char *name)
{
	return sw_record_path(&r->record, r->state, name);
}

static int
gather(struct round *r, struct sw_error *e)
{
	const struct sw_settings *given = &r->options->given;
	struct sw_state *state = r->state;
	struct sw_assembly assembly = {state, &r->record, &r->latest, &r->old, &r->roster};

	r->record.time = isnan(given->now) ? sw_wallclock_now() : given->now;

	const char *argv[] = {NULL, "gather", "--now",
	    sw_arena_printf(&state->arena, "%.3f", r->record.time), state->dir, r->record.folder,
	    NULL};

	if (sw_state_run_executor(state, argv, NULL, e) == -1)
		return sw_fail_in(e, "nothing was planned");
	return sw_assemble(&assembly, given, e);
}

/* The plan is made from the record's own files, so that sw-plan cannot come to another. */
static int
plan(struct round *r, struct sw_error *e)
{
	struct sw_snapshot *s = &r->snapshot;

	if (sw_assemble_read(s, &r->record, r->state, e) == -1 ||
	    sw_plan_make(&r->plan, s, e) == -1)
		return -1;
	r->record.round_s = s->settings.round_s;
	r->record.reactive = s->settings.replan == SW_REACTIVE;
	r->record.mode = !r->options->act       ? SW_ROUND_PRINT
	    : sw_state_paused(r->state) != NULL ? SW_ROUND_PAUSED
						: SW_ROUND_ACT;
	return 0;
}

static bool
awaits_forecast(const struct sw_job *job, const struct sw_history_entry *row)
{
	return job->status == SW_ACTIVE && job->place.count == 0 && !row->forecast &&
	    isnan(row->start);
}

/* Notes each job's first start, and the first forecast of it. A failed forecast stops nothing. */
static void
enrol(struct round *r)
{
	static const struct sw_job_history nobody;
	const struct sw_jobs *jobs = &r->snapshot.jobs;
	struct sw_start_estimate *prospect = sw_alloc(jobs->count, sizeof *prospect);
	size_t wanted = 0;

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		const struct sw_history_entry *before = sw_job_history_find(&r->old, job->name);
		struct sw_history_entry *row = sw_job_history_add(
		    &r->roster, before && !before->archived ? &r->old : &nobody, job->name);
		double told = sw_job_history_time(jobs, job, "start");

		if (isnan(row->start))
			row->start = isnan(told) ? job->lease.since : told;
		if (isnan(row->start) && isnan(row->expected_start))
			row->expected_start = sw_job_history_time(jobs, job, "expected_start");
		row->forecast |= !isnan(row->expected_start);
		if (awaits_forecast(job, row))
			prospect[wanted++].job = job->name;
	}
	if (wanted > 0)
		sw_estimate_starts(prospect, wanted, &r->record, r->state,
		    fmin(FORECAST_S, FORECAST_OF_ROUND * r->record.round_s));
	for (size_t i = 0; i < wanted; i++) {
		struct sw_history_entry *row = sw_job_history_find(&r->roster, prospect[i].job);

		row->forecast = true;
		row->expected_start = prospect[i].start <= SW_MAX_SECONDS ? prospect[i].start : NAN;
	}
	free(prospect);
}

/* Lists the jobs that are to start in the next round, each once for every time that it waits. */
static int
announce(struct round *r, struct sw_error *e)
{
	const struct sw_jobs *jobs = &r->snapshot.jobs;
	struct sw_writer w;

	if (r->state->config.stage_hook == NULL || jobs->window < 2)
		return 0;
	if (sw_writer_open(&w, path_of(r, "next.tsv"), e) == -1)
		return -1;
	sw_writef(&w, "job\tgpus\tuser\tmodel\n");
	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];
		struct sw_history_entry *row = sw_job_history_find(&r->roster, job->name);

		if (job->place.count > 0) {
			row->announced = false;
		} else if (jobs->matrix[i * (size_t)jobs->window + 1] && !row->announced) {
			row->announced = r->staging = true;
			sw_put_text(&w, job->name);
			sw_put_number(&w, job->gpus);
			sw_put_text(&w, job->user);
			sw_put_text(&w, job->model);
			sw_put_end(&w);
		}
	}
	return sw_writer_close(&w, e);
}

/* What the next round carries on from, if this one acts. */
static int
look_ahead(struct round *r, struct sw_error *e)
{
	struct sw_snapshot *s = &r->snapshot;

	sw_ledger_settle(&s->ledger, &s->jobs, &s->settings);
	if (sw_ledger_write(&s->ledger, NULL, path_of(r, "next-usage.tsv"), e) == -1 ||
	    (s->settings.replan == SW_LAZY &&
		sw_lastplan_write(&s->jobs.last, path_of(r, "next-plan.tsv"), e) == -1))
		return -1;
	return announce(r, e);
}

static int
record(struct round *r, struct sw_error *e)
{
	struct sw_jobs *jobs = &r->snapshot.jobs;

	enrol(r);
	if ((r->record.mode == SW_ROUND_ACT && look_ahead(r, e) == -1) ||
	    sw_jobs_write(jobs, path_of(r, "decisions.tsv.gz"), SW_PIPELINE, e) == -1 ||
	    sw_lease_write(&r->plan.actions, path_of(r, "actions.tsv"), jobs, NULL, 0, e) == -1 ||
	    (r->record.finished = sw_job_history_archive(&r->roster, jobs,
		 path_of(r, "finished.tsv"), sw_state_path(r->state, "archive.tsv"), e)) == -1 ||
	    sw_job_history_write(&r->roster, r->record.folder, e) == -1)
		return -1;
	return sw_record_commit(&r->record, &r->latest, r->state, e);
}

/* Cron mails whatever is printed, so a lasting complaint is told once. */
static int
find_news(struct round *r, struct sw_error *e)
{
	struct sw_notes notes, old = {0};
	struct sw_index told = {0};
	int status = sw_notes_read(&notes, r->record.folder, e);

	if (status == 0 && r->latest.folder != NULL)
		status = sw_notes_read(&old, r->latest.folder, e);
	for (size_t i = 0; status == 0 && i < old.count; i++)
		sw_index_add(&told, sw_notes_line(&old, i), i);
	for (size_t i = 0; status == 0 && i < notes.count; i++) {
		const char *line = sw_notes_line(&notes, i);

		if (notes.note[i].kind != SW_NOTE && sw_index_find(&told, line) == SW_NONE)
			sw_notes_add(r->news, NULL, notes.note[i].kind, "%s", line);
	}
	sw_index_free(&told);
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

/* Returns the number of failures, and counts what makes a storm. */
static int
verify(struct round *r, struct sw_incident *strike)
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

		strike->preemptions +=
		    strcmp(x->action, "lapse") == 0 && x->result <= SW_RESULT_PENDING;
		if (x->result != SW_RESULT_FAILED)
			continue;
		strike->failures += strcmp(x->action, "create") == 0 && !x->retry;
		failures++;
		sw_results_report_failure(x, r->news);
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

static int
play(struct round *r, struct sw_error *e)
{
	if (sw_record_begin(&r->record, &r->latest, r->state, e) == -1 ||
	    sw_job_history_read(&r->old, r->latest.folder, e) == -1 || gather(r, e) == -1 ||
	    plan(r, e) == -1 || find_news(r, e) == -1 || record(r, e) == -1)
		return -1;
	if (r->record.mode == SW_ROUND_PRINT)
		return sw_lease_write(&r->plan.actions, NULL, &r->snapshot.jobs, NULL, 0, e);
	return r->record.mode == SW_ROUND_ACT ? act(r, e) : 0;
}

/* Leaves the cause for sw-status, as far as the disk allows. */
static void
note_outcome(struct sw_state *state, int status, const struct sw_error *e)
{
	struct sw_error ignored;

	unlink(sw_state_path(state, "failure"));
	if (status == -1)
		sw_state_flag(state, "failure", e->text, &ignored);
}

int
sw_round_run(struct sw_state *state, const struct sw_round_options *options, struct sw_notes *news,
    struct sw_error *e)
{
	struct round r = {.state = state, .options = options, .news = news};
	int status = play(&r, e);

	note_outcome(state, status, e);
	sw_results_free(&r.results);
	sw_actions_free(&r.plan.actions);
	sw_snapshot_free(&r.snapshot);
	sw_job_history_free(&r.roster);
	sw_job_history_free(&r.old);
	return status;
}

int
sw_round_due(struct sw_state *state, struct sw_error *e)
{
	struct sw_record latest;
	struct sw_watch watch;

	if (sw_record_latest(&latest, state, e) == -1)
		return -1;

	double age_s = sw_wallclock_now() - latest.time;
	bool carried_out = latest.folder != NULL && latest.mode == SW_ROUND_ACT &&
	    sw_files_exist(sw_record_path(&latest, state, "results.tsv"));

	if (latest.folder == NULL || age_s < 0 || age_s >= latest.round_s ||
	    (!carried_out && sw_state_paused(state) == NULL))
		return 1;

	int status = sw_watch_read(&watch, latest.folder, e);

	if (status == 0)
		status = sw_watch_changed(&watch, latest.reactive);
	sw_watch_free(&watch);
	return status;
}
