/*
 * What a live cluster's trace adds: when its rounds ran, how long its starts and stops took, and
 * what it had measured by then. One close decision that falls the other way changes all later ones,
 * so a replay needs them all. See sw-trace(5).
 */
#ifndef SW_SIM_RECORDED_H
#define SW_SIM_RECORDED_H

#include "model/jobs.h"

/* Of one job. Zeroed, it adds nothing. */
struct sw_recorded {
	double unseen_s; /* from its submission until a round saw it */
	struct sw_pairs launch_s,
	    stop_s; /* by run, from 1: from the decision until it took effect */
	struct sw_pairs measured_restart_s; /* by the round that first had each value */
	struct sw_pairs rounds;             /* the times of those from its arrival until the next */
	double round_s;                     /* the setting that they ran with */
};

/* Its columns. */
extern const struct sw_field sw_recorded_fields[];

/* Reads them from a trace's row, and fails with its line. */
int sw_recorded_read(struct sw_recorded *recorded, const struct sw_jobs *trace,
    const struct sw_job *job, struct sw_error *e);

/* A run's entry in launch_s or stop_s, or 0. */
double sw_recorded_delay_s(const struct sw_pairs *delays, int run);

/* The job's restart_s as that round knew it, or else as it was first measured. */
double sw_recorded_restart_s(const struct sw_recorded *recorded, int round);

/* By time. */
void sw_recorded_sort_rounds(struct sw_pairs *rounds);

void sw_recorded_free(struct sw_recorded *recorded);

#endif
