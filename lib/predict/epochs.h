/* Reading the epoch log, sw-epochs(5), into the jobs' summaries. */
#ifndef SW_PREDICT_EPOCHS_H
#define SW_PREDICT_EPOCHS_H

#include "model/jobs.h"

/*
 * Rows timed after `now` are passed over. So are rows of jobs that are not in the table, so that
 * one can replan for fewer jobs; then *warning says so, and otherwise it is left alone.
 */
int sw_epochs_read(struct sw_jobs *jobs, const char *path, double now, struct sw_error *warning,
    struct sw_error *e);

#endif
