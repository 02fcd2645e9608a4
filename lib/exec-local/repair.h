/*
 * A task's damaged files are restored from their copies in jobs/JOB. If a copy is no good either,
 * the file is made up from what is left, and the job is not started again. See sw-state(5).
 */
#ifndef SW_EXEC_LOCAL_REPAIR_H
#define SW_EXEC_LOCAL_REPAIR_H

#include "exec-local/task.h"

/* As sw_task_read, but repairs the task's files. Needs the executor's lock. */
int sw_repair_read(
    struct sw_task *task, struct sw_host *host, const char *name, struct sw_error *e);

/* Stands in for the task's request, which is lost. It has no command. */
void sw_repair_request(struct sw_task *task);

/* Fills the new folder of a task that has no copies. `recorded` is its last plan's row, or NULL. */
int sw_repair_from_record(struct sw_task *task, const struct sw_job *recorded, struct sw_error *e);

#endif
