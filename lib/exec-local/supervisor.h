/*
 * The process that supervises one run, and holds the task's lock meanwhile. It waits for the GPUs,
 * starts the command, stops it when told or at its limit, and records the end once the last of its
 * processes has gone. Jobs therefore depend neither on a round nor on the time of day.
 */
#ifndef SW_EXEC_LOCAL_SUPERVISOR_H
#define SW_EXEC_LOCAL_SUPERVISOR_H

#include <signal.h>

#include "exec-local/task.h"

/* A run that must end before another may have its GPUs. */
struct sw_predecessor {
	const char *job;
	size_t run;
};

/* The caller sets the members above the blank line, and zeroes the rest. */
struct sw_supervisor {
	struct sw_task *task;
	int lock;   /* the task's */
	int report; /* a pipe that closes on exec, or gets the cause of a failed start; or -1 */
	const struct sw_predecessor *predecessor;
	size_t predecessors;

	const char *stop, *runs_wanted, *paused, *log; /* paths of flag files and of the log */
	sigset_t awaited;                              /* blocked, and taken with sigtimedwait */
	bool parent;     /* it started the command, and did not adopt it */
	bool executed;   /* its child is known to have executed the command */
	bool terminated; /* it got SIGTERM */
	enum sw_end end; /* what came first: the leader's exit, or a reason to stop it */
	const char *detail;
	double signalled; /* when the job got its stop signal, by sw_clock_seconds; or NAN */
};

/* Starts a supervisor for the task's open run. A run that has begun already is adopted. */
int sw_supervisor_start(struct sw_supervisor *s, struct sw_error *e);

/*
 * Records the end of an open run that has neither supervisor nor processes. If only the supervisor
 * is gone, sets task->orphaned instead.
 */
int sw_supervisor_recover(struct sw_task *task, struct sw_error *e);

#endif
