/* The capture with which a round begins. See sw-executor(5). */
#ifndef SW_EXEC_SLURM_GATHER_H
#define SW_EXEC_SLURM_GATHER_H

#include "exec-slurm/exec_config.h"

/* Writes the tables into `out`, for the level in force. A pause lowers config->level to report. */
int sw_slurm_gather(struct sw_state *state, struct sw_exec_config *config, double now,
    const char *out, struct sw_error *e);

#endif
