/* Carrying a round's plan out on Slurm, and undoing what all rounds did. */
#ifndef SW_EXEC_SLURM_ACT_H
#define SW_EXEC_SLURM_ACT_H

#include "exec-slurm/exec_config.h"

/* `actions` is in a round's record. The results go to standard output. */
int sw_slurm_act(struct sw_state *state, const struct sw_exec_config *config, const char *actions,
    struct sw_error *e);

/* Pauses the planner, and takes back every change. The results go to standard output. */
int sw_slurm_undo(struct sw_state *state, struct sw_error *e);

#endif
