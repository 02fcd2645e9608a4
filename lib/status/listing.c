/* The queue for a person: sw-status --show. Its layout is not an interface. */
#include "status/status.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "model/reservations.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/show.h"
#include "round/start_estimate.h"
#include "table/rows.h"
#include "table/writer.h"

#define ESTIMATE_S 2

enum { JOB, NAME, USER, STATE, GPUS, PROGRESS, START, RANGE, END, PLACE, PARAMETERS, COLUMNS };
enum { WIDEST = 64 }; /* a longer cell pushes the rest of its own row aside */

struct line {
	const char *cell[COLUMNS]; /* NULL is empty */
};

struct listing {
	struct sw_view *view;
	struct sw_arena *arena;
	struct line *line;
	size_t lines;
};

static const char *
show_duration(struct listing *l, double seconds)
{
	return sw_show_duration(sw_arena_alloc(l->arena, SW_SHOW_DURATION), seconds);
}

/* To the minute, after a mark such as "~". */
static const char *
show_time(struct listing *l, const char *mark, double time)
{
	char text[SW_WALLCLOCK_TEXT];

	return isnan(time)
	    ? NULL
	    : sw_arena_printf(l->arena, "%s%.16s", mark, sw_wallclock_show(text, time));
}

/* Only the job's owner and the admin can read them. */
static const char *
parameters_of(struct listing *l, const char *job)
{
	const char *path =
	    sw_arena_printf(l->arena, "%s/jobs/%s/parameters", l->view->state.dir, job);
	const char *text = strchr(job, '/') == NULL ? sw_files_line(path, l->arena) : NULL;
	struct sw_error printable;

	if (text == NULL || text[0] == '\0')
		return NULL;
	sw_error_set(&printable, "%s", text);
	return sw_arena_text(l->arena, printable.text);
}

static const char **
add_line(struct listing *l, struct line line)
{
	l->line = sw_rows_extend(l->line, l->lines, sizeof line, l->arena);
	l->line[l->lines] = line;
	return l->line[l->lines++].cell;
}

/* The time that it has run, after its epochs if it declares or reports them. */
static const char *
progress_of(struct listing *l, const struct sw_job *job, int epochs_done)
{
	const char *time = show_duration(l, sw_job_history_run_s(job, l->view->record.time)),
		   *epochs = sw_jobs_cell(&l->view->jobs, job, "epochs");

	if (epochs != NULL && epochs[0] != '\0')
		return sw_arena_printf(l->arena, "%d/%s epochs, %s", epochs_done, epochs, time);
	if (epochs_done > 0)
		return sw_arena_printf(l->arena, "%d/? epochs, %s", epochs_done, time);
	return job->attained_s > 0 ? time : NULL;
}

static void
add_job(struct listing *l, const struct sw_job *job, struct sw_start_estimate expected)
{
	struct sw_view *view = l->view;
	const struct sw_history_entry *past = sw_job_history_find(&view->history, job->name);
	enum sw_job_state state = sw_view_job_state(view, job);
	const char *name = sw_jobs_cell(&view->jobs, job, "name");
	const char **cell = add_line(l,
	    (struct line){{[JOB] = job->name,
		[USER] = job->user,
		[STATE] = sw_view_word(view, job),
		[GPUS] = sw_arena_printf(l->arena, "%d", sw_view_gpus(view, job)),
		[PROGRESS] = progress_of(l, job, past != NULL ? past->epochs_done : 0),
		[PLACE] = sw_show_place(sw_view_place(view, job).text, l->arena),
		[PARAMETERS] = parameters_of(l, job->name)}});

	/* Our own executor begins a job's name with what its owner calls it. */
	if (name != NULL && strncmp(job->name, name, strlen(name)) != 0)
		cell[NAME] = name;
	if (state == SW_IS_FINISHED) {
		cell[START] = show_time(l, "", past != NULL ? past->start : NAN);
		cell[END] = show_time(l, "", job->finish);
		return;
	}
	if (state == SW_IS_RUNNING || state == SW_IS_STOPPING)
		cell[START] = show_time(
		    l, "", isnan(job->lease->since) ? view->record.time : job->lease->since);
	else if (!isnan(expected.start))
		cell[START] = show_time(l, "~", fmax(expected.start, view->record.time));
	if (state != SW_IS_RUNNING && expected.latest > fmax(expected.earliest, view->now))
		cell[RANGE] = sw_arena_printf(l->arena, "%s to %s",
		    show_duration(l, fmax(0, expected.earliest - view->now)),
		    show_duration(l, expected.latest - view->now));
	cell[END] = show_time(l, "~", expected.finish);
}

/* Running jobs come first, and then the others as they are expected to start. */
struct entry {
	const struct sw_job *job;
	enum sw_job_state state;
	struct sw_start_estimate expected;
};

static bool
is_queued(const struct entry *x)
{
	return x->state == SW_IS_WAITING || x->state == SW_IS_HELD;
}

static int
by_state_and_start(const void *pa, const void *pb)
{
	const struct entry *a = pa, *b = pb;
	double x = fmin(a->expected.start, INFINITY), y = fmin(b->expected.start, INFINITY);

	if (is_queued(a) && is_queued(b) && x != y)
		return x < y ? -1 : 1;
	if (a->state != b->state)
		return (int)a->state - (int)b->state;
	return sw_job_order(a->job, b->job);
}

static void
add_queue(struct listing *l, bool all)
{
	struct sw_view *view = l->view;
	struct entry *entry = sw_alloc(view->jobs.count, sizeof *entry);
	struct sw_start_estimate *estimate = sw_alloc(view->jobs.count, sizeof *estimate);
	size_t count = view->jobs.count, wanted = 0;

	for (size_t i = 0; i < count; i++) {
		const struct sw_job *job = &view->jobs.job[i];
		double reported = sw_job_history_time(&view->jobs, job, "expected_start");

		entry[i] = (struct entry){
		    job, sw_view_job_state(view, job), {job->name, NAN, NAN, NAN, NAN}};
		if (entry[i].state != SW_IS_RUNNING && !isnan(reported))
			entry[i].expected = (struct sw_start_estimate){
			    job->name, reported, reported + job->remaining_s, NAN, NAN};
		else if (sw_start_is_foreseeable(job) &&
		    sw_job_history_unmodelled(&view->jobs, job) == NULL)
			estimate[wanted++].job = job->name;
	}
	if (wanted > 0 &&
	    sw_estimate_starts(estimate, wanted, &view->record, &view->state, ESTIMATE_S))
		sw_estimate_ranges(estimate, wanted, &view->record, &view->state, ESTIMATE_S);
	for (size_t i = 0; i < wanted; i++)
		entry[sw_jobs_find(&view->jobs, estimate[i].job) - view->jobs.job].expected =
		    estimate[i];
	sw_sort(entry, count, sizeof *entry, by_state_and_start);
	for (size_t i = 0; i < count; i++)
		if (all || entry[i].state != SW_IS_FINISHED)
			add_job(l, entry[i].job, entry[i].expected);
	free(estimate);
	free(entry);
}

struct ended_job {
	const char *job, *user, *gpus, *outcome;
	double start, finish, run_s;
};

#define ENDED(name, type) SW_FIELD(#name, type, struct ended_job, name), 0, SW_MAX_SECONDS

/* The jobs that the latest round archived are listed with its queue. */
static int
add_archive(struct listing *l, struct sw_error *e)
{
	static const struct sw_field fields[] = {{ENDED(job, SW_NAME)}, {ENDED(user, SW_NAME)},
	    {ENDED(gpus, SW_NAME)}, {ENDED(outcome, SW_NAME)}, {ENDED(start, SW_TIME)},
	    {ENDED(finish, SW_TIME)}, {ENDED(run_s, SW_SECONDS)}, {0}};
	struct sw_reader r;
	int got = sw_view_open_archive(l->view, &r, "job", e);

	sw_reader_bind(&r, fields);
	while (got == 1) {
		struct ended_job x = {.outcome = "finished", .start = NAN, .finish = NAN};

		if ((got = sw_reader_next(&r, &x, l->arena, e)) == 1 &&
		    sw_jobs_find(&l->view->jobs, x.job) == NULL)
			add_line(l,
			    (struct line){{[JOB] = x.job,
				[USER] = x.user,
				[STATE] = x.outcome,
				[GPUS] = x.gpus,
				[PROGRESS] = x.run_s > 0 ? show_duration(l, x.run_s) : NULL,
				[START] = show_time(l, "", x.start),
				[END] = show_time(l, "", x.finish),
				[PARAMETERS] = parameters_of(l, x.job)}});
	}
	sw_reader_close(&r);
	return got;
}

/* Aligns the cells. A column that is empty in every row is left out. */
static void
write_lines(struct sw_writer *w, const struct listing *l)
{
	int width[COLUMNS] = {0};

	for (int c = 0; c < COLUMNS; c++) {
		for (size_t i = 1; i < l->lines; i++)
			if (l->line[i].cell[c] != NULL)
				width[c] = (int)fmax(width[c], sw_show_width(l->line[i].cell[c]));
		if (width[c] > 0)
			width[c] =
			    (int)fmin(fmax(width[c], sw_show_width(l->line[0].cell[c])), WIDEST);
	}
	for (size_t i = 0; i < l->lines; i++) {
		int gap = 0;

		for (int c = 0; c < COLUMNS; c++) {
			const char *cell = l->line[i].cell[c];

			if (width[c] > 0 && cell != NULL) {
				sw_writef(w, "%*s%s", gap, "", cell);
				gap = (int)fmax(0, width[c] - sw_show_width(cell)) + 2;
			} else if (width[c] > 0) {
				gap += width[c] + 2;
			}
		}
		sw_put_end(w);
	}
}

static void
write_reservation(struct sw_writer *w, struct listing *l, const struct sw_reservation *r)
{
	sw_writef(w, "%s: %s is %s", r->name,
	    r->nodes > 0 ? r->place : sw_show_place(r->place, l->arena),
	    r->users != NULL || r->accounts != NULL ? "reserved for" : "out of service");
	if (r->users != NULL)
		sw_writef(w, " %s%s", r->users, r->accounts != NULL ? " and" : "");
	if (r->accounts != NULL)
		sw_writef(w, " the accounts %s", r->accounts);
	if (r->start > l->view->now)
		sw_writef(w, "%s", show_time(l, " from ", r->start));
	if (!isnan(r->end))
		sw_writef(w, "%s", show_time(l, " until ", r->end));
	sw_put_end(w);
}

int
sw_status_show(struct sw_view *view, bool all, struct sw_error *e)
{
	struct listing l = {view, &view->state.arena};
	struct sw_writer w;

	add_line(&l,
	    (struct line){{"job", "name", "user", "state", "gpus", "progress", "start", "likely in",
		"end", "place", "parameters"}});
	if ((all && add_archive(&l, e) == -1) || sw_writer_open(&w, NULL, e) == -1)
		return -1;
	add_queue(&l, all);
	if (l.lines > 1)
		write_lines(&w, &l);
	else
		sw_writef(&w, "No jobs.\n");
	for (size_t i = 0, shown = 0; i < view->cluster.reservations; i++)
		if (!(view->cluster.reservation[i].end <= view->now)) {
			sw_writef(&w, "%s", shown++ == 0 ? "\n" : "");
			write_reservation(&w, &l, &view->cluster.reservation[i]);
		}
	return sw_writer_close(&w, e);
}
