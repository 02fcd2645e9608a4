/* The capture with which a round begins. See sw-executor(5). */
#ifndef SW_SLURM_GATHER_H
#define SW_SLURM_GATHER_H

#include "slurm/mandate.h"

/* Writes the tables into `out`, for the level in force. A pause lowers the mandate to report. */
int sw_slurm_gather(struct sw_state *state, struct sw_mandate *mandate, double now, const char *out,
    struct sw_error *e);

#endif
