/* What a supervisor's child does to become the job's command, or its command for the end. */
#ifndef SW_EXEC_LOCAL_LAUNCH_H
#define SW_EXEC_LOCAL_LAUNCH_H

#include "exec-local/task.h"
#include "round/results.h"

/* How the child exits if it executes nothing: by a fault of ours, or of the job's own. */
enum { SW_LAUNCH_WITHDRAWN = 126, SW_LAUNCH_FAILED = 127 };

/*
 * Puts the start of this run on disk, becomes the job's owner and executes the command. If that
 * fails, it sends a result to `report`.
 */
_Noreturn void sw_launch(struct sw_task *task, struct sw_run run, int report);

/* Sends a result through a pipe, as a digit and the detail. Any user may come to read it. */
void sw_launch_report(int report, enum sw_result_kind result, const char *detail);

#endif
