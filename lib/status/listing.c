/* The queue for a person: sw-status --show. Its layout is not an interface. */
#include <math.h>
#include <string.h>

#include "base/text.h"
#include "model/reservations.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/show.h"
#include "status/lives.h"
#include "table/writer.h"

#define ESTIMATE_S 2

enum {
	JOB,
	NAME,
	USER,
	STATE,
	GPUS,
	PROGRESS,
	START,
	RANGE,
	END,
	EXIT,
	GPU_MEM,
	MEM,
	UTIL,
	PLACE,
	PARAMETERS,
	COLUMNS
};
enum { WIDEST = 64 }; /* a longer cell pushes the rest of its own row aside */

struct line {
	const char *cell[COLUMNS]; /* NULL is empty */
};

struct listing {
	struct sw_view *view;
	struct line *line;
	size_t lines;
};

/* To the minute, after a mark such as "~". */
static const char *
show_time(struct listing *l, const char *mark, double time)
{
	char text[SW_WALLCLOCK_TEXT];

	return isnan(time) ? NULL
			   : sw_view_text(l->view, "%s%.16s", mark, sw_wallclock_show(text, time));
}

/* Only the job's owner and the admin can read them. */
static const char *
parameters_of(struct listing *l, const char *job)
{
	const char *path = sw_view_text(l->view, "%s/jobs/%s/parameters", l->view->state.dir, job);
	const char *text =
	    strchr(job, '/') == NULL ? sw_files_line(path, &l->view->state.arena) : NULL;
	struct sw_error printable;

	if (text == NULL || text[0] == '\0')
		return NULL;
	sw_error_set(&printable, "%s", text);
	return sw_arena_text(&l->view->state.arena, printable.text);
}

static const char **
add_line(struct listing *l, struct line line)
{
	*SW_APPEND(l->line, l->lines, &l->view->state.arena) = line;
	return l->line[l->lines - 1].cell;
}

/* The time that it has run, after its epochs if it declares or reports them. */
static const char *
progress_of(struct listing *l, const struct sw_job *job, int epochs_done)
{
	const char *time =
		       sw_view_duration(l->view, sw_job_history_run_s(job, l->view->record.time)),
		   *epochs = sw_jobs_cell(&l->view->jobs, job, "epochs");

	if (epochs != NULL && epochs[0] != '\0')
		return sw_view_text(l->view, "%d/%s epochs, %s", epochs_done, epochs, time);
	if (epochs_done > 0)
		return sw_view_text(l->view, "%d/? epochs, %s", epochs_done, time);
	return job->forecast.attained_s > 0 ? time : NULL;
}

/* What it has used, and in place of its one GPU the part that it asked for. */
static void
add_usage(struct listing *l, const char **cell, const struct sw_job_life *x)
{
	struct sw_arena *arena = &l->view->state.arena;

	if (x->gpu_mem_gib > 0)
		cell[GPUS] = sw_show_size(x->gpu_mem_gib, arena);
	if (!isnan(x->peak_gpu_mem_gib))
		cell[GPU_MEM] = sw_show_size(x->peak_gpu_mem_gib, arena);
	if (!isnan(x->peak_mem_gib))
		cell[MEM] = sw_show_size(x->peak_mem_gib, arena);
	if (!isnan(x->gpu_util))
		cell[UTIL] = sw_view_text(l->view, "%.0f%%", x->gpu_util);
}

static void
add_job(struct listing *l, const struct sw_job *job, struct sw_start_estimate expected)
{
	struct sw_view *view = l->view;
	const struct sw_history_entry *past = sw_job_history_find(&view->history, job->name);
	enum sw_job_state state = sw_view_job_state(view, job);
	const char *name = sw_jobs_cell(&view->jobs, job, "name");
	struct sw_job_life life = sw_life_of(view, job);
	const char **cell = add_line(l,
	    (struct line){{[JOB] = job->name,
		[USER] = job->user,
		[STATE] = sw_view_word(view, job),
		[GPUS] = sw_view_text(l->view, "%d", sw_view_gpus(view, job)),
		[PROGRESS] = progress_of(l, job, past != NULL ? past->epochs_done : 0),
		[PLACE] = sw_show_place(sw_view_place(view, job).text, &l->view->state.arena),
		[PARAMETERS] = parameters_of(l, job->name)}});

	add_usage(l, cell, &life);
	/* Our own executor begins a job's name with what its owner calls it. */
	if (name != NULL && sw_text_after(job->name, name) == NULL)
		cell[NAME] = name;
	if (state == SW_IS_FINISHED) {
		cell[START] = show_time(l, "", life.start);
		cell[END] = show_time(l, "", job->finish);
		cell[EXIT] = sw_text_same(life.exit_status, "") ? NULL : life.exit_status;
		return;
	}
	if (state == SW_IS_RUNNING || state == SW_IS_STOPPING)
		cell[START] = show_time(
		    l, "", isnan(job->lease->since) ? view->record.time : job->lease->since);
	else if (!isnan(expected.start))
		cell[START] = show_time(l, "~", fmax(expected.start, view->record.time));
	if (state != SW_IS_RUNNING && expected.latest > fmax(expected.earliest, view->now)) {
		const char *from =
		    sw_view_duration(l->view, fmax(0, expected.earliest - view->now));
		const char *to = sw_view_duration(l->view, expected.latest - view->now);

		cell[RANGE] =
		    strcmp(from, to) == 0 ? to : sw_view_text(l->view, "%s to %s", from, to);
	}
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
	struct entry *entry = sw_view_alloc(view, view->jobs.count, sizeof *entry);
	struct sw_start_estimate *estimate = sw_view_estimates(view, NULL, ESTIMATE_S);
	size_t count = view->jobs.count;

	for (size_t i = 0; i < count; i++)
		entry[i] = (struct entry){
		    &view->jobs.job[i], sw_view_job_state(view, &view->jobs.job[i]), estimate[i]};
	sw_sort(entry, count, sizeof *entry, by_state_and_start);
	for (size_t i = 0; i < count; i++)
		if (all || entry[i].state != SW_IS_FINISHED)
			add_job(l, entry[i].job, entry[i].expected);
}

static void
add_ended(struct listing *l, const struct sw_job_life *x)
{
	const char **cell = add_line(l,
	    (struct line){{[JOB] = x->job,
		[USER] = x->user,
		[STATE] = x->outcome,
		[GPUS] = sw_view_text(l->view, "%d", x->gpus),
		[PROGRESS] = x->run_s > 0 ? sw_view_duration(l->view, x->run_s) : NULL,
		[START] = show_time(l, "", x->start),
		[END] = show_time(l, "", x->finish),
		[EXIT] = x->exit_status,
		[PARAMETERS] = parameters_of(l, x->job)}});

	add_usage(l, cell, x);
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
	    r->nodes > 0 ? r->place : sw_show_place(r->place, &l->view->state.arena),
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
	struct listing l = {view};
	struct sw_lives ended = {0};

	if (all && sw_lives_add_archived(&ended, view, NULL, e) == -1)
		return -1;

	struct sw_writer w = sw_writer_to(NULL);

	add_line(&l,
	    (struct line){
		{"job", "name", "user", "state", "gpus", "progress", "start", "likely in", "end",
		    "exit_status", "peak gpu mem", "peak ram", "gpu busy", "place", "parameters"}});
	/* The jobs that the latest round archived are listed with its queue. */
	for (size_t i = 0; i < ended.count; i++)
		if (sw_jobs_find(&view->jobs, ended.life[i].job) == NULL)
			add_ended(&l, &ended.life[i]);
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
