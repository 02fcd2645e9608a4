/* Where a job's time went, period by period. Each record speaks for the time until the next. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"
#include "model/leases.h"
#include "os/files.h"
#include "plan/show.h"
#include "status/why.h"

struct life_period {
	double from;
	bool waits;
	const char *cause, *detail; /* the detail, or NULL, is that of the period's first round */
};

struct life_story {
	const struct sw_job_life *life;
	struct sw_view *view; /* of the latest round */
	struct life_period *period;
	size_t count;
	struct sw_record last; /* the latest record that has been read */
	bool ran;
};

/* Begins a period, unless the present one has this cause. It cuts off any that began later. */
static void
begin(struct life_story *s, double from, bool waits, const char *cause, const char *detail)
{
	struct sw_arena *arena = &s->view->state.arena;

	from = fmax(from, s->life->submit);
	if (sw_text_after(cause, "not yet: ") != NULL)
		cause = sw_text_after(cause, "not yet: ");
	while (s->count > 0 && s->period[s->count - 1].from >= from)
		s->count--;
	if (s->count > 0 && strcmp(s->period[s->count - 1].cause, cause) == 0)
		return;
	*SW_APPEND(s->period, s->count, arena) = (struct life_period){
	    from, waits, sw_arena_text(arena, cause), sw_arena_text(arena, detail)};
	s->ran |= !waits;
}

/* For a time of which the records say nothing, the job's first start still tells something. */
static void
begin_unrecorded(struct life_story *s, double from, double until)
{
	if (!(s->life->start <= from))
		begin(s, from, true, "the records of that time are gone", NULL);
	if (s->life->start < until)
		begin(s, fmax(from, s->life->start), false,
		    s->life->starts > 1 ? "on and off; the records of that time are gone" : "",
		    NULL);
}

/* A cause holds only while rounds go on. */
static void
note_silence(struct life_story *s, double until)
{
	if (s->last.folder != NULL && s->count > 0 && s->period[s->count - 1].waits &&
	    until > s->last.time && sw_record_stale(&s->last, until))
		begin(s, s->last.time + s->last.round_s, true, "no round ran, or all failed", NULL);
}

/* The executor's note says why it holds a job. */
static const char *
first_note(const struct sw_view *view, const struct sw_job *job)
{
	for (const struct sw_note *n = view->notes.note; n < view->notes.note + view->notes.count;
	     n++)
		if (n->job != NULL && strcmp(n->job, job->name) == 0)
			return n->text;
	return NULL;
}

static void
add_round(struct life_story *s, struct sw_view *view, const struct sw_job *job)
{
	enum sw_job_state state = sw_view_job_state(view, job);
	double time = view->record.time;
	/* Slurm starts jobs between rounds. */
	bool earlier = sw_lease_live(job->lease) && job->lease->since > s->last.time;

	if (state == SW_IS_RUNNING)
		begin(s, earlier ? fmin(job->lease->since, time) : time, false,
		    sw_view_text(view, "on %s",
			sw_show_place(sw_view_place(view, job).text, &view->state.arena)),
		    NULL);
	else if (state == SW_IS_STOPPING)
		begin(s, time, false, "until it had stopped", NULL);
	else
		begin(s, time, true, sw_why_cause(view, job),
		    state == SW_IS_HELD           ? first_note(view, job)
			: job->place.text == NULL ? sw_why_queue(view, job)
						  : NULL);
}

/* Returns whether later records may have the job. One that cannot be read counts as gone. */
static bool
read_record(struct life_story *s, const char *folder)
{
	struct sw_record record;
	struct sw_error ignored;
	struct sw_view view = {.state.lock = -1};

	if (sw_record_open(&record, folder, &ignored) == -1)
		return true;
	if (record.time >= s->life->submit) {
		bool gap = record.number != s->last.number + 1;
		double from =
		    s->last.folder != NULL ? s->last.time + s->last.round_s : s->life->submit;

		if (gap)
			begin_unrecorded(s, fmin(from, record.time), record.time);
		else
			note_silence(s, record.time);
		if (record.time >= s->life->finish)
			return false;
		if (sw_view_open_record(&view, folder, &ignored) == -1) {
			sw_view_close(&view);
			return true;
		}

		const struct sw_job *job = sw_jobs_find(&view.jobs, s->life->job);

		if (job != NULL && job->status != SW_FINISHED)
			add_round(s, &view, job);
		sw_view_close(&view);
	}
	s->last = record;
	return true;
}

static double
length_s(const struct life_story *s, size_t i, double end)
{
	return fmin(i + 1 < s->count ? s->period[i + 1].from : end, end) - s->period[i].from;
}

static void
write_periods(const struct life_story *s, double end, struct sw_writer *w)
{
	for (size_t i = 0; i < s->count; i++) {
		const struct life_period *p = &s->period[i];

		sw_writef(w, "%s %7s  %s%s%s%s%s%s\n", sw_view_moment(s->view, p->from),
		    sw_view_duration(s->view, length_s(s, i, end)), p->waits ? "waited" : "ran",
		    p->waits                  ? ": "
			: p->cause[0] != '\0' ? " "
					      : "",
		    p->cause, p->detail ? " (" : "", p->detail ? p->detail : "",
		    p->detail ? ")" : "");
	}
}

static void
write_totals(const struct life_story *s, double end, struct sw_writer *w)
{
	double *cause_s = sw_view_alloc(s->view, s->count, sizeof *cause_s), wait_s = 0;
	struct sw_index first = {0};

	for (size_t i = 0; i < s->count; i++)
		if (s->period[i].waits) {
			cause_s[sw_index_add(&first, s->period[i].cause, i)] += length_s(s, i, end);
			wait_s += length_s(s, i, end);
		}
	sw_writef(w, "\nIt waited %s of %s%s\n", sw_view_duration(s->view, wait_s),
	    sw_view_duration(s->view, end - s->life->submit), wait_s > 0 ? ":" : ".");
	for (size_t i = 0; i < s->count; i++)
		if (cause_s[i] > wait_s / 200) /* so that none is 0% */
			sw_writef(w, "%7s %3.0f%%  %s\n", sw_view_duration(s->view, cause_s[i]),
			    100 * cause_s[i] / wait_s, s->period[i].cause);
	sw_index_free(&first);
}

int
sw_why_history(
    struct sw_view *view, const struct sw_job_life *life, struct sw_writer *w, struct sw_error *e)
{
	struct life_story s = {life, view};
	const char *history = sw_state_path(&view->state, "history");
	double end = fmax(
	    life->submit, isnan(life->finish) ? fmax(view->now, view->record.time) : life->finish);
	struct sw_dir_entries records;

	if (sw_files_list(&records, history, &view->state.arena, e) == -1)
		return -1;
	begin(&s, life->submit, true, "no round had seen it yet", NULL);
	for (size_t i = 0; i < records.count; i++)
		if (!read_record(&s, sw_files_path(&view->state.arena, history, records.name[i])))
			break;
	if (isnan(life->finish))
		note_silence(&s, end);
	/* It may have started and ended between two rounds. */
	if (!s.ran && life->start < end)
		begin(&s, life->start, false, "", NULL);
	while (s.count > 1 && s.period[s.count - 1].from >= end)
		s.count--;
	sw_put_end(w);
	write_periods(&s, end, w);
	write_totals(&s, end, w);
	return 0;
}
