#include "status/waits.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "round/job_history.h"
#include "round/levels.h"

enum { BEFORE = -1 }; /* the level of a job that came before the first round acted */

#define COLUMN(name, type) SW_FIELD(#name, type, struct sw_job_wait, name), 0, SW_MAX_SECONDS

static const struct sw_field shown[] = {
    {COLUMN(job, SW_NAME)},
    {COLUMN(user, SW_NAME)},
    {COLUMN(account, SW_NAME)},
    {COLUMN(model, SW_NAME)},
    {COLUMN(submit, SW_TIME)},
    {COLUMN(expected_start, SW_TIME)},
    {COLUMN(start, SW_TIME)},
    {COLUMN(finish, SW_TIME)},
    {SW_FIELD("starts", SW_INT, struct sw_job_wait, starts), 0, SW_MAX_INT},
    {0},
};

struct wait_report {
	struct sw_waits jobs;
	enum sw_grouping by;
	struct sw_level_period *period;
	size_t periods;
};

static void
add(struct sw_waits *waits, struct sw_job_wait x)
{
	double end = isnan(x.finish) ? waits->view.record.time : x.finish;

	x.wait_s = fmax(0, end - x.submit - x.held_s - x.run_s);
	if (isnan(x.gpu_s))
		x.gpu_s = x.gpus * x.run_s;
	x.late_s = x.start - x.expected_start;
	waits->entry = sw_grow(waits->entry, &waits->room, waits->count + 1, sizeof x);
	waits->entry[waits->count++] = x;
}

static int
add_archive(struct sw_waits *waits, struct sw_error *e)
{
	static const struct sw_field amounts[] = {{COLUMN(held_s, SW_SECONDS)},
	    {COLUMN(run_s, SW_SECONDS)},
	    {SW_FIELD("gpu_seconds", SW_REAL, struct sw_job_wait, gpu_s), 0, SW_MAX_GPU_S},
	    {SW_FIELD("gpus", SW_INT, struct sw_job_wait, gpus), 0, SW_MAX_INT}, {0}};
	struct sw_reader r;
	int got = sw_view_open_archive(&waits->view, &r, "job submit finish? run_s?", e);

	sw_reader_bind(&r, shown);
	sw_reader_bind(&r, amounts);
	while (got == 1) {
		struct sw_job_wait x = {
		    .expected_start = NAN, .start = NAN, .finish = NAN, .gpu_s = NAN};

		if ((got = sw_reader_next(&r, &x, &waits->view.state.arena, e)) == 1 &&
		    !isnan(x.finish))
			add(waits, x);
	}
	sw_reader_close(&r);
	return got;
}

/* Without these, starving a job would make the waits look shorter. */
static void
add_unfinished(struct sw_waits *waits)
{
	const struct sw_jobs *jobs = &waits->view.jobs;
	double now = waits->view.record.time;

	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];
		const struct sw_history_entry *row =
		    sw_job_history_find(&waits->view.history, job->name);

		/* Slurm's jobs without GPUs have rows only for the CPUs that they hold. */
		if (job->status != SW_FINISHED && row != NULL &&
		    (job->gpus > 0 || sw_state_local(&waits->view.state)))
			add(waits,
			    (struct sw_job_wait){job->name, job->user, job->account, job->model,
				.submit = job->submit, .expected_start = row->expected_start,
				.start = row->start, .finish = NAN, .held_s = job->held_s,
				.run_s = sw_job_history_run_s(job, now),
				.gpu_s = sw_job_history_gpu_s(jobs, job, now), .gpus = job->gpus,
				.starts = job->lease->starts});
	}
}

int
sw_waits_read(struct sw_waits *waits, const char *dir, struct sw_error *e)
{
	if (sw_view_open(&waits->view, dir, e) == -1 || add_archive(waits, e) == -1)
		return -1;
	add_unfinished(waits);
	return 0;
}

void
sw_waits_free(struct sw_waits *waits)
{
	free(waits->entry);
	sw_view_close(&waits->view);
}

static void
set_group_and_level(const struct wait_report *report, struct sw_job_wait *x)
{
	const char *key[] = {NULL, x->user, x->account, x->model, NULL};

	x->group = key[report->by];
	x->level = BEFORE;
	for (size_t i = 0; i < report->periods && report->period[i].time <= x->submit; i++)
		x->level = report->period[i].level;
}

static int
by_group_and_level(const void *pa, const void *pb)
{
	const struct sw_job_wait *a = pa, *b = pb;
	int order = sw_name_order(a->group, b->group);

	if (order != 0 || a->level != b->level)
		return order != 0 ? order : a->level - b->level;
	if (a->submit != b->submit)
		return a->submit < b->submit ? -1 : 1;
	return sw_name_order(a->job, b->job);
}

static void
put_level(struct sw_writer *w, const struct wait_report *report, int level)
{
	sw_put_text(w,
	    report->periods == 0  ? NULL
		: level == BEFORE ? "before"
				  : sw_level_words[level]);
}

static void
put_seconds(struct sw_writer *w, double s)
{
	sw_put_number(w, sw_number_round(s, 3));
}

void
sw_waits_put_spread(struct sw_writer *w, double *value, size_t count)
{
	double sum = 0;

	for (size_t i = 0; i < count; i++) {
		sum += value[i];
		value[i] = fabs(value[i]);
	}
	sw_report_sort(value, count);
	put_seconds(w, count > 0 ? sum / (double)count : NAN);
	put_seconds(w, sw_report_quantile(value, count, 0.5));
	put_seconds(w, sw_report_quantile(value, count, 0.95));
}

static void
put_measures(struct sw_writer *w, const struct sw_job_wait *x, size_t count)
{
	double *wait = sw_alloc(count, sizeof *wait), *late = sw_alloc(count, sizeof *late);
	double unfinished = 0, restarts = 0;
	size_t predicted = 0;

	for (size_t i = 0; i < count; i++) {
		wait[i] = x[i].wait_s;
		unfinished += isnan(x[i].finish) != 0;
		restarts += fmax(0, x[i].starts - 1);
		if (!isnan(x[i].late_s))
			late[predicted++] = x[i].late_s;
	}
	sw_put_number(w, (double)count);
	sw_put_number(w, unfinished);
	sw_waits_put_spread(w, wait, count);
	sw_put_number(w, (double)predicted);
	sw_waits_put_spread(w, late, predicted);
	sw_put_number(w, restarts);
	free(wait);
	free(late);
}

static void
put_groups(struct sw_writer *w, const struct wait_report *report)
{
	const struct sw_job_wait *x = report->jobs.entry;

	if (report->by != SW_BY_RUN)
		sw_put_text(w, sw_grouping_words[report->by]);
	sw_writef(w,
	    "\tjobs\tunfinished\tavg_wait_s\tmedian_wait_s\tp95_wait_s\tpredicted\tavg_late_s"
	    "\tmedian_error_s\tp95_error_s\trestarts");
	sw_put_end(w);
	for (size_t first = 0, end = 0; first < report->jobs.count; first = end) {
		while (end < report->jobs.count && x[end].level == x[first].level &&
		    sw_name_order(x[end].group, x[first].group) == 0)
			end++;
		put_level(w, report, x[first].level);
		if (report->by != SW_BY_RUN)
			sw_put_text(w, x[first].group);
		put_measures(w, &x[first], end - first);
		sw_put_end(w);
	}
}

static void
put_each(struct sw_writer *w, const struct wait_report *report)
{
	sw_put_names(w, shown);
	sw_writef(w, "\twait_s\tlate_s");
	sw_put_end(w);
	for (size_t i = 0; i < report->jobs.count; i++) {
		put_level(w, report, report->jobs.entry[i].level);
		sw_put_record(w, shown, &report->jobs.entry[i]);
		put_seconds(w, report->jobs.entry[i].wait_s);
		put_seconds(w, report->jobs.entry[i].late_s);
		sw_put_end(w);
	}
}

int
sw_waits_report(const char *dir, enum sw_grouping by, struct sw_error *e)
{
	struct wait_report report = {.by = by};
	struct sw_writer w;
	int status = -1;

	if (sw_waits_read(&report.jobs, dir, e) == -1 ||
	    sw_levels_read(&report.jobs.view.state, &report.period, &report.periods, e) == -1 ||
	    sw_writer_open(&w, NULL, e) == -1)
		goto out;
	for (size_t i = 0; i < report.jobs.count; i++)
		set_group_and_level(&report, &report.jobs.entry[i]);
	sw_sort(
	    report.jobs.entry, report.jobs.count, sizeof *report.jobs.entry, by_group_and_level);
	sw_put_text(&w, "level");
	if (by == SW_BY_JOB)
		put_each(&w, &report);
	else
		put_groups(&w, &report);
	status = sw_writer_close(&w, e);
out:
	free(report.period);
	sw_waits_free(&report.jobs);
	return status;
}
