/* Stops jobs whose GPUs have been idle for the admin's idle-limit, if another job waits for them.
 */
#ifndef SW_EXEC_LOCAL_IDLE_H
#define SW_EXEC_LOCAL_IDLE_H

#include "exec-local/host.h"

/*
 * Goes by the latest record's plan, and makes room for one job: the first in rank that idle GPUs
 * would let start. The round that the stop causes sees to the next.
 */
void sw_idle_reclaim(struct sw_host *host);

#endif
