/* Folds the rows of a training log, of which an epoch may have several, into a row an epoch. */
#ifndef SW_IMPORT_FOLD_H
#define SW_IMPORT_FOLD_H

#include "import/import.h"

/* What a row's time is. */
enum sw_fold_timing {
	SW_FOLD_SECONDS, /* the length of its epoch */
	SW_FOLD_STEP_S,  /* its own part of that */
	SW_FOLD_ELAPSED, /* the time since training last began */
	SW_FOLD_CLOCK,   /* the moment at which it was written */
	SW_FOLD_TIMINGS,
};

/* What is not given is NAN, or for the batch size 0. */
struct sw_fold_row {
	const char *job;
	size_t line;
	double epoch, step, time;
	int batch;
};

/* The epochs so far. A zeroed struct has none. */
struct sw_fold {
	struct sw_fold_epoch *epoch;
	size_t count, room;
};

/*
 * Adds the epochs of one job's rows, of which there is at least one. They count from first_epoch,
 * or for -1 from 0 if a row has that and otherwise from 1. Fails if there is no time to go by.
 */
int sw_fold_job(struct sw_fold *fold, struct sw_import *im, const struct sw_fold_row *row,
    size_t rows, enum sw_fold_timing timing, int first_epoch, struct sw_error *e);

/* Writes the epoch log to standard output. */
int sw_fold_write(const struct sw_fold *fold, struct sw_error *e);

void sw_fold_free(struct sw_fold *fold);

#endif
