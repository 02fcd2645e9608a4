/* The executor of one machine. See sw-executor(5), and sw-spool(5) for the requests. */
#ifndef SW_EXEC_LOCAL_EXECUTOR_H
#define SW_EXEC_LOCAL_EXECUTOR_H

#include "exec-local/host.h"
#include "round/results.h"

/* The jobs whose command for the end is due, a name to a line: from gathering, for acting. */
#define SW_ON_END_LIST "exec/on-end"

/* Writes the machine's jobs and GPUs to the folder `out`. It stops only cancelled jobs. */
int sw_local_gather(struct sw_host *host, double now, const char *out, struct sw_error *e);

/* Carries out a table of sw-actions(5). Stale and failed actions are results, not errors. */
int sw_local_act(
    struct sw_host *host, const char *path, struct sw_results *results, struct sw_error *e);

/* Accepts or refuses each request in the spool. Returns how many there were, or -1. */
int sw_spool_drain(struct sw_host *host, struct sw_notes *notes, struct sw_error *e);

#endif
