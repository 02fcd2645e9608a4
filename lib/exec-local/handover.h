/*
 * A round takes longer than a very short job. So a round under --watch lists the jobs that are next
 * in its plan, and a short job's GPUs pass to the first of them without another round, if both jobs
 * are of one series: they have the same owner, name and number of GPUs. See sw-exec-local(1).
 */
#ifndef SW_EXEC_LOCAL_HANDOVER_H
#define SW_EXEC_LOCAL_HANDOVER_H

#include "exec-local/task.h"

/* A job is short if it runs for less than this, and a list is valid for so long. */
#define SW_HANDOVER_S 5

/* Replaces the list. It stays empty unless these actions are those of a watching round. */
void sw_handover_plan(struct sw_host *host, const char *actions);

/* Opens the job that may have this one's GPUs, if there is one. Needs sw_host_lock. */
bool sw_handover_next(const struct sw_task *task, struct sw_task *next);

#endif
