#include "report/diff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "plan/show.h"
#include "table/reader.h"
#include "table/writer.h"

static const struct sw_diff_row absent = {.start = NAN, .finish = NAN};

static void
add_row(struct sw_diff_side *side, const struct sw_diff_row *row)
{
	sw_index_add(&side->index, row->job, side->count);
	*SW_PUSH(side->row, side->count, side->room) = *row;
}

/* A job that moves has two actions, which become one row. */
static int
read_row(struct sw_diff_side *side, struct sw_reader *r, struct sw_error *e)
{
	struct sw_diff_row row = absent;
	int got = sw_reader_next(r, &row, &side->arena, e);

	row.job = sw_report_text(row.job);

	size_t i = got == 1 ? sw_index_find(&side->index, row.job) : SW_NONE;

	if (got == 1 && i == SW_NONE)
		add_row(side, &row);
	if (i == SW_NONE)
		return got;
	if (row.action == NULL || side->row[i].action == NULL)
		return sw_reader_fail(r, e, "job: '%.80s' is repeated", row.job);
	row.action = sw_arena_printf(&side->arena, "%s,%s", side->row[i].action, row.action);
	side->row[i] = row;
	return 1;
}

int
sw_diff_read(struct sw_diff_side *side, const char *path, struct sw_error *e)
{
	static const struct sw_field fields[] = {
	    {SW_FIELD("job", SW_NAME, struct sw_diff_row, job)},
	    {SW_FIELD("action", SW_NAME, struct sw_diff_row, action)},
	    {SW_FIELD("place", SW_NAME, struct sw_diff_row, place)},
	    {SW_FIELD("start", SW_TIME, struct sw_diff_row, start), 0, SW_MAX_SECONDS},
	    {SW_FIELD("finish", SW_TIME, struct sw_diff_row, finish), 0, SW_MAX_SECONDS},
	    {0},
	};
	struct sw_reader r;
	int got = sw_reader_open(&r, path, "job", e) == -1 ? -1 : 1;

	side->horizon = INFINITY;
	sw_reader_bind(&r, fields);
	if (sw_reader_column(&r, "action") != SW_NONE)
		side->kind = SW_DIFF_ACTIONS;
	else if (sw_reader_column(&r, "place") != SW_NONE)
		side->kind = SW_DIFF_PLACES;
	else if (got == 1 && sw_reader_column(&r, "finish") == SW_NONE)
		got = sw_reader_fail(
		    &r, e, "this is no run and no plan: it has no column finish, action or place");
	while (got == 1)
		got = read_row(side, &r, e);
	sw_reader_close(&r);
	return got;
}

void
sw_diff_of_results(
    struct sw_diff_side *side, const struct sw_job_results *results, double now, double horizon)
{
	side->now = now;
	side->horizon = horizon;
	for (const struct sw_job_result *r = results->row; r < results->row + results->count; r++)
		add_row(side,
		    &(struct sw_diff_row){
			sw_arena_text(&side->arena, r->job), NULL, NULL, r->start, r->finish});
}

/* How a job's start or finish moves. */
struct shift {
	double seconds; /* b less a; infinite if one of them never comes */
	bool at_least;  /* one of them lies beyond its horizon */
};

struct difference {
	const char *job;
	const struct sw_diff_row *a, *b;
	struct shift start, finish;
};

struct differences {
	const struct sw_diff_side *a, *b;
	struct difference *item;
	size_t count, same;
	struct sw_arena arena;
	struct sw_writer w;
};

static struct shift
shift_of(const struct differences *d, double a, double b)
{
	if (isnan(a) == isnan(b))
		return (struct shift){isnan(a) ? 0 : sw_number_round(b - a, 3)};
	return (struct shift){
	    isnan(a) ? fmin(b - d->a->horizon, 0) : fmax(d->b->horizon - a, 0), true};
}

static void
compare_job(struct differences *d, const char *job)
{
	size_t in_a = sw_index_find(&d->a->index, job), in_b = sw_index_find(&d->b->index, job);
	const struct sw_diff_row *a = in_a != SW_NONE ? &d->a->row[in_a] : &absent;
	const struct sw_diff_row *b = in_b != SW_NONE ? &d->b->row[in_b] : &absent;
	struct difference x = {job, a, b};
	bool both = a != &absent && b != &absent;

	if (both && d->a->kind == SW_DIFF_TIMES) {
		x.start = shift_of(d, a->start, b->start);
		x.finish = shift_of(d, a->finish, b->finish);
	}
	if (d->a->kind == SW_DIFF_TIMES ? !both || x.start.seconds != 0 || x.finish.seconds != 0
					: sw_name_order(a->action, b->action) != 0 ||
		    sw_name_order(a->place, b->place) != 0)
		d->item[d->count++] = x;
	else
		d->same++;
}

/* Those that gain most come first. */
static int
by_gain(const void *pa, const void *pb)
{
	const struct difference *a = pa, *b = pb;

	if (a->start.seconds != b->start.seconds)
		return a->start.seconds < b->start.seconds ? -1 : 1;
	if (a->finish.seconds != b->finish.seconds)
		return a->finish.seconds < b->finish.seconds ? -1 : 1;
	return sw_name_order(a->job, b->job);
}

static void
write_table(struct differences *d)
{
	struct sw_writer *w = &d->w;

	sw_writef(w,
	    d->a->kind == SW_DIFF_TIMES
		? "job\tstart_change_s\tfinish_change_s\tstart_a\tstart_b\tfinish_a\tfinish_b\tonly_in\n"
		: "job\taction_a\taction_b\tplace_a\tplace_b\n");
	for (const struct difference *x = d->item; x < d->item + d->count; x++) {
		const double time[] = {x->b->start - x->a->start, x->b->finish - x->a->finish,
		    x->a->start, x->b->start, x->a->finish, x->b->finish};
		const char *plan[] = {x->a->action, x->b->action, x->a->place, x->b->place};

		sw_put_text(w, x->job);
		for (size_t i = 0; d->a->kind != SW_DIFF_TIMES && i < SW_COUNT(plan); i++)
			sw_put_text(w, plan[i]);
		for (size_t i = 0; d->a->kind == SW_DIFF_TIMES && i < SW_COUNT(time); i++)
			sw_put_number(w, sw_number_round(time[i], 3));
		if (d->a->kind == SW_DIFF_TIMES)
			sw_put_text(w, x->a == &absent ? "b" : x->b == &absent ? "a" : NULL);
		sw_put_end(w);
	}
}

/* A time that only b has. */
static const char *
show_new(struct differences *d, double time)
{
	char text[SW_SHOW_DURATION];

	if (isnan(time))
		return isinf(d->b->horizon) ? "new: never" : "new: not known";
	if (time <= d->b->now)
		return "new: at once";
	return sw_arena_printf(
	    &d->arena, "new: after %s", sw_show_duration(text, time - d->b->now));
}

/* The shift to b's `time`. */
static const char *
show_shift(struct differences *d, struct shift s, double time)
{
	char text[SW_SHOW_DURATION];

	if (s.seconds == 0)
		return s.at_least ? "not known" : "the same";
	if (isinf(s.seconds))
		return s.seconds > 0 ? "now never" : show_new(d, time);
	return sw_arena_printf(&d->arena, "%s%s %s", s.at_least ? "at least " : "",
	    fabs(s.seconds) < 1 ? "under 1s" : sw_show_duration(text, fabs(s.seconds)),
	    s.seconds < 0 ? "sooner" : "later");
}

static const char *
show_step(struct differences *d, const struct sw_diff_row *row)
{
	const char *place = sw_show_place(row->place, &d->arena);

	if (row->action == NULL || place == NULL)
		return row->action != NULL ? row->action : place != NULL ? place : "nothing";
	return sw_arena_printf(&d->arena, "%s %s", row->action, place);
}

static void
show_totals(struct differences *d)
{
	size_t start[2] = {0}, finish[2] = {0};

	for (const struct difference *x = d->item; x < d->item + d->count; x++) {
		start[x->start.seconds > 0] += x->start.seconds != 0;
		finish[x->finish.seconds > 0] += x->finish.seconds != 0;
	}
	sw_writef(&d->w, "%zu of %zu jobs differ.\n", d->count, d->count + d->same);
	if (d->count > 0 && d->a->kind == SW_DIFF_TIMES)
		sw_writef(&d->w,
		    "Starts: %zu sooner, %zu later. Finishes: %zu sooner, %zu later.\n", start[0],
		    start[1], finish[0], finish[1]);
}

static void
show_rows(struct differences *d)
{
	bool times = d->a->kind == SW_DIFF_TIMES;
	int width = 3;

	for (const struct difference *x = d->item; x < d->item + d->count; x++)
		width = (int)fmax(width, sw_show_width(x->job));
	sw_writef(&d->w, "\n%-*s  %-22s  %s\n", width, "job", times ? "start" : "before",
	    times ? "finish" : "after");
	for (const struct difference *x = d->item; x < d->item + d->count; x++) {
		sw_writef(&d->w, "%s%*s  ", x->job, width - sw_show_width(x->job), "");
		if (!times)
			sw_writef(&d->w, "%-22s  %s\n", show_step(d, x->a), show_step(d, x->b));
		else if (x->b == &absent)
			sw_writef(&d->w, "gone\n");
		else if (x->a == &absent)
			sw_writef(&d->w, "%-22s  %s\n", show_new(d, x->b->start),
			    show_new(d, x->b->finish));
		else
			sw_writef(&d->w, "%-22s  %s\n", show_shift(d, x->start, x->b->start),
			    show_shift(d, x->finish, x->b->finish));
	}
}

int
sw_diff_write(
    const struct sw_diff_side *a, const struct sw_diff_side *b, bool show, struct sw_error *e)
{
	static const char *const kinds[] = {
	    "a run or snapshot", "a plan's actions", "a plan's places"};
	struct differences d = {a, b};

	if (a->kind != b->kind)
		return sw_fail(e, "%s cannot be compared with %s", kinds[a->kind], kinds[b->kind]);
	d.w = show ? sw_writer_to(NULL) : sw_writer_to_report(NULL);
	d.item = sw_alloc(a->count + b->count, sizeof *d.item);
	for (size_t i = 0; i < a->count; i++)
		compare_job(&d, a->row[i].job);
	for (size_t i = 0; i < b->count; i++)
		if (sw_index_find(&a->index, b->row[i].job) == SW_NONE)
			compare_job(&d, b->row[i].job);
	sw_sort(d.item, d.count, sizeof *d.item, by_gain);
	(show ? show_totals : write_table)(&d);
	if (show && d.count > 0)
		show_rows(&d);
	free(d.item);
	sw_arena_free(&d.arena);
	return sw_writer_close(&d.w, e);
}

void
sw_diff_free(struct sw_diff_side *side)
{
	free(side->row);
	sw_index_free(&side->index);
	sw_arena_free(&side->arena);
}
