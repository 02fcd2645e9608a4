#include "round/job_history.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "model/columns.h"
#include "os/files.h"
#include "table/reader.h"
#include "table/writer.h"

#define ROW(name, type, member) SW_FIELD(name, type, struct sw_history_entry, member)

static const struct sw_field fields[] = {
    {ROW("job", SW_NAME, job)},
    {ROW("start", SW_TIME, start), 0, SW_MAX_SECONDS},
    {ROW("expected_start", SW_TIME, expected_start), 0, SW_MAX_SECONDS},
    {ROW("forecast", SW_BOOL, forecast)},
    {ROW("archived", SW_BOOL, archived)},
    {ROW("announced", SW_BOOL, announced)},
    {0},
};

static const struct sw_history_entry unknown = {.start = NAN, .expected_start = NAN};

int
sw_job_history_read(struct sw_job_history *roster, const char *folder, struct sw_error *e)
{
	static const struct sw_table table = {.fields = fields,
	    .required = "job",
	    .key = "job",
	    .size = sizeof unknown,
	    .defaults = &unknown};
	void *records;

	*roster = (struct sw_job_history){0};
	if (folder == NULL)
		return 0;

	int status = sw_table_read(&table, sw_files_path(&roster->arena, folder, "roster.tsv"),
	    &records, &roster->count, &roster->arena, e);

	roster->row = records;
	roster->room = roster->count;
	for (size_t i = 0; status == 0 && i < roster->count; i++)
		sw_index_add(&roster->index, roster->row[i].job, i);
	return status;
}

int
sw_job_history_write(struct sw_job_history *roster, const char *folder, struct sw_error *e)
{
	return sw_table_write(fields, sw_files_path(&roster->arena, folder, "roster.tsv"),
	    roster->row, roster->count, sizeof *roster->row, e);
}

struct sw_history_entry *
sw_job_history_find(const struct sw_job_history *roster, const char *job)
{
	size_t i = sw_index_find(&roster->index, job);

	return i == SW_NONE ? NULL : &roster->row[i];
}

struct sw_history_entry *
sw_job_history_add(struct sw_job_history *roster, const struct sw_job_history *old, const char *job)
{
	const struct sw_history_entry *before = sw_job_history_find(old, job);

	roster->row = sw_grow(roster->row, &roster->room, roster->count + 1, sizeof *roster->row);

	struct sw_history_entry *row = &roster->row[roster->count];

	*row = before != NULL ? *before : unknown;
	row->job = sw_arena_text(&roster->arena, job);
	sw_index_add(&roster->index, row->job, roster->count++);
	return row;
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

/* The archive is appended to for years, so its columns do not follow those of a jobs table. */
static const char *const kept_columns[] = {"job", "submit", "gpus", "user", "account", "model",
    "preemptible", "limit_s", "restart_s", "held_s", "finish", "outcome", "run_s", "mode",
    "epochs"};

static void
put_finished(struct sw_writer *w, const struct sw_job *job, const struct sw_history_entry *row)
{
	static const struct sw_field list = {.type = SW_PAIRS};
	struct sw_job final = *job;
	struct sw_pairs measured = {0};

	final.run_s = job->attained_s;
	for (size_t i = 0; i < job->log.timings; i++)
		sw_pairs_add(&measured, job->log.timing[i].batch, sw_log_epoch_s(&job->log, i));
	for (size_t c = 0; c < SW_COUNT(kept_columns); c++)
		sw_put_field(w, sw_column_find(SW_INPUT, kept_columns[c]), &final);
	sw_put_field(w, &list, &measured);
	sw_put_field(w, &list, &job->log.regimes);
	sw_put_number(w, job->lease.starts);
	sw_put_number(w, row->start);
	sw_put_number(w, row->expected_start);
	sw_pairs_free(&measured);
}

int
sw_job_history_archive(struct sw_job_history *roster, const struct sw_jobs *jobs, const char *path,
    const char *archive, struct sw_error *e)
{
	const char *header = sw_files_line(archive, &roster->arena);
	bool endings = header == NULL || header[0] == '\0' || strstr(header, "\tending") != NULL;
	struct sw_writer w;
	int count = 0;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	for (size_t c = 0; c < SW_COUNT(kept_columns); c++)
		sw_put_text(&w, kept_columns[c]);
	sw_writef(&w, "\tepoch_s\tobserved\tstarts\tstart\texpected_start");
	if (endings)
		sw_put_text(&w, "ending");
	sw_put_end(&w);
	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		struct sw_history_entry *row = sw_job_history_find(roster, job->name);

		if (job->status == SW_FINISHED) {
			put_finished(&w, job, row);
			if (endings)
				sw_put_text(&w, sw_jobs_cell(jobs, job, "ending"));
			sw_put_end(&w);
			row->archived = true;
			count++;
		}
	}
	return sw_writer_close(&w, e) == -1 ? -1 : count;
}

void
sw_job_history_free(struct sw_job_history *roster)
{
	free(roster->row);
	sw_index_free(&roster->index);
	sw_arena_free(&roster->arena);
	*roster = (struct sw_job_history){0};
}
