/*
 * Load over time, which stands in for jobs that have left the table. See sw-load(5). Times are
 * whole milliseconds here, so that sums are exact and archiving a job changes no estimate.
 */
#ifndef SW_ESTIMATE_LOAD_H
#define SW_ESTIMATE_LOAD_H

#include "model/jobs.h"

static inline int64_t
sw_load_ms(double seconds)
{
	return (int64_t)(seconds * 1000 + 0.5);
}

/* Credits the time that a finished job shared with each of the jobs, before it is dropped. */
void sw_load_archive(struct sw_jobs *jobs, const struct sw_job *finished);

/* Sets each job's archived_ms. NULL means that nothing was archived. */
int sw_load_read(struct sw_jobs *jobs, const char *path, struct sw_error *e);

/* Writes a row for each moment at which one of the jobs began to compete. */
int sw_load_write(const struct sw_jobs *jobs, double now, const char *path, struct sw_error *e);

#endif
