/* Turning a submission into tasks. */
#ifndef SW_EXEC_LOCAL_INTAKE_H
#define SW_EXEC_LOCAL_INTAKE_H

#include "exec-local/task.h"

/* Steps on a request return 0, -1 for a failure of ours, or this for a fault of the request. */
enum { SW_REFUSED = 1 };

#define sw_refuse(e, ...) (sw_error_set(e, __VA_ARGS__), SW_REFUSED)

/*
 * Queues the draft's job, or each row of its sweep, and keeps the file `request` unless that is
 * NULL. Until sw_host_flush has succeeded, a crash may undo any part of it. It can be repeated.
 */
int sw_intake(struct sw_task *draft, const char *request, struct sw_error *e);

#endif
