/* What one job's rows of the epoch log add up to. Its size follows regimes, not rows. */
#ifndef SW_MODEL_LOG_H
#define SW_MODEL_LOG_H

#include "table/field.h"

/* A row of sw-epochs(5). `seconds` and `time` are NAN when not given. */
struct sw_epoch {
	const char *job;
	int epoch, batch;
	double seconds, time;
};

extern const struct sw_field sw_epoch_fields[];

struct sw_timing {
	int batch;
	double epochs, seconds;
};

/* The epochs that ran wholly at one batch size, width and type, and the time that they took. */
struct sw_measurement {
	int batch, gpus;
	const char *type; /* "" if it is not known; borrowed */
	double epochs, seconds;
};

/* A zeroed log has seen nothing. */
struct sw_log {
	struct sw_pairs regimes;  /* the completed epochs, less those that a restart undid */
	int done;                 /* their number */
	int batch;                /* of the last row, or 0 if there is none */
	bool begun;               /* the last row announced an epoch */
	double time;              /* of the last row, or NAN */
	double seconds;           /* of all rows, repeated epochs too */
	struct sw_timing *timing; /* for each batch size, in order of size */
	size_t timings, room;
	struct sw_measurement *measurement; /* in order; only of a job with scaling or speeds */
	size_t measurements, measurement_room;
};

void sw_log_add(struct sw_log *log, const struct sw_epoch *row);

/* Adds `count` consecutive epochs, each like the row, which is the first. */
void sw_log_add_alike(struct sw_log *log, const struct sw_epoch *row, int count);

/* The mean time of an epoch at timing[i]'s batch size. */
double sw_log_epoch_s(const struct sw_log *log, size_t i);

/* The same by batch size, or NAN if no such epoch was timed. */
double sw_log_measured_s(const struct sw_log *log, int batch);

/* Adds to the measurements. */
void sw_log_measure(struct sw_log *log, struct sw_measurement m);

/* By batch size, width and type. */
int sw_measurement_order(const struct sw_measurement *a, const struct sw_measurement *b);

double sw_measurement_epoch_s(const struct sw_measurement *m);

void sw_log_free(struct sw_log *log);

#endif
