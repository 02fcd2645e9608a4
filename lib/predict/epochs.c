/* The epoch log, sw-epochs(5), to and from the jobs' summaries. */
#include <math.h>
#include <string.h>

#include "base/number.h"
#include "model/leases.h"
#include "predict/predict.h"
#include "table/reader.h"
#include "table/writer.h"

struct epoch_row {
	struct sw_epoch row;
	double speed;
};

static const struct sw_field speed_fields[] = {
    {SW_FIELD("speed", SW_REAL, struct epoch_row, speed), SW_MIN_SPEED, SW_MAX_SPEED},
    {0},
};

/*
 * The speed at which a row's epoch ran: that of the present run or that of the earlier ones. The
 * row's time tells which. Without a time, compare the seconds logged so far with the earlier runs'.
 */
static double
speed_of(const struct sw_job *job, const struct sw_epoch *row)
{
	const struct sw_lease *lease = &job->lease;
	double before = lease->served_speed;

	if (!(before > 0))
		return sw_lease_speed(lease);
	if (isnan(row->time) ? job->log.seconds / before + row->seconds <= lease->served_s
			     : !(row->time > lease->since))
		return before;
	return sw_lease_speed(lease);
}

int
sw_epochs_read(struct sw_jobs *jobs, const char *path, double now, struct sw_error *warning,
    struct sw_error *e)
{
	const struct epoch_row blank = {{.seconds = NAN, .time = NAN}, NAN};
	struct sw_job *job = NULL;
	struct sw_reader r;
	bool warned = false;
	int got = sw_reader_open(&r, path, "job epoch batch seconds?", e);

	if (got == -1)
		goto out;
	sw_reader_bind(&r, sw_epoch_fields);
	sw_reader_bind(&r, speed_fields);
	sw_reader_name_unknown(&r, NULL);
	for (struct epoch_row p = blank; (got = sw_reader_next(&r, &p, NULL, e)) == 1; p = blank) {
		struct sw_epoch row = p.row;

		if (job == NULL || strcmp(job->name, row.job) != 0)
			job = sw_jobs_find(jobs, row.job);
		if (job != NULL && !(row.time > now)) {
			row.seconds *= isnan(p.speed) ? speed_of(job, &row) : p.speed;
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

/* A log in memory is at a speed of 1, whatever its job ran on. */
static void
write_row(struct sw_writer *w, const struct sw_epoch *row, bool with_speed)
{
	sw_put_record(w, sw_epoch_fields, row);
	if (with_speed)
		sw_put_number(w, 1);
	sw_put_end(w);
}

static void
write_log(struct sw_writer *w, const struct sw_job *job, bool with_speed)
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
			write_row(w, &row, with_speed);
		}
	}
	if (log->begun) {
		row = (struct sw_epoch){job->name, log->done + 1, log->batch, NAN, log->time};
		write_row(w, &row, with_speed);
	}
}

int
sw_epochs_write(const struct sw_jobs *jobs, const char *path, struct sw_error *e)
{
	bool with_speed = sw_leases_have_speeds(jobs);
	struct sw_writer w;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	sw_put_names(&w, sw_epoch_fields);
	if (with_speed)
		sw_put_names(&w, speed_fields);
	sw_put_end(&w);
	for (size_t i = 0; i < jobs->count; i++)
		write_log(&w, &jobs->job[i], with_speed);
	return sw_writer_close(&w, e);
}
