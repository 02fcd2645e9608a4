/*
 * The process that supervises a run. It waits for the GPUs, starts the command, stops it when told
 * or at its limit, and records the end once the last of its processes has gone. Jobs therefore
 * depend neither on a round nor on the time of day. It sleeps until a signal or a deadline comes.
 */
#ifndef SW_EXEC_LOCAL_SUPERVISOR_H
#define SW_EXEC_LOCAL_SUPERVISOR_H

#include "exec-local/task.h"
#include "round/results.h"

/*
 * Starts a supervisor, which gives the task a run as sw_dispatch does. Waits until a command on
 * free GPUs has been executed. The result's detail is in *e.
 */
enum sw_result_kind sw_supervisor_start(
    struct sw_task *task, const char *place, struct sw_error *e);

/* Brings a task's run up to date. One that has lost its supervisor gets another, or is closed. */
int sw_supervisor_recover(struct sw_task *task, struct sw_error *e);

#endif
