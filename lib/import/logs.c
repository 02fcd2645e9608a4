#include "import/logs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "import/fold.h"
#include "import/mapping.h"

struct row {
	const char *job;
	int batch;
	double epoch, step, time[SW_FOLD_TIMINGS];
};

/* The fields begin with the timings, in the order of their enum. */
enum { EPOCH = SW_FOLD_TIMINGS };

#define TIMING(name, type, timing)                                                                 \
	[timing] = {SW_FIELD(name, type, struct row, time[timing]), 0, SW_MAX_SECONDS}

const struct sw_field sw_import_log_fields[] = {
    TIMING("seconds", SW_SECONDS, SW_FOLD_SECONDS),
    TIMING("step_s", SW_SECONDS, SW_FOLD_STEP_S),
    TIMING("elapsed", SW_SECONDS, SW_FOLD_ELAPSED),
    TIMING("clock", SW_TIME, SW_FOLD_CLOCK),
    [EPOCH] = {SW_FIELD("epoch", SW_REAL, struct row, epoch), -1, SW_MAX_INT - 1},
    {SW_FIELD("step", SW_REAL, struct row, step), -1, 1e18},
    {SW_FIELD("batch", SW_INT, struct row, batch), 1, SW_MAX_INT},
    {SW_FIELD("job", SW_NAME, struct row, job)},
    {0},
};

struct log {
	enum sw_fold_timing timing;
	struct sw_fold_row *row;
	size_t count, room;
	struct sw_index jobs;
};

/* The user's choice, or else the first that the file has, or else one that is never given. */
static enum sw_fold_timing
choose_timing(const struct sw_mapping *m)
{
	for (int pass = 0; pass < 2; pass++)
		for (int t = 0; t < SW_FOLD_TIMINGS; t++)
			if (m->mapped[t] && (m->given[t] || pass == 1))
				return t;
	return SW_FOLD_SECONDS;
}

/* The file's name without its folder and endings, unless that leaves no name. */
static const char *
default_job(struct sw_import *im)
{
	static const struct sw_field name = {.type = SW_NAME};
	const char *file = sw_import_file(im), *slash = strrchr(file, '/'), *job = "";
	struct sw_error unused;

	if (im->opt.job != NULL)
		return im->opt.job;
	if (slash != NULL)
		file = slash + 1;
	file = sw_arena_printf(&im->arena, "%.*s", (int)strcspn(file, "."), file);
	sw_field_parse(&name, file, (void *)&job, NULL, &unused);
	return job[0] != '\0' ? job : "job";
}

static void
keep_row(struct log *log, struct sw_import *im, const struct row *row, size_t line)
{
	size_t first = sw_index_find(&log->jobs, row->job);
	const char *job =
	    first < log->count ? log->row[first].job : sw_arena_text(&im->arena, row->job);

	sw_index_add(&log->jobs, job, log->count);
	log->row = sw_grow(log->row, &log->room, log->count + 1, sizeof *log->row);
	log->row[log->count++] = (struct sw_fold_row){.job = job,
	    .line = line,
	    .epoch = row->epoch,
	    .step = row->step,
	    .time = row->time[log->timing],
	    .batch = row->batch};
}

static int
read_rows(struct log *log, struct sw_import *im, struct sw_mapping *m, struct sw_error *e)
{
	const struct row blank = {default_job(im), 0, NAN, NAN, {NAN, NAN, NAN, NAN}};
	int got;

	if (sw_mapping_require(m, EPOCH, e) == -1)
		return -1;
	log->timing = choose_timing(m);
	for (struct row row = blank; (got = sw_mapping_next(m, im, &row, e)) == 1; row = blank) {
		if (log->count == SW_MAX_ROWS)
			return sw_reader_fail(&m->reader, e, "more than %d rows", SW_MAX_ROWS);
		if (isnan(row.epoch))
			sw_import_skip(im, m->reader.lines.number, "the row names no epoch");
		else
			keep_row(log, im, &row, m->reader.lines.number);
	}
	return got;
}

static int
by_job_and_line(const void *pa, const void *pb)
{
	const struct sw_fold_row *a = pa, *b = pb;

	return a->job != b->job ? sw_name_order(a->job, b->job) : a->line < b->line ? -1 : 1;
}

static int
fold_jobs(struct log *log, struct sw_import *im, int first_epoch, struct sw_fold *fold,
    struct sw_error *e)
{
	sw_sort(log->row, log->count, sizeof *log->row, by_job_and_line);
	for (size_t i = 0, end = 0; i < log->count; i = end) {
		while (end < log->count && log->row[end].job == log->row[i].job)
			end++;
		if (sw_fold_job(fold, im, &log->row[i], end - i, log->timing, first_epoch, e) == -1)
			return -1;
	}
	if (fold->count == 0 && im->rows > 0)
		return sw_fail(e, "%s: no row completes an epoch", sw_import_file(im));
	return 0;
}

static int
import(struct sw_import *im, const char *layout, int first_epoch, struct sw_error *e)
{
	const char *const layouts[] = {layout, NULL};
	struct log log = {0};
	struct sw_fold fold = {0};
	struct sw_mapping m;
	int status = sw_mapping_open(&m, im, sw_import_log_fields, layouts, e);

	if (im->opt.first_epoch != -1)
		first_epoch = im->opt.first_epoch;
	if (status == 0)
		status = read_rows(&log, im, &m, e);
	if (status == 0)
		status = fold_jobs(&log, im, first_epoch, &fold, e);
	if (status == 0)
		status = sw_fold_write(&fold, e);
	sw_mapping_close(&m);
	sw_index_free(&log.jobs);
	free(log.row);
	sw_fold_free(&fold);
	return status;
}

/* A column named batch is left alone: it is more often a batch's number than its size. */
#define ANY_LOG "epoch=epoch,batch=batch_size,seconds=epoch_time,seconds=seconds"

int
sw_import_log(struct sw_import *im, struct sw_error *e)
{
	return import(im, ANY_LOG ",job=job", -1, e);
}

int
sw_import_lightning(struct sw_import *im, struct sw_error *e)
{
	return import(im, ANY_LOG ",step=step", 0, e);
}

int
sw_import_keras(struct sw_import *im, struct sw_error *e)
{
	return import(im, ANY_LOG, 0, e);
}

/* Early releases count from 0, and later ones from 1. */
int
sw_import_ultralytics(struct sw_import *im, struct sw_error *e)
{
	return import(im, ANY_LOG ",elapsed=time", -1, e);
}

int
sw_import_tensorboard(struct sw_import *im, struct sw_error *e)
{
	return import(im, "epoch=step,clock=wall_time", 0, e);
}
