/*
 * A requeued job cannot start for some seconds, in which any other could take its GPUs. So its
 * nodes are reserved until it can. The reservation ends by itself, and touches no job that runs.
 */
#ifndef SW_EXEC_SLURM_RESERVATION_H
#define SW_EXEC_SLURM_RESERVATION_H

#include "round/state.h"

#define SW_RESERVATION_PREFIX "shockwave-"

/* Reserves a host list. Delete it even after a failure, since Slurm may have made it. */
int sw_reservation_create(
    struct sw_state *state, const char *nodes, double span_s, double timeout_s, struct sw_error *e);

/* Deletes the reservation that this folder made, if there is one. */
int sw_reservation_delete(struct sw_state *state, double timeout_s, struct sw_error *e);

#endif
