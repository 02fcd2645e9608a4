/* The processes of a run, found in Linux's /proc and signalled without trusting a bare pid. */
#ifndef SW_EXEC_LOCAL_PROCTRACK_H
#define SW_EXEC_LOCAL_PROCTRACK_H

#include "exec-local/task.h"

/* When a process began, in clock ticks since the boot, or -1. */
int64_t sw_proctrack_start_ticks(int pid);

/* Whether a process, which may be a zombie, has executed no program since its fork. */
bool sw_proctrack_before_exec(int pid);

/* The SW_LEASE=... variable that identifies the processes of the task's open run. */
const char *sw_proctrack_variable(const struct sw_task *task, struct sw_arena *arena);

/*
 * Signals the open run's processes and returns their number, or -1 if /proc cannot be read. Signal
 * 0 only counts. The processes are the leader, its session while it lives, the owner's processes
 * with the run's SW_LEASE, and the caller's children if `parent` is set. While the leader lives,
 * any signal but SIGKILL goes only to its process group and to torchrun's workers.
 */
int sw_proctrack_signal(const struct sw_task *task, bool parent, int signal);

#endif
