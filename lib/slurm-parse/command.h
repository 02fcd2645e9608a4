/* One run of a Slurm command: no shell, a time limit, and output that settings cannot change. */
#ifndef SW_SLURM_PARSE_COMMAND_H
#define SW_SLURM_PARSE_COMMAND_H

#include "os/process.h"

/* sw_process_run with standard error captured. An "error:" line there fails it, even on exit 0. */
int sw_slurm_command_run(struct sw_process *p, struct sw_error *e);

/* The same for a command without input. Returns its output in the arena, or NULL. */
char *sw_slurm_output(
    const char *const *argv, double timeout_s, struct sw_arena *arena, struct sw_error *e);

#define SW_ARGV(...) ((const char *const[]){__VA_ARGS__, NULL})

#endif
