/* The processes of a run, found in Linux's /proc and signalled without trusting a bare pid. */
#ifndef SW_EXEC_LOCAL_PROCTRACK_H
#define SW_EXEC_LOCAL_PROCTRACK_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

#include "base/memory.h"

/*
 * A run's processes are its leader, the leader's session while it lives, the owner's processes that
 * have the run's SW_LEASE, and the descendants of all these.
 */
struct sw_proctrack {
	const char *job;
	uid_t owner;
	int pid; /* of the leader, which executes the command */
	int64_t start_ticks;
	bool parent;    /* all children of the calling process belong to the run */
	int supervisor; /* or 0: the same for another process */
};

/* A process as it was when it was listed. A bit of a mask is 1 << (signal - 1). */
struct sw_proc {
	int pid, parent_pid, session;
	int64_t start_ticks;
	char name[16]; /* as ps shows it */
	uint32_t caught, ignored;
	bool dead, before_exec;
	int status; /* of one that is dead, as from waitpid */
	size_t run; /* which of the runs that were listed it belongs to */
};

/* Fails if there is no such process. */
int sw_proc_read(struct sw_proc *p, int pid);

/* Whether the process that began then has not exited. */
bool sw_proc_lives(int pid, int64_t start_ticks);

/* When it began, by the wall clock. That may be up to a tick too early. */
double sw_proc_began(const struct sw_proc *p);

/* Does nothing if the process has gone, even if another has its pid. */
void sw_proc_signal(const struct sw_proc *p, int signal);

/* Whether it began with this NAME=VALUE. A `variable` that ends in '=' may have any value. */
bool sw_proc_has_variable(const struct sw_proc *p, const char *variable);

/* The RAM that it holds, with its part of shared pages and without cached files; or NAN. */
double sw_proc_mem_gib(const struct sw_proc *p);

/* Whether two began with the same arguments and environment, as a fork and its parent do. */
bool sw_proc_is_copy(const struct sw_proc *a, const struct sw_proc *b);

/* The target of a link in /proc/PID, such as "exe" or "fd/0"; or "". */
const char *sw_proc_link(const struct sw_proc *p, const char *name, struct sw_arena *arena);

/* When a process began, in clock ticks since the boot, or -1. */
int64_t sw_proctrack_start_ticks(int pid);

/* The SW_LEASE=... that the command must be given. */
const char *sw_proctrack_variable(const struct sw_proctrack *run, struct sw_arena *arena);

/* Lists the runs' living processes, oldest first. Returns how many, or -1 if /proc is unreadable.
 */
int sw_proctrack_list(
    const struct sw_proctrack *run, size_t runs, struct sw_proc **list, struct sw_arena *arena);
int sw_proctrack_count(const struct sw_proctrack *run);

#endif
