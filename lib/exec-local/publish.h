/* The files of jobs/JOB: the log, the events, and copies of the task for sw-job. See sw-state(5).
 */
#ifndef SW_EXEC_LOCAL_PUBLISH_H
#define SW_EXEC_LOCAL_PUBLISH_H

#include "exec-local/task.h"

/* Makes the folder with the log, the events and a sweep row's parameters. It syncs nothing. */
int sw_task_publish_first(struct sw_task *task, struct sw_error *e);

/* Brings the copies up to date. They are not synced, because every round repairs them. */
int sw_task_publish(struct sw_task *task, struct sw_error *e);

/* The same for one file that the caller has just written. The others may be damaged. */
int sw_task_publish_file(struct sw_task *task, const char *name, struct sw_error *e);

/* All of them, synced, for a task that is about to be dropped. */
int sw_task_publish_last(struct sw_task *task, struct sw_error *e);

#endif
