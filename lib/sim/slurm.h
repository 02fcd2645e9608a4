/* The simulated Slurm controller, for the policies that are Slurm or steer it. */
#ifndef SW_SIM_SLURM_H
#define SW_SIM_SLURM_H

#include "sim/sim.h"

struct sw_controller;

/*
 * Brings the controller up to now: it charges usage and takes in the new jobs. It makes
 * *controller if that is NULL; free it even after a failure.
 */
int sw_controller_update(struct sw_controller **controller, struct sw_sim *sim, struct sw_error *e);

/* Calculates the priorities of the waiting jobs, for sw_controller_is_ahead. */
int sw_controller_prioritize(struct sw_controller *c, const struct sw_sim *sim, struct sw_error *e);

/* Whether the waiting job `id` is before `other` in Slurm's own order, or level with it. */
bool sw_controller_is_ahead(const struct sw_controller *c, size_t id, size_t other);

/*
 * Starts and backfills waiting jobs. On entry the jobs with a `request` are those that keep their
 * GPUs, or start in their `pool`, whatever the queue holds. A running job without one is requeued.
 *
 * `advice` is NULL, or has for each id a position from 1, or 0. The jobs that have a position go
 * first, in that order, but none passes a job of another class.
 */
int sw_controller_schedule(
    struct sw_controller *c, struct sw_sim *sim, const int *advice, struct sw_error *e);

/*
 * Notes that running job i of the snapshot is requeued, which renews its age and its time limit.
 * Returns the limit over all its runs, as a capture would give it.
 */
double sw_controller_requeue(struct sw_controller *c, const struct sw_sim *sim, size_t i);

/* The priority_class that a capture would give a job which the controller has taken in. */
int sw_controller_class(const struct sw_controller *c, size_t id);

/* The pool in which a job runs, or else its `pool`. */
int sw_controller_pool(const struct sw_cluster *cluster, const struct sw_job *job);

/* Accepts NULL. */
void sw_controller_free(struct sw_controller *c);

#endif
