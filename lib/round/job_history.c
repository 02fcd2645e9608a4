#include "round/job_history.h"

#include <math.h>
#include <string.h>

#include "base/list.h"
#include "base/number.h"
#include "model/columns.h"
#include "model/leases.h"
#include "os/files.h"
#include "table/rows.h"
#include "table/writer.h"

enum { STUCK_STARTS = 4, SHORT_RUN_ROUNDS = 3 };

#define ROW(name, type, member) SW_FIELD(name, type, struct sw_history_entry, member)

static const struct sw_field fields[] = {
    {ROW("job", SW_NAME, job)},
    {ROW("start", SW_TIME, start), 0, SW_MAX_SECONDS},
    {ROW("expected_start", SW_TIME, expected_start), 0, SW_MAX_SECONDS},
    {ROW("forecast", SW_BOOL, forecast)},
    {ROW("reported", SW_BOOL, reported)},
    {ROW("archived", SW_BOOL, archived)},
    {ROW("announced", SW_BOOL, announced)},
    {ROW("epochs_done", SW_INT, epochs_done), 0, SW_MAX_INT},
    {ROW("progress_starts", SW_INT, progress_starts), 0, SW_MAX_INT},
    {ROW("progress_s", SW_SECONDS, progress_s), 0, SW_MAX_SECONDS},
    {ROW("stuck", SW_BOOL, stuck)},
    {ROW("seen", SW_TIME, seen), 0, SW_MAX_SECONDS},
    {ROW("after", SW_NAME, after)},
    {0},
};

static const struct sw_history_entry unknown = {.seen = NAN, .start = NAN, .expected_start = NAN};

int
sw_job_history_read(struct sw_job_history *history, const char *folder, struct sw_error *e)
{
	static const struct sw_table table = {.fields = fields,
	    .required = "job",
	    .key = "job",
	    .size = sizeof unknown,
	    .defaults = &unknown,
	    .strict = true};

	*history = (struct sw_job_history){0};

	const char *path =
	    folder != NULL ? sw_files_path(&history->arena, folder, "roster.tsv") : NULL;

	history->row = sw_rows_read(&table, path, &history->count, &history->arena, e);
	for (size_t i = 0; i < history->count; i++)
		sw_index_add(&history->index, history->row[i].job, i);
	return history->row != NULL ? 0 : -1;
}

int
sw_job_history_write(struct sw_job_history *history, const char *folder, struct sw_error *e)
{
	return sw_table_write(fields, sw_files_path(&history->arena, folder, "roster.tsv"),
	    history->row, history->count, sizeof *history->row, e);
}

struct sw_history_entry *
sw_job_history_find(const struct sw_job_history *history, const char *job)
{
	size_t i = sw_index_find(&history->index, job);

	return i == SW_NONE ? NULL : &history->row[i];
}

struct sw_history_entry *
sw_job_history_add(
    struct sw_job_history *history, const struct sw_job_history *old, const char *job)
{
	const struct sw_history_entry *before = sw_job_history_find(old, job);

	history->row =
	    sw_arena_extend(&history->arena, history->row, history->count, sizeof *history->row);

	struct sw_history_entry *row = &history->row[history->count];

	*row = before != NULL ? *before : unknown;
	row->job = sw_arena_text(&history->arena, job);
	sw_index_add(&history->index, row->job, history->count++);
	return row;
}

/*
 * A job may save its work in mid-epoch, or report no epochs at all. So starts without a new epoch
 * mean that it is stuck only if its runs were too short for any work, or if two epochs were due.
 */
void
sw_job_history_track(
    struct sw_history_entry *row, const struct sw_job *job, const struct sw_settings *settings)
{
	double served_s = sw_lease_served_s(job->lease, settings->now), epoch_s = NAN;

	/* The list shrinks as those jobs end, and a replay needs all of it. */
	for (struct sw_item i = {.rest = job->after}; sw_list_next(&i, ",");)
		if (!sw_list_has_item(row->after, i))
			row->after = job->after;
	if (job->log->done > row->epochs_done) {
		row->epochs_done = job->log->done;
		row->progress_starts = job->lease->starts;
		row->progress_s = fmin(served_s, SW_MAX_SECONDS);
	}
	for (size_t i = 0; i < job->log->timings; i++)
		epoch_s = fmax(epoch_s, sw_log_epoch_s(job->log, i));
	for (size_t i = 0; i < job->profile.count; i++)
		epoch_s = fmax(epoch_s, job->profile.pair[i].value);

	int starts = job->lease->starts - row->progress_starts;
	double restart_s = sw_job_restart_s(job, settings->restart_s);
	double work_s = served_s - row->progress_s - starts * restart_s;

	row->stuck = job->status != SW_FINISHED && starts >= STUCK_STARTS &&
	    (work_s <= starts * SHORT_RUN_ROUNDS * settings->round_s || work_s > 2 * epoch_s);
}

const char *
sw_job_history_unmodelled(const struct sw_jobs *jobs, const struct sw_job *job)
{
	const char *cell = sw_jobs_cell(jobs, job, "unmodelled");

	return cell != NULL && *cell != '\0' && job->lease->place.text == NULL ? cell : NULL;
}

double
sw_job_history_time(const struct sw_jobs *jobs, const struct sw_job *job, const char *column)
{
	const char *cell = sw_jobs_cell(jobs, job, column);
	double time;

	return cell != NULL && sw_number_parse(cell, &time) && time >= 0 && time <= SW_MAX_SECONDS
	    ? time
	    : NAN;
}

double
sw_job_history_run_s(const struct sw_job *job, double now)
{
	if (job->status == SW_FINISHED && !isnan(job->run_s))
		return job->run_s;
	return job->lease->state == SW_NO_LEASE
	    ? job->forecast.attained_s
	    : sw_lease_served_s(job->lease, fmin(job->finish, now));
}

double
sw_job_history_gpu_s(const struct sw_jobs *jobs, const struct sw_job *job, double now)
{
	const char *cell = sw_jobs_cell(jobs, job, "gpu_seconds");
	double gpu_s;

	return cell != NULL && sw_number_parse(cell, &gpu_s) && gpu_s >= 0 && gpu_s <= SW_MAX_GPU_S
	    ? gpu_s
	    : sw_number_round(job->gpus * sw_job_share(job) * sw_job_history_run_s(job, now), 3);
}

/* What an executor may say of a job, which the archive keeps as it is. */
static const char *const reported[] = {
    "ending", "exit_status", "peak_gpu_mem_gib", "peak_mem_gib", "gpu_util", "idle_gpu_seconds"};

/* The archive begins with the inputs of sw-jobs(5). With no job, this writes their names. */
static void
put_inputs(struct sw_writer *w, const struct sw_job *job)
{
	for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
		for (const struct sw_field *f = c->fields; (c->writers & SW_INPUT) && f->name;
		     f++) {
			if (strcmp(f->name, "held") == 0)
				continue;
			if (job != NULL)
				sw_put_field(w, f, job);
			else
				sw_put_text(w, f->name);
		}
}

static void
put_finished(struct sw_writer *w, const struct sw_jobs *jobs, const struct sw_job *job,
    const struct sw_history_entry *row)
{
	static const struct sw_field list = {.type = SW_PAIRS};
	struct sw_job final = *job;
	struct sw_pairs measured = {0};

	final.after = row->after;
	final.run_s = sw_job_history_run_s(job, job->finish);
	for (size_t i = 0; i < job->log->timings; i++)
		sw_pairs_add(&measured, job->log->timing[i].batch, sw_log_epoch_s(job->log, i));
	put_inputs(w, &final);
	sw_put_field(w, &list, &measured);
	sw_put_field(w, &list, &job->log->regimes);
	SW_PUT_NUMBERS(w, job->lease->starts, row->start, row->expected_start, row->seen,
	    sw_job_history_gpu_s(jobs, job, job->finish));
	for (size_t i = 0; i < SW_COUNT(reported); i++)
		sw_put_text(w, sw_jobs_cell(jobs, job, reported[i]));
	sw_put_end(w);
	sw_pairs_free(&measured);
}

int
sw_job_history_archive(struct sw_job_history *history, const struct sw_jobs *jobs, const char *path,
    struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(path);
	int count = 0;

	put_inputs(&w, NULL);
	SW_PUT_TEXTS(
	    &w, "epoch_s", "observed", "starts", "start", "expected_start", "seen", "gpu_seconds");
	sw_put_texts(&w, reported, SW_COUNT(reported));
	sw_put_end(&w);
	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		struct sw_history_entry *row = sw_job_history_find(history, job->name);

		if (job->status == SW_FINISHED) {
			put_finished(&w, jobs, job, row);
			row->archived = true;
			count++;
		}
	}
	return sw_writer_close(&w, e) == -1 ? -1 : count;
}

void
sw_job_history_free(struct sw_job_history *history)
{
	sw_index_free(&history->index);
	sw_arena_free(&history->arena);
	*history = (struct sw_job_history){0};
}
