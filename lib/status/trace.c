#include "status/trace.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/number.h"
#include "model/columns.h"
#include "model/fit.h"
#include "model/scaling.h"
#include "model/trajectory.h"
#include "status/lives.h"
#include "status/timings.h"
#include "table/writer.h"

/* A row of the archive. The job comes first, so that its own columns can be bound too. */
struct past_job {
	struct sw_job job;
	struct sw_pairs observed, epoch_s;
	double seen, start, gpu_s;
	double work_s;
	struct sw_recorded recorded;
	int starts;
};

struct own_history {
	struct sw_import *im;
	struct sw_view view;
	struct sw_settings settings;
	struct sw_timings timings;
	struct past_job *past;
	size_t count, room;
	struct sw_index names;
};

#define PAST(name, type, member) SW_FIELD(name, type, struct past_job, member)

static void
free_past(struct past_job *p)
{
	sw_job_free(&p->job);
	sw_pairs_free(&p->observed);
	sw_pairs_free(&p->epoch_s);
	sw_recorded_free(&p->recorded);
}

/* Returns how long the job ran after its `finish`. On one machine a restart_s is always measured.
 */
static double
take_timing(struct own_history *h, struct past_job *p)
{
	struct sw_job_timing timing = sw_timings_take(&h->timings, p->job.name);

	p->recorded = timing.recorded;
	if (sw_state_local(&h->view.state) && !isnan(p->job.restart_s) &&
	    p->recorded.measured_restart_s.count == 0)
		sw_pairs_add(&p->recorded.measured_restart_s, 1, p->job.restart_s);
	return timing.overrun_s;
}

/* The seconds of work in its runs, at a speed of 1. The simulator adds the restarts again. */
static double
work_done_s(const struct own_history *h, const struct past_job *p, double overrun_s)
{
	const struct sw_job *job = &p->job;
	double starts = fmax(p->starts, 1),
	       restart_s = sw_job_restart_s(job, h->settings.restart_s);
	double run_s = job->run_s - overrun_s;
	double busy_s = p->recorded.measured_restart_s.count > 0
	    ? run_s - starts * restart_s
	    : fmax(run_s - (starts - 1) * restart_s, run_s / starts);

	if (job->scaling.count > 0 && p->gpu_s > 0)
		busy_s *= p->gpu_s / (job->gpus * job->run_s);
	return busy_s * sw_fit_speeds(job, &h->view.cluster).mean;
}

/*
 * Makes `observed` and `epoch_s` add up to its work. A job that logged no epoch did one long one.
 * One that ended early was within an epoch. Any other has its start-up spread over its epochs,
 * unless its speed varied: then the log, which is at a speed of 1, is the better measure.
 */
static void
fit_epochs(const struct own_history *h, struct past_job *p)
{
	const struct sw_job *job = &p->job;
	double total_s = fmax(p->work_s, 1e-3);
	bool timed = p->observed.count > 0;

	for (unsigned i = 0; i < p->observed.count; i++)
		timed &= sw_pairs_find(&p->epoch_s, p->observed.pair[i].batch) != NULL;
	if (!timed) {
		int batch = job->profile.count > 0 ? job->profile.pair[0].batch : 1;

		p->observed.count = p->epoch_s.count = 0;
		sw_pairs_add(&p->observed, job->batch > 0 ? job->batch : batch, 1);
		sw_pairs_add(&p->epoch_s, p->observed.pair[0].batch, sw_number_round(total_s, 3));
		return;
	}

	struct sw_pair *last = &p->observed.pair[p->observed.count - 1];
	double logged_s = sw_trajectory_seconds(&p->observed, &p->epoch_s, 0);
	double last_s = sw_trajectory_epoch_s(&p->epoch_s, last->batch);

	if (job->outcome != SW_DONE && total_s > logged_s)
		last->value = sw_number_round(last->value + (total_s - logged_s) / last_s, 6);
	else if (!sw_scaling_given(job) && h->view.cluster.pools == 1)
		for (struct sw_pair *t = p->epoch_s.pair; t < p->epoch_s.pair + p->epoch_s.count;
		     t++)
			t->value =
			    fmax(sw_number_round(t->value * total_s / logged_s, 6), SW_MIN_EPOCH_S);
}

/* Takes over the job's lists. Slurm may give an id a second time. */
static void
add(struct own_history *h, struct past_job *p)
{
	while (sw_index_add(&h->names, p->job.name, h->count) != h->count)
		p->job.name = sw_arena_printf(&h->im->arena, "%s@%zu", p->job.name, h->count + 1);
	fit_epochs(h, p);
	*SW_PUSH(h->past, h->count, h->room) = *p;
}

static int
read_archive(struct own_history *h, struct sw_error *e)
{
	static const struct sw_field fields[] = {
	    {PAST("observed", SW_PAIRS, observed), 1e-6, SW_MAX_INT},
	    {PAST("epoch_s", SW_PAIRS, epoch_s), SW_MIN_EPOCH_S, SW_MAX_SECONDS},
	    {PAST("start", SW_TIME, start), 0, SW_MAX_SECONDS},
	    {PAST("seen", SW_TIME, seen), 0, SW_MAX_SECONDS},
	    {PAST("gpu_seconds", SW_REAL, gpu_s), 0, SW_MAX_GPU_S},
	    {PAST("starts", SW_INT, starts), 0, SW_MAX_INT}, {0}};
	struct sw_reader r;
	int got = sw_lives_open_archive(&h->view, &r, e);

	sw_reader_bind(&r, fields);
	for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
		if (c->writers & SW_INPUT)
			sw_reader_bind(&r, c->fields);
	while (got == 1) {
		struct past_job p = {sw_job_default, .start = NAN};

		got = sw_reader_next(&r, &p, &h->im->arena, e);
		if (got == 1 && sw_scaling_parse(&p.job, &h->im->arena, e) == -1)
			got = sw_fail_in(e, "%s:%zu", r.lines.name, r.lines.number);
		h->im->rows += got == 1;
		if (got == 1 && p.job.run_s > 0) {
			double overrun_s = take_timing(h, &p);

			p.work_s = work_done_s(h, &p, overrun_s);
			add(h, &p);
			continue;
		}
		if (got == 1)
			sw_import_skip(h->im, r.lines.number, "the job never ran");
		free_past(&p);
	}
	sw_reader_close(&r);
	return got;
}

static void
take_forecast(struct past_job *p, const struct sw_jobs *jobs, const struct sw_job *job)
{
	static const struct sw_field fields[] = {
	    {PAST("forecast", SW_PAIRS, observed), 0, SW_MAX_INT},
	    {PAST("epoch_s", SW_PAIRS, epoch_s), SW_MIN_EPOCH_S, SW_MAX_SECONDS}};
	struct sw_error ignored;

	for (size_t i = 0; i < SW_COUNT(fields); i++) {
		const char *cell = sw_jobs_cell(jobs, job, fields[i].name);

		if (cell == NULL || sw_field_parse(&fields[i], cell, p, NULL, &ignored) == -1)
			p->observed.count = 0;
	}
}

/* Without these, the replay would have GPUs that the cluster did not. */
static int
add_unfinished(struct own_history *h, struct sw_error *e)
{
	const struct sw_jobs *jobs = &h->view.jobs;
	struct sw_jobs given = {0}; /* the plan has replaced their weights */
	int status = sw_jobs_read(
	    &given, sw_record_path(&h->view.record, &h->view.state, "jobs.tsv"), SW_PREDICT, e);

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		const struct sw_history_entry *row =
		    sw_job_history_find(&h->view.history, job->name);
		const struct sw_job *as_given =
		    status == 0 ? sw_jobs_find(&given, job->name) : NULL;

		if (job->status == SW_FINISHED || job->held || row == NULL || as_given == NULL)
			continue;

		struct past_job p = {*job, .seen = row->seen, .start = row->start,
		    .starts = job->lease->starts,
		    .work_s = job->forecast.attained_s + job->forecast.remaining_s};

		p.job.profile = p.job.declared = p.job.forecast.width_speeds = (struct sw_pairs){0};
		p.job.after = row->after;
		p.job.weight = as_given->weight;
		p.job.forecast.regimes = p.job.forecast.epoch_s = (struct sw_pairs){0};
		sw_trajectory_copy(&p.job.profile, &job->profile);
		sw_trajectory_copy(&p.job.declared, &job->declared);
		take_forecast(&p, jobs, job);
		take_timing(h, &p);
		if (p.recorded.measured_restart_s.count > 0)
			p.work_s -= p.starts * job->restart_s;
		add(h, &p);
		sw_import_note(h->im, 0, "the jobs that have not ended do what is forecast");
	}
	sw_jobs_free(&given);
	return status;
}

/* Whether the replay will hold the job as the cluster did: until jobs are done, or for a quota. */
static bool
is_held_again(struct own_history *h, const struct sw_job *job)
{
	const char *list = job->after;
	bool all_done = true;

	for (const char *name; (name = sw_list_take(&list, ",", &h->im->arena)) != NULL;) {
		size_t i = sw_index_find(&h->names, name);

		all_done &= i == SW_NONE || h->past[i].job.outcome <= SW_DONE;
	}
	return all_done && (job->after != NULL || job->quotas != NULL);
}

/* Returns the time that becomes 0. A job that was held for another reason comes so much later. */
static double
set_times(struct own_history *h)
{
	double origin = INFINITY;

	for (struct past_job *p = h->past; p < h->past + h->count; p++) {
		/* It may have come while its first round was gathering. */
		if (sw_state_local(&h->view.state) && p->seen > 0)
			p->job.submit = fmin(p->job.submit, p->seen);
		if (!is_held_again(h, &p->job)) {
			p->job.submit = fmax(p->job.submit, fmin(sw_job_start(&p->job), p->start));
			p->job.after = NULL;
		}
		origin = fmin(origin, p->job.submit);
	}
	for (struct past_job *p = h->past; p < h->past + h->count; p++) {
		p->start = p->start < p->job.submit ? p->job.submit : p->start;
		p->job.submit = sw_number_round(p->job.submit - origin, 3);
		/* Slurm does not wait for a round. */
		if (sw_state_local(&h->view.state))
			p->recorded.unseen_s = sw_number_round(
			    fmax(sw_number_round(p->seen - origin, 3) - p->job.submit, 0), 3);
		p->job.finish = sw_number_round(p->job.finish - origin, 3);
		p->start = sw_number_round(p->start - origin, 3);
	}
	return origin;
}

static int
by_submission(const void *a, const void *b)
{
	return sw_job_order(a, b);
}

/* Each round goes into the row of the last job that came before it. */
static void
file_rounds(struct own_history *h, double origin)
{
	size_t came = 0;

	for (size_t i = 0; i < h->timings.rounds.count; i++) {
		struct sw_pair round = h->timings.rounds.pair[i];
		double time = sw_number_round(round.value - origin, 3);

		while (came < h->count && h->past[came].job.submit <= time)
			came++;
		if (came == 0)
			continue;
		sw_pairs_add(&h->past[came - 1].recorded.rounds, round.batch, time);
		h->past[came - 1].recorded.round_s = h->settings.round_s;
	}
}

/* What the job really did takes the place of its profile, which is kept beside it. */
static int
write_trace(struct own_history *h, struct sw_error *e)
{
	static const struct sw_field real[] = {{PAST("profile", SW_PAIRS, epoch_s)},
	    {PAST("regimes", SW_PAIRS, observed)},
	    {PAST("declared_profile", SW_PAIRS, job.profile)}, {PAST("start", SW_TIME, start)},
	    {PAST("real_starts", SW_INT, starts)}};
	struct sw_field *fields = NULL;
	size_t count = 0;

	for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
		for (const struct sw_field *f = c->fields; f->name != NULL; f++)
			if ((c->writers & SW_INPUT) && !sw_list_has("profile,held,held_s", f->name))
				*SW_APPEND(fields, count, &h->im->arena) = *f;
	for (size_t i = 0; i < SW_COUNT(real); i++)
		*SW_APPEND(fields, count, &h->im->arena) = real[i];
	for (size_t i = 0; i == 0 || fields[count - 1].name != NULL; i++) {
		*SW_APPEND(fields, count, &h->im->arena) = sw_recorded_fields[i];
		fields[count - 1].offset += offsetof(struct past_job, recorded);
	}
	return sw_table_write(fields, h->im->opt.output, h->past, h->count, sizeof *h->past, e);
}

static int
read_history(struct own_history *h, const char *dir, struct sw_error *e)
{
	struct sw_view *view = &h->view;

	if (dir == NULL)
		return sw_fail(e, "name the state folder, or set SW_DIR");
	if (sw_view_open(view, dir, e) == -1)
		return -1;
	if (view->record.folder == NULL)
		return sw_fail(e, "%s: no round has run yet", dir);
	h->im->opt.path = sw_arena_printf(&h->im->arena, "%s/archive.tsv", dir);
	if (sw_settings_read(&h->settings,
		sw_record_path(&view->record, &view->state, "settings.tsv"), e) == -1 ||
	    (sw_state_local(&view->state) && sw_timings_read(&h->timings, &view->state, e) == -1) ||
	    read_archive(h, e) == -1 || add_unfinished(h, e) == -1)
		return -1;

	double origin = set_times(h);

	sw_sort(h->past, h->count, sizeof *h->past, by_submission);
	file_rounds(h, origin);
	return 0;
}

int
sw_import_state(struct sw_import *im, struct sw_error *e)
{
	struct own_history h = {im, .view.state.lock = -1, .settings = sw_settings_default};
	const char *dir = im->opt.path != NULL ? im->opt.path : getenv("SW_DIR");
	int status = read_history(&h, dir, e) == -1 ? -1 : write_trace(&h, e);

	for (size_t i = 0; i < h.count; i++)
		free_past(&h.past[i]);
	free(h.past);
	sw_index_free(&h.names);
	sw_timings_free(&h.timings);
	sw_view_close(&h.view);
	return status;
}
