/* The executor's first verb: what there is, as the tables of a snapshot. It signals nothing. */
#ifndef SW_EXEC_LOCAL_GATHER_H
#define SW_EXEC_LOCAL_GATHER_H

#include "exec-local/host.h"

int sw_local_gather(struct sw_host *box, double now, const char *out, struct sw_error *e);

#endif
