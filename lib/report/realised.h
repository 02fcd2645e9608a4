/* The gain of a period that was steered: what happened, against Slurm alone on the same jobs. */
#ifndef SW_REPORT_REALISED_H
#define SW_REPORT_REALISED_H

#include "report/compare.h"
#include "slurm-sched/steering.h"

/* What a state folder tells, in Unix time. */
struct sw_steering_log {
	const struct sw_steering_event *event;
	size_t events;
	struct sw_steered_period {
		double from, to;
	} * period; /* at level advisory or above */
	size_t periods;
};

/*
 * Sets the `steering` of each job, and the comparison's counts of planned starts. Fails if none of
 * the jobs was steered.
 */
int sw_realised_mark(
    struct sw_comparison *c, const struct sw_steering_log *log, struct sw_error *e);

/* Writes a paragraph on each line. The first is the conclusion. */
int sw_realised_write(const struct sw_comparison *c, const char *path, struct sw_error *e);

#endif
