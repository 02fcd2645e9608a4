/* The first stage: each job's trajectory and remaining time. See sw-predict(1). */
#ifndef SW_PREDICT_PREDICT_H
#define SW_PREDICT_PREDICT_H

#include "predict/priors.h"

/* Sets the stage's columns from the jobs' logs and leases. Jobs that have ended join the priors. */
void sw_predict(struct sw_jobs *jobs, struct sw_priors *priors, const struct sw_cluster *cluster,
    const struct sw_settings *settings);

/* Writes the forecasts with a row per regime. See sw-regimes(5). */
int sw_predict_write_long(const struct sw_jobs *jobs, const char *path, struct sw_error *e);

/*
 * Adds sw-epochs(5) to the jobs' logs. It skips rows timed after `now`. So that one can replan for
 * fewer jobs, it also skips rows of jobs that are not in the table, and then sets *warning.
 */
int sw_epochs_read(struct sw_jobs *jobs, const char *path, double now, struct sw_error *warning,
    struct sw_error *e);

/* Writes a log that adds up to the jobs' summaries, with the mean time on each row. */
int sw_epochs_write(const struct sw_jobs *jobs, const char *path, struct sw_error *e);

#endif
