/* Where a job stands, from its lease and its log together. */
#ifndef SW_PREDICT_PROGRESS_H
#define SW_PREDICT_PROGRESS_H

#include "model/jobs.h"

/* The service of a job that has not ended: the lease's or the log's, whichever knows of more. */
double sw_progress_attained_s(const struct sw_job *job, double now);

/* The service of a job that has ended. With no record of it, its whole life. */
double sw_progress_final_s(const struct sw_job *job);

/* The time that it has worked since its last logged epoch. */
double sw_progress_unlogged_s(const struct sw_job *job, double now, double restart_s);

/* The batch size that it began with, or 0 if that is not known. */
int sw_progress_first_batch(const struct sw_job *job);

/* The work that its time limit leaves room for, at its present speed; NAN if it has no limit. */
double sw_progress_allowed_s(const struct sw_job *job, double now);

/* The same, but on the fastest GPUs if it waits; INFINITY if no limit is left. */
double sw_progress_most_s(const struct sw_job *job, const struct sw_cluster *cluster, double now);

#endif
