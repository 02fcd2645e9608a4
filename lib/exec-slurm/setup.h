/* Is the cluster set up for each level? */
#ifndef SW_EXEC_SLURM_SETUP_H
#define SW_EXEC_SLURM_SETUP_H

#include "exec-slurm/exec_config.h"
#include "round/notes.h"

/*
 * Adds a note for each thing to change: a problem if the configured level cannot work without it,
 * and otherwise a warning. Fails if there is a problem, or if the cluster cannot be read.
 */
int sw_setup_check(
    const struct sw_exec_config *config, struct sw_notes *advice, struct sw_error *e);

#endif
