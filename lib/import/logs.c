/* Turns a training log, which may have several rows for an epoch, into a row per epoch. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "base/number.h"
#include "import/mapping.h"
#include "table/writer.h"

/* The kinds of time that a log can have. They are also its first fields, and the epoch is next. */
enum log_time {
	EPOCH_S, /* the length of the row's epoch */
	STEP_S,  /* the row's own part of that */
	ELAPSED, /* the time since training last began */
	CLOCK,   /* the moment at which the row was written */
	TIME_KINDS,
	EPOCH = TIME_KINDS,
};

/* What is not given is NAN, or 0 for the batch size. */
struct log_row {
	const char *job;
	int batch;
	double epoch, step, time[TIME_KINDS];
	size_t line;
};

struct log_epoch {
	const char *job;
	int number, batch;
	double seconds; /* NAN if unknown */
	int timed;      /* its rows that have a time */
	const struct log_row *first, *last;
};

struct training_log {
	struct sw_import *im;
	enum log_time timing; /* the one that is used */
	int first_epoch;      /* 0, 1, or -1 for 0 if a row has that and otherwise 1 */
	struct log_row *row;
	struct log_epoch *epoch;
	size_t rows, row_room, epochs, epoch_room;

	/* The job whose rows are being merged into epochs. */
	size_t begin;    /* the index of its first epoch */
	bool fractional; /* its rows give progress, so that 1.0 ends the first epoch */
	int shift;       /* otherwise, what to add so that its epochs count from 1 */
	double time;     /* the last time that a row gave, or NAN */
	int time_epoch;  /* that row's epoch */
};

#define TIMING(name, type, timing)                                                                 \
	[timing] = {SW_FIELD(name, type, struct log_row, time[timing]), 0, SW_MAX_SECONDS}

const struct sw_field sw_import_log_fields[] = {
    TIMING("seconds", SW_SECONDS, EPOCH_S),
    TIMING("step_s", SW_SECONDS, STEP_S),
    TIMING("elapsed", SW_SECONDS, ELAPSED),
    TIMING("clock", SW_TIME, CLOCK),
    [EPOCH] = {SW_FIELD("epoch", SW_REAL, struct log_row, epoch), -1, SW_MAX_INT - 1},
    {SW_FIELD("step", SW_REAL, struct log_row, step), -1, 1e18},
    {SW_FIELD("batch", SW_INT, struct log_row, batch), 1, SW_MAX_INT},
    {SW_FIELD("job", SW_NAME, struct log_row, job)},
    {0},
};

static void
find_numbering(struct training_log *log, const struct log_row *row, size_t rows)
{
	bool zero = false;

	log->fractional = false;
	for (size_t i = 0; i < rows; i++) {
		log->fractional |= row[i].epoch != floor(row[i].epoch);
		zero |= row[i].epoch == 0;
	}
	log->shift = !log->fractional && (log->first_epoch == -1 ? zero : log->first_epoch == 0);
}

/* The time that a row adds to its epoch. It is NAN if that is unknown. */
static double
time_added(struct training_log *log, const struct log_row *row, int number)
{
	double since = row->time[log->timing] - log->time;

	if (log->timing == CLOCK)
		return since >= 0 && number >= log->time_epoch ? since : NAN;
	if (log->timing != ELAPSED)
		return row->time[log->timing];
	if (since < 0)
		sw_import_note(
		    log->im, row->line, "the elapsed time starts again, as after a restart");
	return since >= 0 ? since : row->time[log->timing];
}

/* The epoch that a row belongs to: the last one, or a new one. */
static struct log_epoch *
epoch_of(struct training_log *log, const struct log_row *row, int number)
{
	if (log->epochs > log->begin && log->epoch[log->epochs - 1].number == number) {
		struct log_epoch *last = &log->epoch[log->epochs - 1];

		if (log->timing != EPOCH_S || !last->timed || isnan(row->time[log->timing]) ||
		    row->time[log->timing] == last->seconds)
			return last;
		sw_import_note(log->im, row->line,
		    "an epoch with a second time is taken to have run again; "
		    "if the times add up, use --map step_s=COLUMN");
	}
	*SW_PUSH(log->epoch, log->epochs, log->epoch_room) =
	    (struct log_epoch){.job = row->job, .number = number, .seconds = NAN, .first = row};
	return &log->epoch[log->epochs - 1];
}

static void
add_row(struct training_log *log, const struct log_row *row)
{
	int number = (int)ceil(row->epoch) + log->shift;

	if (number < 1) {
		sw_import_skip(log->im, row->line, "the row comes before the first epoch");
	} else {
		struct log_epoch *epoch = epoch_of(log, row, number);

		epoch->last = row;
		if (row->batch > 0)
			epoch->batch = row->batch;
		if (!isnan(row->time[log->timing])) {
			bool adds = epoch->timed && log->timing != EPOCH_S;

			epoch->seconds = (adds ? epoch->seconds : 0) + time_added(log, row, number);
			epoch->timed++;
		}
	}
	if (!isnan(row->time[log->timing])) {
		log->time = row->time[log->timing];
		log->time_epoch = number;
	}
}

/* The steps in an epoch, which a log may count from the epoch's start or from the job's. */
static double
steps_in(const struct training_log *log, const struct log_epoch *epoch)
{
	const struct log_row *first = epoch->first;

	if (epoch > &log->epoch[log->begin] && first->step > epoch[-1].first->step)
		return epoch->last->step - epoch[-1].last->step;
	/* Its first row stands for as many steps as its second, if there were so many before. */
	return epoch->last->step - first->step +
	    (first < epoch->last ? fmin(first->step, first[1].step - first->step) : 0);
}

/*
 * A log may end within an epoch, or with a test that is labelled as one more epoch. The last epoch
 * then has a fractional number, or is shorter than all before it: in samples, or if the log has no
 * steps, in the rows whose times add up to its own.
 */
static bool
last_epoch_is_partial(const struct training_log *log)
{
	const struct log_epoch *first = &log->epoch[log->begin],
			       *last = &log->epoch[log->epochs - 1];

	if (log->fractional)
		return last->last->epoch < last->number;
	for (const struct log_epoch *p = first; p < last; p++) {
		bool resized = last->batch != 0 && last->batch != p->batch;
		double steps = steps_in(log, last), earlier = steps_in(log, p);

		if (isnan(steps + earlier) ? resized || log->timing == EPOCH_S ||
			    last->timed == 0 || last->timed >= p->timed
			: resized ? (steps + 1) * last->batch >= earlier * p->batch
				  : steps >= earlier)
			return false;
	}
	return last > first;
}

static void
drop_last_epoch(struct training_log *log)
{
	const struct log_epoch *last = &log->epoch[--log->epochs];

	for (const struct log_row *row = last->first; row <= last->last; row++)
		if (ceil(row->epoch) + log->shift == last->number)
			sw_import_skip(
			    log->im, row->line, "the last epoch is unfinished, or a test");
}

/* If elapsed or clock time is logged only every few epochs, divide it among those epochs. */
static void
spread_times(struct log_epoch *epoch, size_t count)
{
	int stride =
	    count > 1 && epoch[1].number > epoch[0].number ? epoch[1].number - epoch[0].number : 1;
	int before = epoch[0].number > stride ? epoch[0].number - stride : 0;

	for (size_t i = 0; i < count; i++) {
		if (i > 0 && epoch[i].number < epoch[i - 1].number)
			before = epoch[i].number - 1;
		if (!epoch[i].timed)
			continue;
		if (epoch[i].number > before)
			epoch[i].seconds /= epoch[i].number - before;
		before = epoch[i].number;
	}
}

static int
fill_times(struct sw_import *im, struct log_epoch *epoch, size_t count, struct sw_error *e)
{
	size_t next = 0, known = count;

	for (size_t i = 0; i < count; i++) {
		for (; next < count && (next < i || isnan(epoch[next].seconds)); next++)
			continue;
		known = next < count ? next : known;
		if (!isnan(epoch[i].seconds))
			continue;
		if (!isnan(im->opt.epoch_s)) {
			epoch[i].seconds = im->opt.epoch_s;
		} else if (known < count) {
			epoch[i].seconds = epoch[known].seconds;
			sw_import_note(im, epoch[i].first->line,
			    "an epoch of unknown length takes that of its neighbour");
		} else {
			return sw_fail(e,
			    "%s: the log has no times for '%.80s': give --epoch-time SECONDS, or "
			    "name their column with --map seconds=COLUMN",
			    sw_import_file(im), epoch[i].job);
		}
	}
	return 0;
}

/* A missing batch size is the previous epoch's. The first is --batch, or the first given. */
static void
fill_batches(struct sw_import *im, struct log_epoch *epoch, size_t count)
{
	int batch = im->opt.batch;

	for (size_t i = 0; i < count && batch < 1; i++)
		batch = epoch[i].batch;
	if (batch < 1) {
		sw_import_note(
		    im, 0, "the log has no batch size, so it is 1; --batch gives another");
		batch = 1;
	}
	for (size_t i = 0; i < count; i++)
		batch = epoch[i].batch = epoch[i].batch > 0 ? epoch[i].batch : batch;
}

/* Adds the epochs of one job, from all of its rows. */
static int
add_job(struct training_log *log, const struct log_row *row, size_t rows, struct sw_error *e)
{
	log->begin = log->epochs;
	log->time = NAN;
	find_numbering(log, row, rows);
	for (size_t i = 0; i < rows; i++)
		add_row(log, &row[i]);
	if (log->epochs > log->begin && last_epoch_is_partial(log))
		drop_last_epoch(log);
	if (log->epochs == log->begin)
		return 0;

	struct log_epoch *epoch = &log->epoch[log->begin];
	size_t count = log->epochs - log->begin;

	if (log->timing == ELAPSED || log->timing == CLOCK)
		spread_times(epoch, count);
	for (size_t i = 0; i < count; i++) {
		epoch[i].seconds = sw_number_round(epoch[i].seconds, 6);
		if (epoch[i].seconds > SW_MAX_SECONDS)
			return sw_import_fail(log->im, epoch[i].first->line, e,
			    "the epoch is longer than %g seconds", SW_MAX_SECONDS);
	}
	if (fill_times(log->im, epoch, count, e) == -1)
		return -1;
	fill_batches(log->im, epoch, count);
	return 0;
}

/* The kind of time that --map names, or else the first kind that the file has. */
static enum log_time
choose_timing(const struct sw_mapping *m)
{
	for (int pass = 0; pass < 2; pass++)
		for (int t = 0; t < TIME_KINDS; t++)
			if (m->mapped[t] && (m->given[t] || pass == 1))
				return t;
	return EPOCH_S;
}

/* --job, or else the file's name without its folder and extensions, or else "job". */
static const char *
default_job(struct sw_import *im)
{
	static const struct sw_field name = {.type = SW_NAME};
	const char *file = sw_import_file(im), *slash = strrchr(file, '/'), *job = "";
	struct sw_error unused;

	if (im->opt.job != NULL)
		return im->opt.job;
	file = slash != NULL ? slash + 1 : file;
	file = sw_arena_span(&im->arena, file, strcspn(file, "."));
	sw_field_parse(&name, file, (void *)&job, NULL, &unused);
	return job[0] != '\0' ? job : "job";
}

static int
read_rows(struct training_log *log, struct sw_mapping *m, struct sw_error *e)
{
	const struct log_row blank = {default_job(log->im), 0, NAN, NAN, {NAN, NAN, NAN, NAN}};
	const char *job = "";
	int got;

	if (sw_mapping_require(m, EPOCH, e) == -1)
		return -1;
	log->timing = choose_timing(m);
	for (struct log_row row = blank; (got = sw_mapping_next(m, log->im, &row, e)) == 1;
	     row = blank) {
		row.line = m->reader.lines.number;
		if (log->rows == SW_MAX_ROWS)
			return sw_reader_fail(&m->reader, e, "more than %d rows", SW_MAX_ROWS);
		if (isnan(row.epoch)) {
			sw_import_skip(log->im, row.line, "the row names no epoch");
			continue;
		}
		row.job = job =
		    strcmp(job, row.job) == 0 ? job : sw_arena_text(&log->im->arena, row.job);
		*SW_PUSH(log->row, log->rows, log->row_room) = row;
	}
	return got;
}

static int
by_job_and_line(const void *pa, const void *pb)
{
	const struct log_row *a = pa, *b = pb;
	int order = a->job == b->job ? 0 : sw_name_order(a->job, b->job);

	return order != 0 ? order : a->line < b->line ? -1 : 1;
}

static int
by_clock(const void *pa, const void *pb)
{
	const struct log_row *a = pa, *b = pb;

	if (a->time[CLOCK] != b->time[CLOCK])
		return a->time[CLOCK] < b->time[CLOCK] ? -1 : 1;
	return a->line < b->line ? -1 : 1;
}

/*
 * An epoch number that falls is a restart only if the clock goes on. If both fall, the log has a
 * block of rows for each metric, as MLflow's has, and is put into the order of time.
 */
static void
order_by_clock(struct log_row *row, size_t rows)
{
	bool blocks = false;

	for (size_t i = 0; i < rows; i++) {
		if (isnan(row[i].time[CLOCK]))
			return;
		blocks |= i > 0 && row[i].epoch < row[i - 1].epoch &&
		    row[i].time[CLOCK] < row[i - 1].time[CLOCK];
	}
	if (blocks)
		sw_sort(row, rows, sizeof *row, by_clock);
}

static int
write_epochs(struct training_log *log, struct sw_error *e)
{
	static const struct sw_field fields[] = {
	    {SW_FIELD("job", SW_NAME, struct log_epoch, job)},
	    {SW_FIELD("epoch", SW_INT, struct log_epoch, number)},
	    {SW_FIELD("batch", SW_INT, struct log_epoch, batch)},
	    {SW_FIELD("seconds", SW_SECONDS, struct log_epoch, seconds)},
	    {0},
	};

	sw_sort(log->row, log->rows, sizeof *log->row, by_job_and_line);
	for (size_t i = 0, end = 0; i < log->rows; i = end) {
		while (end < log->rows && strcmp(log->row[end].job, log->row[i].job) == 0)
			end++;
		order_by_clock(&log->row[i], end - i);
		if (add_job(log, &log->row[i], end - i, e) == -1)
			return -1;
	}
	if (log->epochs == 0 && log->im->rows > 0)
		return sw_fail(e, "%s: no row completes an epoch", sw_import_file(log->im));
	return sw_table_write(fields, NULL, log->epoch, log->epochs, sizeof *log->epoch, e);
}

int
sw_import_log(struct sw_import *im, struct sw_error *e)
{
	/* Early releases of Ultralytics count from 0, and later ones from 1. */
	int usual = sw_list_has("log,ultralytics", im->opt.format) ? -1 : 0;
	struct training_log log = {
	    im, .first_epoch = im->opt.first_epoch != -1 ? im->opt.first_epoch : usual};
	struct sw_mapping m;
	int status = -1;

	if (sw_mapping_open(&m, im, sw_import_log_fields, e) == 0 && read_rows(&log, &m, e) == 0)
		status = write_epochs(&log, e);
	sw_mapping_close(&m);
	free(log.row);
	free(log.epoch);
	return status;
}
