/*
 * How the executor opens a task, whatever has become of its files. What is damaged is restored from
 * its copy. If there is none, a job that may have run is not started again. See sw-state(5).
 */
#ifndef SW_EXEC_LOCAL_REPAIR_H
#define SW_EXEC_LOCAL_REPAIR_H

#include "exec-local/task.h"

/* Fills *task with a job of the queue. Free it even after a failure. */
int sw_repair_open(
    struct sw_task *task, struct sw_host *host, const char *name, struct sw_error *e);

#endif
