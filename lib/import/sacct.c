/* Slurm's accounting, as sacct -P prints it. See sw-sacct(5). */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/workload.h"
#include "slurm-parse/sacct.h"
#include "table/reader.h"

#define REQUIRED "JobID/JobIDRaw Submit/Eligible Start End/Elapsed/ElapsedRaw AllocTRES/AllocGRES"

/* One run of a job, from a start to its end or requeue. */
struct imported_run {
	struct sw_workload_job job;
	double start, end;
	bool requeued; /* Slurm may have put the job back in the queue */
	bool running;  /* it had not ended when sacct was run */
	size_t line;
};

struct imported_runs {
	struct imported_run *run;
	size_t count, room;
	size_t without_gpus; /* skipped rows */
	size_t unread;       /* rows that could not be read */
	struct sw_error first_unread;
	const char *unread_reason;
};

static void
add_run(
    struct imported_runs *runs, struct sw_import *im, const struct sw_sacct_row *row, size_t line)
{
	const char *outcome = sw_workload_outcome(row->state);
	struct imported_run run = {.job = sw_workload_blank,
	    .start = row->job.start,
	    .end = fmax(row->job.end, row->job.start + row->run_s),
	    .requeued = sw_sacct_may_run_again(row),
	    .line = line};
	struct sw_tres requested;
	struct sw_error ignored;

	run.running = row->state != NULL ? outcome == NULL && !run.requeued : row->open;
	run.job.name = row->job.name;
	run.job.label = sw_slurm_label(row->job.label, &im->arena);
	run.job.user = row->job.user;
	run.job.account = row->job.account;
	run.job.partition = row->job.partition;
	run.job.qos = row->job.qos;
	run.job.tres = row->tres_text;
	run.job.gpus = sw_tres_gpus(&row->tres, &run.job.types);
	if (sw_tres_compose(row->requested, 0, 0, &requested, &ignored) == -1)
		sw_import_note(im, line, "its ReqTRES cannot be read, and is ignored");
	else
		sw_tres_gpus(&requested, &run.job.req_types);
	/* Forecasts learn only from jobs that are done, so an unfinished run is "cancelled". */
	run.job.outcome = outcome == NULL && (run.running || run.requeued) ? "cancelled" : outcome;
	/* A job competes from when it was eligible, which a hold or a dependency puts off. */
	run.job.submit = fmax(row->job.submit, row->job.eligible);
	if (run.job.submit > run.start)
		run.job.submit = run.start;
	run.job.limit_s = row->job.limit_s;
	run.job.run_s = row->run_s;
	run.job.real_starts = 1;
	if (row->id.component != -1)
		sw_import_note(im, line, "a part of a heterogeneous job counts as a job");
	sw_workload_keep_text(im, &run.job);
	*SW_PUSH(runs->run, runs->count, runs->room) = run;
}

static int
add_row(struct imported_runs *runs, struct sw_import *im, const struct sw_sacct_row *row,
    size_t line, struct sw_error *e)
{
	im->rows++;
	if (row->id.step != NULL)
		sw_import_skip(im, line, "a step, which its job's row covers");
	else if (isnan(row->job.start) || row->id.range)
		sw_import_skip(im, line, "the job has not started");
	else if (row->job.end < row->job.start)
		sw_import_skip(im, line, "it ends before it starts; did the clocks change?");
	else if (sw_sacct_is_runaway(row, row->run_s))
		sw_import_skip(
		    im, line, "accounting never closed it; see sacctmgr show runawayjobs");
	else if (sw_tres_gpus(&row->tres, NULL) == 0) {
		sw_import_skip(im, line, "the job held no GPUs");
		runs->without_gpus++;
	} else if (!(row->run_s > 0))
		sw_import_skip(im, line, "the run time is 0 or unknown");
	else if (runs->count == SW_MAX_ROWS)
		return sw_import_fail(im, line, e, "more than %d runs", SW_MAX_ROWS);
	else
		add_run(runs, im, row, line);
	return 0;
}

static void
skip_unread(struct imported_runs *runs, struct sw_import *im, size_t line, const struct sw_error *e)
{
	im->rows++;
	if (runs->unread++ == 0) {
		runs->first_unread = *e;
		runs->unread_reason =
		    sw_arena_printf(&im->arena, "it cannot be read (%s)", e->text);
	}
	sw_import_skip(im, line, runs->unread_reason);
}

static int
read_rows(
    struct imported_runs *runs, struct sw_import *im, struct sw_listing *l, struct sw_error *e)
{
	struct sw_sacct_row row;

	for (int got; (got = sw_sacct_next(l, &row, e)) != 0;)
		if (got == -1 && !l->unreadable)
			skip_unread(runs, im, l->line, e);
		else if (got == -1 || add_row(runs, im, &row, l->line, e) == -1)
			return -1;
	if (runs->count > 0 || runs->unread == 0)
		return 0;
	*e = runs->first_unread;
	return -1;
}

static int
job_order(const struct imported_run *a, const struct imported_run *b)
{
	int order = strcmp(a->job.name, b->job.name);

	return order != 0 ? order : sw_name_order(a->job.user, b->job.user);
}

/* By job and start. If two dumps have the same run, the row of the later dump comes first. */
static int
by_job(const void *pa, const void *pb)
{
	const struct imported_run *a = pa, *b = pb;
	int order = job_order(a, b);

	if (order != 0)
		return order;
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	if (a->end != b->end || a->running != b->running)
		return a->end != b->end ? (a->end > b->end ? -1 : 1) : a->running - b->running;
	return SW_ORDER(a->line, b->line);
}

/* Adds a later run to the job. It keeps its first width, and the GPU time of all its runs. */
static void
join(struct imported_run *merged, const struct imported_run *next)
{
	merged->job.run_s += next->job.run_s * next->job.gpus / merged->job.gpus;
	merged->job.outcome = next->job.outcome;
	merged->job.real_starts++;
	merged->start = next->start;
	merged->end = next->end;
	merged->requeued = next->requeued;
	merged->running = next->running;
}

/* Makes one job of the runs from *at on that belong together, and steps past them. */
static struct imported_run
merge_runs(const struct imported_runs *runs, struct sw_import *im, size_t *at)
{
	struct imported_run merged = runs->run[*at];

	for (++*at; *at < runs->count && job_order(&merged, &runs->run[*at]) == 0; ++*at) {
		const struct imported_run *next = &runs->run[*at];

		if (next->start == merged.start) {
			sw_import_skip(im, next->line, "another row has the same run");
		} else if (merged.requeued) {
			sw_import_note(im, next->line, "a run after a requeue is added to its job");
			join(&merged, next);
		} else {
			break;
		}
	}
	if (merged.running)
		sw_import_note(im, merged.line, "the job still runs, and is cut short at the dump");
	merged.job.real_jct_s = merged.end - merged.job.submit;
	return merged;
}

static int
write_trace(struct imported_runs *runs, struct sw_import *im, struct sw_error *e)
{
	if (runs->count == 0 && runs->without_gpus > 0)
		return sw_fail(e, "%s: no job held a GPU: is gres/gpu in AccountingStorageTRES?",
		    sw_import_file(im));
	sw_sort(runs->run, runs->count, sizeof *runs->run, by_job);
	for (size_t at = 0; at < runs->count;) {
		struct imported_run merged = merge_runs(runs, im, &at);

		if (sw_workload_add(im, &merged.job, merged.line, e) == -1)
			return -1;
	}
	return sw_workload_write(im, e);
}

int
sw_import_sacct(struct sw_import *im, struct sw_error *e)
{
	struct imported_runs runs = {0};
	struct sw_listing l;
	int status = sw_sacct_open(&l, im->opt.path, REQUIRED, e);

	im->has_requests = status == 0 && sw_sacct_has_requests(&l);
	if (status == 0)
		status = read_rows(&runs, im, &l, e);
	if (status == 0)
		status = write_trace(&runs, im, e);
	sw_listing_close(&l);
	free(runs.run);
	return status;
}
