#include "import/fold.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "table/writer.h"

struct sw_fold_epoch {
	const char *job;
	int number, batch;
	double seconds; /* NAN if unknown */
	bool timed;     /* one of its rows has a time */
	const struct sw_fold_row *first, *last;
};

/* One job on its way into the fold. */
struct run {
	struct sw_fold *fold;
	struct sw_import *im;
	enum sw_fold_timing timing;
	size_t begin;    /* its first epoch in the fold */
	bool fractional; /* its rows give progress, so that 1.0 ends the first epoch */
	int shift;       /* otherwise, what makes their epochs count from 1 */
	double time;     /* the last that a row gave, or NAN */
	int time_epoch;  /* and that row's epoch */
};

static void
find_numbering(struct run *run, const struct sw_fold_row *row, size_t rows, int first_epoch)
{
	bool zero = false;

	for (size_t i = 0; i < rows; i++) {
		run->fractional |= row[i].epoch != floor(row[i].epoch);
		zero |= row[i].epoch == 0;
	}
	run->shift = !run->fractional && (first_epoch == -1 ? zero : first_epoch == 0);
}

/* The time that a row adds to its epoch. It is NAN if the row does not tell. */
static double
time_added(struct run *run, const struct sw_fold_row *row, int number)
{
	double since = row->time - run->time;

	if (run->timing == SW_FOLD_CLOCK)
		return since >= 0 && number >= run->time_epoch ? since : NAN;
	if (run->timing != SW_FOLD_ELAPSED)
		return row->time;
	if (since < 0)
		sw_import_note(
		    run->im, row->line, "the elapsed time starts again, as after a restart");
	return since >= 0 ? since : row->time;
}

/* The epoch that a row belongs to: the last one, or a new one. */
static struct sw_fold_epoch *
epoch_of(struct run *run, const struct sw_fold_row *row, int number)
{
	struct sw_fold *fold = run->fold;

	if (fold->count > run->begin && fold->epoch[fold->count - 1].number == number) {
		struct sw_fold_epoch *last = &fold->epoch[fold->count - 1];

		if (run->timing != SW_FOLD_SECONDS || !last->timed || isnan(row->time) ||
		    row->time == last->seconds)
			return last;
		sw_import_note(run->im, row->line,
		    "an epoch with a second time is taken to have run again; "
		    "if the times add up, use --map step_s=COLUMN");
	}
	fold->epoch = sw_grow(fold->epoch, &fold->room, fold->count + 1, sizeof *fold->epoch);
	fold->epoch[fold->count] =
	    (struct sw_fold_epoch){.job = row->job, .number = number, .seconds = NAN, .first = row};
	return &fold->epoch[fold->count++];
}

static void
add_row(struct run *run, const struct sw_fold_row *row)
{
	int number = (int)ceil(row->epoch) + run->shift;

	if (number < 1) {
		sw_import_skip(run->im, row->line, "the row comes before the first epoch");
	} else {
		struct sw_fold_epoch *epoch = epoch_of(run, row, number);

		epoch->last = row;
		if (row->batch > 0)
			epoch->batch = row->batch;
		if (!isnan(row->time)) {
			bool adds = epoch->timed && run->timing != SW_FOLD_SECONDS;

			epoch->seconds = (adds ? epoch->seconds : 0) + time_added(run, row, number);
			epoch->timed = true;
		}
	}
	if (!isnan(row->time)) {
		run->time = row->time;
		run->time_epoch = number;
	}
}

/*
 * A log may end within an epoch, or with a test that is labelled as one more. That shows in a
 * fraction, or in less than half the steps of the epoch before.
 */
static bool
ends_early(const struct run *run)
{
	size_t epochs = run->fold->count - run->begin;
	const struct sw_fold_epoch *last = &run->fold->epoch[run->fold->count - 1];

	if (run->fractional)
		return last->last->epoch < last->number;
	if (epochs < 2 || (last->batch != 0 && last->batch != last[-1].batch))
		return false;

	double earlier = epochs > 2 ? last[-2].last->step : last[-1].first->step;

	return 2 * (last->last->step - last[-1].last->step) < last[-1].last->step - earlier;
}

static void
drop_last_epoch(struct run *run)
{
	const struct sw_fold_epoch *last = &run->fold->epoch[--run->fold->count];

	for (const struct sw_fold_row *row = last->first; row <= last->last; row++)
		if (ceil(row->epoch) + run->shift == last->number)
			sw_import_skip(
			    run->im, row->line, "the last epoch is unfinished, or a test");
}

/* A running time that is noted only now and then covers all the epochs since it last was. */
static void
spread_times(struct sw_fold_epoch *epoch, size_t count)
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
fill_times(struct sw_import *im, struct sw_fold_epoch *epoch, size_t count, struct sw_error *e)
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

/* A batch size holds until the next. Before the first comes the option, or else that first. */
static void
fill_batches(struct sw_import *im, struct sw_fold_epoch *epoch, size_t count)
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

int
sw_fold_job(struct sw_fold *fold, struct sw_import *im, const struct sw_fold_row *row, size_t rows,
    enum sw_fold_timing timing, int first_epoch, struct sw_error *e)
{
	struct run run = {
	    .fold = fold, .im = im, .timing = timing, .begin = fold->count, .time = NAN};

	find_numbering(&run, row, rows, first_epoch);
	for (size_t i = 0; i < rows; i++)
		add_row(&run, &row[i]);
	if (fold->count > run.begin && ends_early(&run))
		drop_last_epoch(&run);
	if (fold->count == run.begin)
		return 0;

	struct sw_fold_epoch *epoch = &fold->epoch[run.begin];
	size_t count = fold->count - run.begin;

	if (timing == SW_FOLD_ELAPSED || timing == SW_FOLD_CLOCK)
		spread_times(epoch, count);
	for (size_t i = 0; i < count; i++) {
		epoch[i].seconds = sw_number_round(epoch[i].seconds, 6);
		if (epoch[i].seconds > SW_MAX_SECONDS)
			return sw_fail(e, "%s:%zu: the epoch is longer than %g seconds",
			    sw_import_file(im), epoch[i].first->line, SW_MAX_SECONDS);
	}
	if (fill_times(im, epoch, count, e) == -1)
		return -1;
	fill_batches(im, epoch, count);
	return 0;
}

int
sw_fold_write(const struct sw_fold *fold, struct sw_error *e)
{
	static const struct sw_field fields[] = {
	    {SW_FIELD("job", SW_NAME, struct sw_fold_epoch, job)},
	    {SW_FIELD("epoch", SW_INT, struct sw_fold_epoch, number)},
	    {SW_FIELD("batch", SW_INT, struct sw_fold_epoch, batch)},
	    {SW_FIELD("seconds", SW_SECONDS, struct sw_fold_epoch, seconds)},
	    {0},
	};

	return sw_table_write(fields, NULL, fold->epoch, fold->count, sizeof *fold->epoch, e);
}

void
sw_fold_free(struct sw_fold *fold)
{
	free(fold->epoch);
	*fold = (struct sw_fold){0};
}
