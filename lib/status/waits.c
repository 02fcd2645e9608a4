#include "status/waits.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "round/levels.h"

enum { BEFORE = -1 }; /* the level of a job that came before the first round acted */

#define COLUMN(name, type) SW_FIELD(#name, type, struct sw_job_life, name)

static const struct sw_field shown[] = {{COLUMN(job, SW_NAME)}, {COLUMN(user, SW_NAME)},
    {COLUMN(account, SW_NAME)}, {COLUMN(model, SW_NAME)}, {COLUMN(submit, SW_TIME)},
    {COLUMN(expected_start, SW_TIME)}, {COLUMN(start, SW_TIME)}, {COLUMN(finish, SW_TIME)},
    {COLUMN(starts, SW_INT)}, {0}};

struct wait_report {
	struct sw_lives jobs;
	enum sw_grouping by;
	struct sw_level_period *period;
	size_t periods;
};

static void
set_group_and_level(const struct wait_report *report, struct sw_job_life *x)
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
	const struct sw_job_life *a = pa, *b = pb;
	int order = sw_name_order(a->group, b->group);

	if (order != 0 || a->level != b->level)
		return order != 0 ? order : a->level - b->level;
	return a->submit != b->submit ? SW_ORDER(a->submit, b->submit)
				      : sw_name_order(a->job, b->job);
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
	sw_sort_doubles(value, count);
	put_seconds(w, count > 0 ? sum / (double)count : NAN);
	put_seconds(w, sw_report_quantile(value, count, 0.5));
	put_seconds(w, sw_report_quantile(value, count, 0.95));
}

static void
put_measures(struct sw_writer *w, const struct sw_job_life *x, size_t count)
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
	SW_PUT_NUMBERS(w, (double)count, unfinished);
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
	const struct sw_job_life *x = report->jobs.life;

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
		put_level(w, report, report->jobs.life[i].level);
		sw_put_record(w, shown, &report->jobs.life[i]);
		put_seconds(w, report->jobs.life[i].wait_s);
		put_seconds(w, report->jobs.life[i].late_s);
		sw_put_end(w);
	}
}

static int
write_report(struct wait_report *report, struct sw_error *e)
{
	struct sw_lives *jobs = &report->jobs;
	struct sw_writer w = sw_writer_to_report(NULL);

	for (size_t i = 0; i < jobs->count; i++)
		set_group_and_level(report, &jobs->life[i]);
	sw_sort(jobs->life, jobs->count, sizeof *jobs->life, by_group_and_level);
	sw_put_text(&w, "level");
	(report->by == SW_BY_JOB ? put_each : put_groups)(&w, report);
	return sw_writer_close(&w, e);
}

int
sw_waits_report(const char *dir, enum sw_grouping by, struct sw_error *e)
{
	struct wait_report report = {.by = by};
	struct sw_view view;
	bool failed = sw_view_open(&view, dir, e) == -1 ||
	    sw_lives_add_all(&report.jobs, &view, e) == -1 ||
	    sw_levels_read(&view.state, &report.period, &report.periods, e) == -1 ||
	    write_report(&report, e) == -1;

	free(report.period);
	sw_view_close(&view);
	return failed ? -1 : 0;
}
