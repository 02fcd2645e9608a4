#include "import/sacct.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/workload.h"
#include "slurm-parse/sacct.h"
#include "table/reader.h"

#define REQUIRED "JobID/JobIDRaw Submit/Eligible Start End/Elapsed/ElapsedRaw AllocTRES/AllocGRES"

/* One stay of a job on its GPUs. */
struct imported_run {
	struct sw_workload_job job;
	double start, end;
	bool goes_on;  /* Slurm may have put the job back in the queue */
	bool underway; /* it had not ended when sacct was run */
	size_t line;
};

struct imported_runs {
	struct imported_run *run;
	size_t count, room;
	size_t gpuless; /* rows that ran without any */
	struct sw_index texts;
	const char **text;
	size_t text_room;
};

static bool
may_go_on(const char *state)
{
	static const char *const states[] = {
	    "BOOT_FAIL", "NODE_FAIL", "PREEMPTED", "REQUEUE", "RESIZING", "SPECIAL_EXIT"};

	for (size_t i = 0; i < SW_COUNT(states) && state != NULL; i++)
		if (strncmp(state, states[i], strlen(states[i])) == 0)
			return true;
	return false;
}

/* Most rows repeat a few names and requests, so each is kept once. */
static const char *
keep(struct imported_runs *runs, struct sw_import *im, const char *text)
{
	if (text == NULL)
		return NULL;

	size_t i = sw_index_find(&runs->texts, text), count = runs->texts.count;

	runs->text = sw_grow(runs->text, &runs->text_room, count + 1, sizeof *runs->text);
	if (i == SW_NONE) {
		runs->text[count] = sw_arena_text(&im->arena, text);
		i = sw_index_add(&runs->texts, runs->text[count], count);
	}
	return runs->text[i];
}

/* A job competes from when it was eligible, which a hold, a dependency or --begin puts off. */
static double
arrival(const struct sw_sacct_row *row)
{
	double time = fmax(row->submit, row->eligible);

	return time > row->start ? row->start : time;
}

static void
add_run(
    struct imported_runs *runs, struct sw_import *im, const struct sw_sacct_row *row, size_t line)
{
	const char *outcome = sw_workload_outcome(row->state);
	struct imported_run run = {.job = sw_workload_blank,
	    .start = row->start,
	    .end = fmax(row->end, row->start + row->run_s),
	    .goes_on = may_go_on(row->state),
	    .line = line};
	const char *type;

	run.underway = row->state != NULL ? outcome == NULL && !run.goes_on : row->open;
	run.job.name = sw_arena_text(&im->arena, row->job);
	run.job.user = keep(runs, im, row->user);
	run.job.account = keep(runs, im, row->account);
	run.job.partition = keep(runs, im, row->partition);
	run.job.qos = keep(runs, im, row->qos);
	run.job.tres = keep(runs, im, row->tres_text);
	run.job.gpus = sw_tres_gpus(&row->tres, &type);
	run.job.types = keep(runs, im, type);
	/* Only a job that is done teaches the forecast, and one that is cut short must not. */
	run.job.outcome = outcome == NULL && (run.underway || run.goes_on) ? "cancelled" : outcome;
	run.job.submit = arrival(row);
	run.job.limit_s = row->limit_s;
	run.job.run_s = row->run_s;
	run.job.real_starts = 1;
	if (row->id.component != -1)
		sw_import_note(im, line, "a part of a heterogeneous job counts as a job");
	runs->run = sw_grow(runs->run, &runs->room, runs->count + 1, sizeof run);
	runs->run[runs->count++] = run;
}

static int
add_row(struct imported_runs *runs, struct sw_import *im, const struct sw_sacct_row *row,
    size_t line, struct sw_error *e)
{
	im->rows++;
	if (row->id.step != NULL)
		sw_import_skip(im, line, "a step, which its job's row covers");
	else if (isnan(row->start) || row->id.range)
		sw_import_skip(im, line, "the job has not started");
	else if (row->end < row->start)
		sw_import_skip(im, line, "it ends before it starts; did the clocks change?");
	else if (sw_tres_gpus(&row->tres, NULL) == 0) {
		sw_import_skip(im, line, "the job held no GPUs");
		runs->gpuless++;
	} else if (!(row->run_s > 0))
		sw_import_skip(im, line, "the run time is 0 or unknown");
	else if (runs->count == SW_MAX_ROWS)
		return sw_fail(
		    e, "%s:%zu: more than %d runs", sw_import_file(im), line, SW_MAX_ROWS);
	else
		add_run(runs, im, row, line);
	return 0;
}

static int
job_order(const struct imported_run *a, const struct imported_run *b)
{
	int order = strcmp(a->job.name, b->job.name);

	return order != 0 ? order : sw_name_order(a->job.user, b->job.user);
}

/* Each job's runs in turn. Of one run in two dumps, the row that knows more comes first. */
static int
by_job(const void *pa, const void *pb)
{
	const struct imported_run *a = pa, *b = pb;
	int order = job_order(a, b);

	if (order != 0)
		return order;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->end != b->end || a->underway != b->underway)
		return a->end != b->end ? (a->end > b->end ? -1 : 1) : a->underway - b->underway;
	return (a->line > b->line) - (a->line < b->line);
}

/* Adds a later run to the job. It keeps its first width, and the GPU time of all its runs. */
static void
join(struct imported_run *whole, const struct imported_run *next)
{
	whole->job.run_s += next->job.run_s * next->job.gpus / whole->job.gpus;
	whole->job.outcome = next->job.outcome;
	whole->job.real_starts++;
	whole->start = next->start;
	whole->end = next->end;
	whole->goes_on = next->goes_on;
	whole->underway = next->underway;
}

/* Makes one job of the runs from *at on that belong together, and steps past them. */
static struct imported_run
gather(const struct imported_runs *runs, struct sw_import *im, size_t *at)
{
	struct imported_run whole = runs->run[*at];

	for (++*at; *at < runs->count && job_order(&whole, &runs->run[*at]) == 0; ++*at) {
		const struct imported_run *next = &runs->run[*at];

		if (next->start == whole.start) {
			sw_import_skip(im, next->line, "another row has the same run");
		} else if (whole.goes_on) {
			sw_import_note(im, next->line, "a run after a requeue is added to its job");
			join(&whole, next);
		} else {
			break;
		}
	}
	if (whole.underway)
		sw_import_note(im, whole.line, "the job still runs, and is cut short at the dump");
	whole.job.real_jct_s = whole.end - whole.job.submit;
	return whole;
}

static int
write_trace(struct imported_runs *runs, struct sw_import *im, struct sw_error *e)
{
	struct sw_workload workload = {0};
	int status = 0;

	if (runs->count == 0 && runs->gpuless > 0)
		return sw_fail(e, "%s: no job held a GPU: is gres/gpu in AccountingStorageTRES?",
		    sw_import_file(im));
	sw_sort(runs->run, runs->count, sizeof *runs->run, by_job);
	for (size_t at = 0; at < runs->count && status == 0;) {
		struct imported_run whole = gather(runs, im, &at);

		status = sw_workload_add(&workload, im, &whole.job, whole.line, e);
	}
	if (status == 0)
		status = sw_workload_write(&workload, im, e);
	sw_workload_free(&workload);
	return status;
}

int
sw_import_sacct(struct sw_import *im, struct sw_error *e)
{
	struct imported_runs runs = {0};
	struct sw_sacct s;
	struct sw_sacct_row row;
	int status = sw_sacct_open(&s, im->opt.path, REQUIRED, e);

	while (status == 0 && (status = sw_sacct_next(&s, &row, e)) == 1)
		status = add_row(&runs, im, &row, s.listing.line, e);
	if (status == 0)
		status = write_trace(&runs, im, e);
	sw_listing_close(&s.listing);
	sw_index_free(&runs.texts);
	free(runs.text);
	free(runs.run);
	return status;
}
