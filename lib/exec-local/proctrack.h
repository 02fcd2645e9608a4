/* The processes of a run, found in Linux's /proc and signalled without trusting a bare pid. */
#ifndef SW_EXEC_LOCAL_PROCTRACK_H
#define SW_EXEC_LOCAL_PROCTRACK_H

#include "exec-local/task.h"

/* When a process began, in clock ticks since the boot, or -1. */
double sw_proctrack_born(int pid);

/* The line of the environment that marks the processes of the task's open run. */
const char *sw_proctrack_mark(const struct sw_task *task, struct sw_arena *arena);

/*
 * Counts the living processes of the open run: its leader, the leader's session while it lives,
 * the owner's processes with its mark and, for its `parent`, the caller's children. It sends them
 * the signal, unless that is 0; but while the leader lives, any signal other than SIGKILL goes to
 * its process group alone. Returns -1 if /proc cannot be read.
 */
int sw_proctrack_signal(const struct sw_task *task, bool parent, int signal);

#endif
