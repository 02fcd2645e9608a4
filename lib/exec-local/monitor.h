/*
 * One process for each state folder samples all running jobs, so that /proc and the GPUs' program
 * are read once for all. It records what each run uses, warns of idle GPUs, and tells a run that is
 * over its memory to stop. It lives while jobs run, and any round replaces one that was killed.
 */
#ifndef SW_EXEC_LOCAL_MONITOR_H
#define SW_EXEC_LOCAL_MONITOR_H

#include "exec-local/host.h"

/* The most time between two samples. */
#define SW_MONITOR_LONGEST_S 30

/* Starts it, if jobs run and it does not. */
void sw_monitor_start(struct sw_host *host);

#endif
