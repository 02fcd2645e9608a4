/* The spool, through which users' requests reach the executor. See sw-spool(5). */
#ifndef SW_EXEC_LOCAL_SPOOL_H
#define SW_EXEC_LOCAL_SPOOL_H

#include "exec-local/task.h"
#include "round/notes.h"

/* Accepts or refuses each request, and returns how many there were, or -1. */
int sw_spool_drain(struct sw_host *host, struct sw_notes *notes, struct sw_error *e);

#endif
