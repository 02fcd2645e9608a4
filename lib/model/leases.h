/* The leases table: who holds which GPUs, and what service each job has had. See sw-leases(5). */
#ifndef SW_MODEL_LEASES_H
#define SW_MODEL_LEASES_H

#include "model/jobs.h"

extern const struct sw_field sw_lease_fields[];

/* Gives each job its lease, and keeps the others as orphans. NULL means that nothing has run. */
int sw_leases_read(struct sw_jobs *jobs, const char *path, struct sw_error *e);

int sw_leases_write(const struct sw_jobs *jobs, const char *path, struct sw_error *e);

/* Whether the lease is dispatched or running: it has GPUs, and has not been told to stop. */
static inline bool
sw_lease_live(const struct sw_lease *lease)
{
	return lease->state == SW_DISPATCHED || lease->state == SW_RUNNING;
}

/* The service up to a moment, this run included. */
double sw_lease_served_s(const struct sw_lease *lease, double until);

/* The speed of the present or last run. */
static inline double
sw_lease_speed(const struct sw_lease *lease)
{
	return lease->speed > 0 ? lease->speed : 1;
}

/* The mean speed over all of its service up to a moment. */
double sw_lease_mean_speed(const struct sw_lease *lease, double until);

/* That service as work: the seconds that it would have taken at a speed of 1. */
double sw_lease_work_s(const struct sw_lease *lease, double until);

/* Whether any lease has a speed other than 1. */
bool sw_leases_have_speeds(const struct sw_jobs *jobs);

/* Ends the present run, and adds it to the service. */
void sw_lease_suspend(struct sw_lease *lease, double now);

#endif
