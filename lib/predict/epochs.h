/* The epoch log, sw-epochs(5), to and from the jobs' summaries. */
#ifndef SW_PREDICT_EPOCHS_H
#define SW_PREDICT_EPOCHS_H

#include "model/jobs.h"

/*
 * Rows timed after `now` are passed over. So are rows of jobs that are not in the table, so that
 * one can replan for fewer jobs; then *warning says so, and otherwise it is left alone.
 */
int sw_epochs_read(struct sw_jobs *jobs, const char *path, double now, struct sw_error *warning,
    struct sw_error *e);

/* Writes a log that adds up to the jobs' summaries, with the mean time on each row. */
int sw_epochs_write(const struct sw_jobs *jobs, const char *path, struct sw_error *e);

#endif
