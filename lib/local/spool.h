/* The spool, through which users' requests reach the executor. See sw-spool(5). */
#ifndef SW_LOCAL_SPOOL_H
#define SW_LOCAL_SPOOL_H

#include "live/notes.h"
#include "local/task.h"

/* Accepts or refuses each request, and returns how many there were, or -1. */
int sw_spool_drain(struct sw_box *box, struct sw_notes *notes, struct sw_error *e);

#endif
