/* One run of a Slurm command: no shell, a time limit, and output that settings cannot change. */
#ifndef SW_SLURM_PARSE_COMMAND_H
#define SW_SLURM_PARSE_COMMAND_H

#include "os/process.h"

/* sw_process_run with standard error captured. An "error:" line there fails it, even on exit 0. */
int sw_slurm_command_run(struct sw_process *p, struct sw_error *e);

#endif
