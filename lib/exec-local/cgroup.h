/*
 * A cgroup v2 for each run that asks for memory, below the one that the admin has delegated. The
 * kernel then kills a run that outgrows its request. Without one, both functions do nothing.
 */
#ifndef SW_EXEC_LOCAL_CGROUP_H
#define SW_EXEC_LOCAL_CGROUP_H

#include "exec-local/task.h"

/* Moves the calling process into the task's cgroup. A failure goes into the job's log. */
void sw_cgroup_enter(struct sw_task *task);

/* Removes it once its processes have gone. If the kernel killed them, returns the detail for that.
 */
const char *sw_cgroup_remove(struct sw_task *task);

#endif
