/* The admin's changes to the state folder's reservations.tsv. See sw-exec-local(1). */
#ifndef SW_EXEC_LOCAL_RESERVE_H
#define SW_EXEC_LOCAL_RESERVE_H

#include "exec-local/host.h"
#include "model/reservations.h"

/*
 * Adds a row, if its GPUs and users exist and it has not ended. Its place is as the admin typed it,
 * or NULL for the whole machine. The name of a reservation that has ended may be used again.
 */
int sw_reserve_add(struct sw_host *host, struct sw_reservation row, struct sw_error *e);

int sw_reserve_remove(struct sw_host *host, const char *name, struct sw_error *e);

#endif
