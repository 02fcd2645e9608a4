#include "model/log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "model/trajectory.h"

const struct sw_field sw_epoch_fields[] = {
    {SW_FIELD("job", SW_TEXT, struct sw_epoch, job)},
    {SW_FIELD("epoch", SW_INT, struct sw_epoch, epoch), 1, SW_MAX_INT},
    {SW_FIELD("batch", SW_INT, struct sw_epoch, batch), 1, SW_MAX_INT},
    {SW_FIELD("seconds", SW_SECONDS, struct sw_epoch, seconds), 0, SW_MAX_SECONDS},
    {SW_FIELD("time", SW_TIME, struct sw_epoch, time), 0, SW_MAX_SECONDS},
    {0},
};

/* Forgets the epochs after a checkpoint. */
static void
roll_back(struct sw_log *log, int done)
{
	while (log->done > done) {
		struct sw_pair *last = &log->regimes.pair[log->regimes.count - 1];
		int undone = (int)fmin(last->value, log->done - done);

		last->value -= undone;
		log->done -= undone;
		log->regimes.count -= last->value == 0;
	}
}

/* Where this batch size's timing is, or belongs. */
static size_t
locate(const struct sw_log *log, int batch)
{
	size_t low = 0, high = log->timings;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (log->timing[middle].batch < batch)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static void
add_timing(struct sw_log *log, int batch, int epochs, double seconds)
{
	size_t i = locate(log, batch);

	if (i == log->timings || log->timing[i].batch != batch) {
		log->timing =
		    sw_grow(log->timing, &log->room, log->timings + 1, sizeof *log->timing);
		memmove(&log->timing[i + 1], &log->timing[i],
		    (log->timings++ - i) * sizeof *log->timing);
		log->timing[i] = (struct sw_timing){.batch = batch};
	}
	log->timing[i].epochs += epochs;
	log->timing[i].seconds += seconds;
	log->seconds += seconds;
}

/* Once a log has SW_MAX_SIZES batch sizes, a new one counts as the next larger known size. */
static int
size_of(const struct sw_log *log, int batch)
{
	if (log->timings < SW_MAX_SIZES)
		return batch;

	size_t i = locate(log, batch);

	return log->timing[i < log->timings ? i : i - 1].batch;
}

void
sw_log_add(struct sw_log *log, const struct sw_epoch *row)
{
	sw_log_add_alike(log, row, 1);
}

void
sw_log_add_alike(struct sw_log *log, const struct sw_epoch *row, int count)
{
	int before = row->epoch - 1, batch = size_of(log, row->batch);

	roll_back(log, before);
	/* Epochs that the log skips ran at the size last heard of. */
	if (before > log->done)
		sw_trajectory_add(
		    &log->regimes, log->batch != 0 ? log->batch : batch, before - log->done);
	log->done = before;
	log->batch = batch;
	log->time = row->time;
	log->begun = isnan(row->seconds);
	if (!log->begun) {
		sw_trajectory_add(&log->regimes, batch, count);
		log->done += count;
		add_timing(log, batch, count, count * row->seconds);
	}
}

double
sw_log_epoch_s(const struct sw_log *log, size_t i)
{
	return fmax(
	    sw_number_round(log->timing[i].seconds / log->timing[i].epochs, 6), SW_MIN_EPOCH_S);
}

double
sw_log_measured_s(const struct sw_log *log, int batch)
{
	size_t i = locate(log, batch);

	return i < log->timings && log->timing[i].batch == batch ? sw_log_epoch_s(log, i) : NAN;
}

int
sw_measurement_order(const struct sw_measurement *a, const struct sw_measurement *b)
{
	if (a->batch != b->batch)
		return a->batch - b->batch;
	return a->gpus != b->gpus ? a->gpus - b->gpus : strcmp(a->type, b->type);
}

double
sw_measurement_epoch_s(const struct sw_measurement *m)
{
	return fmax(sw_number_round(m->seconds / m->epochs, 6), SW_MIN_EPOCH_S);
}

void
sw_log_measure(struct sw_log *log, struct sw_measurement m)
{
	size_t i = 0;

	while (i < log->measurements && sw_measurement_order(&log->measurement[i], &m) < 0)
		i++;
	if (i < log->measurements && sw_measurement_order(&log->measurement[i], &m) == 0) {
		log->measurement[i].epochs += m.epochs;
		log->measurement[i].seconds += m.seconds;
	} else if (log->measurements < SW_MAX_SIZES) {
		log->measurement = sw_grow(
		    log->measurement, &log->measurement_room, log->measurements + 1, sizeof m);
		memmove(&log->measurement[i + 1], &log->measurement[i],
		    (log->measurements++ - i) * sizeof m);
		log->measurement[i] = m;
	}
}

void
sw_log_free(struct sw_log *log)
{
	sw_pairs_free(&log->regimes);
	free(log->timing);
	free(log->measurement);
	*log = (struct sw_log){0};
}
