/* The commands of sw-exec-slurm(1). sw-executor(5) says when a round calls them. */
#ifndef SW_EXEC_SLURM_EXECUTOR_H
#define SW_EXEC_SLURM_EXECUTOR_H

#include "exec-slurm/exec_config.h"
#include "round/notes.h"

/*
 * Adds a note for each thing to change in the cluster's setup: a problem if the configured level
 * needs it, and otherwise a warning. Plain notes say what the level does. Fails if there is a
 * problem, or if the cluster cannot be read.
 */
int sw_setup_check(
    const struct sw_exec_config *config, struct sw_notes *advice, struct sw_error *e);

/* Captures the cluster into `out`, to begin a round. A pause lowers config->level to report. */
int sw_slurm_gather(struct sw_state *state, struct sw_exec_config *config, double now,
    const char *out, struct sw_error *e);

/* Carries out `actions`, a table in a round's record. The results go to standard output. */
int sw_slurm_act(struct sw_state *state, const struct sw_exec_config *config, const char *actions,
    struct sw_error *e);

/* Takes back every change, for a paused round, which does not act. A failure is noted. */
void sw_slurm_withdraw(
    struct sw_state *state, const struct sw_exec_config *config, struct sw_notes *notes);

/* Pauses the planner, and takes back every change. The results go to standard output. */
int sw_slurm_undo(struct sw_state *state, struct sw_error *e);

#endif
