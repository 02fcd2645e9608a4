/* The epoch log, sw-epochs(5), to and from the jobs' summaries. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "model/leases.h"
#include "model/scaling.h"
#include "predict/predict.h"
#include "table/reader.h"
#include "table/writer.h"

struct epoch_row {
	struct sw_epoch row;
	double speed;
	int gpus;
	const char *type;
};

static const struct sw_field speed_fields[] = {
    {SW_FIELD("speed", SW_REAL, struct epoch_row, speed), SW_MIN_SPEED, SW_MAX_SPEED},
    {0},
};

static const struct sw_field place_fields[] = {
    {SW_FIELD("gpus", SW_INT, struct epoch_row, gpus), 1, SW_MAX_INT, .recent = true},
    {SW_FIELD("type", SW_NAME, struct epoch_row, type), .recent = true},
    {0},
};

/* Keeps the time of an epoch whose width is stated, or that ran wholly in the job's present run. */
static void
measure(struct sw_jobs *jobs, struct sw_job *job, const struct epoch_row *p)
{
	const struct sw_lease *lease = job->lease;
	struct sw_measurement m = {
	    p->row.batch, p->gpus, p->type != NULL ? p->type : "", 1, p->row.seconds};

	if (m.gpus == 0 && isnan(p->speed) && sw_lease_live(lease) &&
	    (lease->starts == 1 || p->row.time - m.seconds >= lease->since))
		m.gpus = lease->place.count;
	if (m.gpus == 0 || !(m.seconds > 0))
		return;
	if (p->type != NULL)
		m.type = sw_arena_text(&jobs->arena, p->type);
	sw_log_measure(sw_job_edit_log(job), m);
}

/*
 * The speed at which a row's epoch ran: that of the present run or that of the earlier ones. The
 * row's time tells which. Without a time, compare the seconds logged so far with the earlier runs'.
 */
static double
speed_of(const struct sw_job *job, const struct sw_epoch *row)
{
	const struct sw_lease *lease = job->lease;
	double before = lease->served_speed;

	if (!(before > 0))
		return sw_lease_speed(lease);
	if (isnan(row->time) ? job->log->seconds / before + row->seconds <= lease->served_s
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
	int got;

	sw_reader_open(&r, path, "job epoch batch seconds?", e);
	sw_reader_bind(&r, sw_epoch_fields);
	sw_reader_bind(&r, speed_fields);
	sw_reader_bind(&r, place_fields);
	sw_reader_name_unknown(&r, NULL);
	for (struct epoch_row p = blank; (got = sw_reader_next(&r, &p, NULL, e)) == 1; p = blank) {
		struct sw_epoch row = p.row;

		if (job == NULL || strcmp(job->name, row.job) != 0)
			job = sw_jobs_find(jobs, row.job);
		if (job != NULL && !(row.time > now)) {
			if (sw_scaling_given(job))
				measure(jobs, job, &p);
			row.seconds *= isnan(p.speed) ? speed_of(job, &row) : p.speed;
			sw_log_add(sw_job_edit_log(job), &row);
		} else if (job == NULL && !warned) {
			sw_error_set(warning,
			    "%s:%zu: job: '%.80s' is not in %s; such rows are ignored",
			    r.lines.name, r.lines.number, row.job, jobs->file);
			warned = true;
		}
	}
	sw_reader_close(&r);
	return got;
}

struct epoch_writer {
	struct sw_writer w;
	bool with_speed, with_place;
};

/* A log in memory is at a speed of 1. A row that stands for a measurement takes its time. */
static void
write_row(struct epoch_writer *out, struct sw_epoch row, const struct sw_measurement *m)
{
	struct epoch_row p = {row, 1};

	if (m != NULL) {
		p = (struct epoch_row){
		    row, row.seconds / sw_measurement_epoch_s(m), m->gpus, m->type};
		p.speed = fmin(fmax(p.speed, SW_MIN_SPEED), SW_MAX_SPEED);
		p.row.seconds = sw_measurement_epoch_s(m);
	}
	sw_put_record(&out->w, sw_epoch_fields, &p.row);
	if (out->with_speed)
		sw_put_record(&out->w, speed_fields, &p);
	if (out->with_place)
		sw_put_record(&out->w, place_fields, &p);
	sw_put_end(&out->w);
}

/* Takes one epoch from the measurements at this batch size; used[] counts those taken. */
static const struct sw_measurement *
take_measurement(const struct sw_log *log, int batch, double *used)
{
	for (size_t i = 0; i < log->measurements; i++)
		if (log->measurement[i].batch == batch && used[i] < log->measurement[i].epochs) {
			used[i]++;
			return &log->measurement[i];
		}
	return NULL;
}

static void
write_log(struct epoch_writer *out, const struct sw_job *job)
{
	const struct sw_log *log = job->log;
	struct sw_epoch row = {.job = job->name};
	double *used = sw_alloc(log->measurements, sizeof *used);

	for (size_t i = 0; i < log->regimes.count; i++) {
		row.batch = log->regimes.pair[i].batch;
		row.seconds = NAN;
		for (size_t k = 0; k < log->timings; k++)
			if (log->timing[k].batch == row.batch)
				row.seconds = sw_number_round(
				    log->timing[k].seconds / log->timing[k].epochs, 9);
		for (int n = (int)log->regimes.pair[i].value; n > 0; n--) {
			row.time = ++row.epoch == log->done && !log->begun ? log->time : NAN;
			write_row(out, row, take_measurement(log, row.batch, used));
		}
	}
	if (log->begun)
		write_row(out,
		    (struct sw_epoch){job->name, log->done + 1, log->batch, NAN, log->time}, NULL);
	free(used);
}

int
sw_epochs_write(const struct sw_jobs *jobs, const char *path, struct sw_error *e)
{
	struct epoch_writer out = {sw_writer_to(path)};

	for (size_t i = 0; i < jobs->count; i++)
		out.with_place |= sw_scaling_given(&jobs->job[i]);
	out.with_speed = out.with_place || sw_leases_have_speeds(jobs);
	sw_put_names(&out.w, sw_epoch_fields);
	if (out.with_speed)
		sw_put_names(&out.w, speed_fields);
	if (out.with_place)
		sw_put_names(&out.w, place_fields);
	sw_put_end(&out.w);
	for (size_t i = 0; i < jobs->count; i++)
		write_log(&out, &jobs->job[i]);
	return sw_writer_close(&out.w, e);
}
