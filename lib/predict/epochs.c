#include "predict/epochs.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "table/reader.h"
#include "table/writer.h"

int
sw_epochs_read(struct sw_jobs *jobs, const char *path, double now, struct sw_error *warning,
    struct sw_error *e)
{
	const struct sw_epoch blank = {.seconds = NAN, .time = NAN};
	struct sw_job *job = NULL;
	struct sw_reader r;
	bool warned = false;
	int got = sw_reader_open(&r, path, "job epoch batch seconds?", e);

	if (got == -1)
		goto out;
	sw_reader_bind(&r, sw_epoch_fields);
	for (struct sw_epoch row = blank; (got = sw_reader_next(&r, &row, NULL, e)) == 1;
	     row = blank) {
		if (job == NULL || strcmp(job->name, row.job) != 0)
			job = sw_jobs_find(jobs, row.job);
		if (job != NULL && !(row.time > now)) {
			sw_log_add(&job->log, &row);
		} else if (job == NULL && !warned) {
			sw_error_set(warning,
			    "%s:%zu: job: '%.80s' is not in %s; such rows are ignored",
			    r.lines.name, r.lines.number, row.job, jobs->file);
			warned = true;
		}
	}
out:
	sw_reader_close(&r);
	return got;
}

static void
write_log(struct sw_writer *w, const struct sw_job *job)
{
	const struct sw_log *log = &job->log;
	struct sw_epoch row = {.job = job->name};

	for (size_t i = 0; i < log->regimes.count; i++) {
		row.batch = log->regimes.pair[i].batch;
		row.seconds = NAN;
		for (size_t k = 0; k < log->timings; k++)
			if (log->timing[k].batch == row.batch)
				row.seconds = sw_number_round(
				    log->timing[k].seconds / log->timing[k].epochs, 9);
		for (int n = (int)log->regimes.pair[i].value; n > 0; n--) {
			row.time = ++row.epoch == log->done && !log->begun ? log->time : NAN;
			sw_put_record(w, sw_epoch_fields, &row);
			sw_put_end(w);
		}
	}
	if (log->begun) {
		row = (struct sw_epoch){job->name, log->done + 1, log->batch, NAN, log->time};
		sw_put_record(w, sw_epoch_fields, &row);
		sw_put_end(w);
	}
}

int
sw_epochs_write(const struct sw_jobs *jobs, const char *path, struct sw_error *e)
{
	struct sw_writer w;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	sw_put_names(&w, sw_epoch_fields);
	sw_put_end(&w);
	for (size_t i = 0; i < jobs->count; i++)
		write_log(&w, &jobs->job[i]);
	return sw_writer_close(&w, e);
}
