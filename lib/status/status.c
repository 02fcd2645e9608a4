#include "status/status.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "model/leases.h"
#include "model/reservations.h"
#include "os/files.h"
#include "table/writer.h"

/* A round that has no results after this time is reported as a problem. */
#define ACTING_S 60

static bool
has_gpus(const struct sw_job *job)
{
	return job->status != SW_FINISHED &&
	    (sw_lease_live(job->lease) || job->lease->state == SW_STOPPING);
}

int
sw_status_write(const struct sw_view *view, struct sw_error *e)
{
	const struct sw_jobs *jobs = &view->jobs;
	struct sw_writer w = sw_writer_to(NULL);

	sw_writef(&w, "job\tuser\tgpus\tstate\trank\tattained_s\tremaining_s\trho\tplace\twidth\n");
	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		SW_PUT_TEXTS(&w, job->name, job->user);
		sw_put_number(&w, job->gpus);
		sw_put_text(&w, sw_view_word(view, job));
		SW_PUT_NUMBERS(&w, job->plan.rank > 0 ? (double)job->plan.rank : NAN,
		    round(job->forecast.attained_s), round(job->forecast.remaining_s),
		    sw_number_round(job->rho, 2));
		sw_put_text(&w, sw_view_place(view, job).text);
		sw_put_number(&w, sw_view_gpus(view, job));
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}

/* Reports jobs that were not started although the plan gives them free GPUs. */
static void
find_idle(struct sw_view *view)
{
	struct sw_jobs *jobs = &view->jobs;
	bool *held = sw_alloc((size_t)view->cluster.gpus, sizeof *held);
	const struct sw_job *first = NULL;
	int idle = 0;

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++)
		for (int i = 0; has_gpus(job) && i < job->lease->place.count; i++)
			if (job->lease->place.gpu[i] != -1)
				held[job->lease->place.gpu[i]] = true;
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		bool clear = job->place.count > 0 && sw_view_job_state(view, job) == SW_IS_WAITING;

		if (clear)
			sw_gpus_resolve(&job->place, &view->cluster, &jobs->arena);
		for (int i = 0; clear && i < job->place.count; i++)
			clear = job->place.gpu[i] != -1 && !held[job->place.gpu[i]];
		idle += clear ? job->place.count : 0;
		if (clear && first == NULL)
			first = job;
	}
	if (first != NULL)
		sw_notes_add(&view->notes, NULL, SW_PROBLEM,
		    "%d %s idle although jobs could run, such as %s%s", idle,
		    idle == 1 ? "GPU is" : "GPUs are", first->name,
		    view->record.mode == SW_ROUND_PRINT ? "; the last round ran without --act"
							: "");
	free(held);
}

static void
find_stuck(struct sw_view *view)
{
	for (size_t i = 0; i < view->jobs.count; i++) {
		const struct sw_job *job = &view->jobs.job[i];
		const struct sw_history_entry *row = sw_job_history_find(&view->history, job->name);

		if (row != NULL && row->stuck)
			sw_notes_add(&view->notes, job->name, SW_PROBLEM,
			    "it keeps restarting without progress: %d starts, and no new epoch",
			    job->lease->starts - row->progress_starts);
	}
}

/* The planner does not stop a job that may not be preempted, so the admin must decide. */
static void
find_jobs_in_reservations(struct sw_view *view)
{
	for (size_t i = 0; i < view->jobs.count; i++) {
		const struct sw_job *job = &view->jobs.job[i];
		const struct sw_reservation *r = sw_lease_live(job->lease) && job->user != NULL &&
			sw_view_job_state(view, job) == SW_IS_RUNNING
		    ? sw_reservations_over_lease(&view->cluster, job)
		    : NULL;

		if (r != NULL)
			sw_notes_add(&view->notes, NULL, SW_WARNING,
			    "%s still runs on GPUs of the reservation %s", job->name, r->name);
	}
}

void
sw_status_check_health(struct sw_view *view)
{
	struct sw_state *state = &view->state;
	struct sw_notes *notes = &view->notes;
	const char *paused = sw_state_paused(state);
	const char *failure = sw_files_line(sw_state_path(state, "failure"), &state->arena);
	double age_s = view->now - view->record.time;
	bool acting = view->record.mode == SW_ROUND_ACT && !view->has_results;

	if (paused != NULL)
		sw_notes_add(notes, NULL, SW_PROBLEM, "paused%s%s; remove %s/paused to go on",
		    paused[0] != '\0' ? ": " : "", paused, state->dir);
	if (failure != NULL)
		sw_notes_add(notes, NULL, SW_PROBLEM, "the last round failed: %s",
		    failure[0] != '\0' ? failure
				       : "the cause could not be saved; is the disk full?");
	if (view->record.folder == NULL)
		sw_notes_add(notes, NULL, SW_PROBLEM, "stale: no round has run yet");
	else if (sw_record_stale(&view->record, view->now))
		sw_notes_add(notes, NULL, SW_PROBLEM, "stale: the last round was at %s, %s %s",
		    sw_view_moment(view, view->record.time), sw_view_duration(view, fabs(age_s)),
		    age_s > 0 ? "ago" : "from now");
	for (size_t i = 0; i < view->results.count; i++)
		if (view->results.result[i].result == SW_RESULT_FAILED)
			sw_results_report_failure(&view->results.result[i], notes);
	find_stuck(view);
	if (sw_state_local(state))
		find_jobs_in_reservations(view);
	if (acting && age_s > ACTING_S)
		sw_notes_add(
		    notes, NULL, SW_PROBLEM, "the last round has not finished its actions");
	/* Slurm has reasons of its own to leave GPUs idle. */
	if (sw_state_local(state) && (!acting || age_s > ACTING_S))
		find_idle(view);
}

bool
sw_status_is_for_admin(const struct sw_view *view, const struct sw_note *note)
{
	const struct sw_job *job = note->job != NULL ? sw_jobs_find(&view->jobs, note->job) : NULL;

	return note->kind == SW_PROBLEM ||
	    (note->kind == SW_WARNING && (job == NULL || job->user == NULL));
}
