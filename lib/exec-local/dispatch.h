/*
 * Giving a job a run, and reaching the supervisor of a run. Supervisors dispatch as well as rounds,
 * so each check is made under the lock of the journals.
 */
#ifndef SW_EXEC_LOCAL_DISPATCH_H
#define SW_EXEC_LOCAL_DISPATCH_H

#include <signal.h>

#include "exec-local/task.h"
#include "round/results.h"

/* Tells a supervisor to read its journal. Any other process ignores it. */
#define SW_WAKE_SIGNAL SIGURG

/*
 * Makes the calling process the supervisor of a new run on these GPUs. With no place, the run is
 * the one that has lost its supervisor, or else that of the command for the end. Returns whether it
 * did, and sets *result with the detail in *e. That is pending if the GPUs are not free yet.
 */
bool sw_dispatch(
    struct sw_task *task, const char *place, enum sw_result_kind *result, struct sw_error *e);

/* Whether another job's processes may still have the room that the task's open run needs. */
bool sw_dispatch_must_wait(struct sw_task *task);

/* Wakes the supervisors that wait for GPUs. */
void sw_dispatch_wake_waiting(struct sw_host *host);

/* Wakes the task's supervisor, if it has one. */
void sw_dispatch_wake(struct sw_task *task);

/* Tells the open run to stop and fail, unless it has ended or been told to stop meanwhile. */
void sw_dispatch_stop(struct sw_task *task, enum sw_stop_cause cause, const char *detail);

/* Whether the task has a run whose supervisor lives. */
bool sw_dispatch_is_supervised(struct sw_task *task);

#endif
