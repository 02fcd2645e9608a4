/*
 * Ends a run. The stop signal goes to the processes that can save, and their helpers are spared.
 * When the grace is over all are killed. sw-exec-local(1) has the rules.
 */
#ifndef SW_EXEC_LOCAL_STOP_H
#define SW_EXEC_LOCAL_STOP_H

#include "exec-local/proctrack.h"

#define SW_STOP_STEP_S 0.05

/*
 * For the job's environment. When one rank exits, torchrun ends the others, which may be saving.
 * After one of these signals it passes that on and waits for all. SIGURG does nothing to a rank.
 */
#define SW_STOP_TORCHRUN_VARIABLE "PET_SIGNALS_TO_HANDLE=SIGTERM,SIGINT,SIGHUP,SIGQUIT,SIGURG"

/* The caller sets the members above the first blank line, and zeroes the rest. */
struct sw_stopping {
	int signal;
	double grace_s;
	bool interactive;  /* the leader stands in for a command on a terminal, and is told first */
	double last_epoch; /* when it was reported, or NAN; may be set between steps */

	bool heard;       /* the command got the signal, and did not have it set to be ignored */
	bool killed;      /* the grace ran out */
	const char *left; /* a sentence for the log, if the command exited and left work running */

	double began, next_signal; /* by sw_clock_seconds */
	int64_t newest_ticks;      /* the start of the newest process at the first signal */
	double saver_began; /* when the newest program with a handler began, by the wall clock */
	bool handled;       /* some process has got the signal and had a handler for it */
	bool hidden;        /* our signal to a shell or torchrun has spoilt the leader's status */
	int failure;        /* the wait status of a handling process that failed, or 0 */
	struct sw_stop_process *saving, *held;
	struct sw_stop_process *above_held; /* traps, which cannot end before the held shells do */
	struct sw_stop_process *traps, *paused; /* to be told at the next step, and at `resume` */
	double resume;
	bool under_trap; /* while the processes under a shell with a trap are being told */
	struct sw_stop_process *before_trap; /* commands that have half the grace to end */
	struct sw_arena arena;               /* the caller frees it */
};

/*
 * Call it every SW_STOP_STEP_S, from when the run must stop or its leader has exited, until no
 * process remains. It never blocks.
 */
void sw_stop_step(struct sw_stopping *s, const struct sw_proctrack *run);

/* Whether the job has reported its last epoch, and started no program that saves since then. */
bool sw_stop_finished(const struct sw_stopping *s);

/*
 * The wait status to record, given the leader's. If we ended a shell or torchrun above the programs
 * that saved, it is that of one which was seen to fail, or else of an end by the signal.
 */
int sw_stop_status(const struct sw_stopping *s, int leader_status);

#endif
