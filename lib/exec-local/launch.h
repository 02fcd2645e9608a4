/* Executing a job's command. */
#ifndef SW_EXEC_LOCAL_LAUNCH_H
#define SW_EXEC_LOCAL_LAUNCH_H

#include "exec-local/task.h"

/*
 * In a new process: writes the open run to runs.tsv, becomes the owner and executes the command.
 * The cause of a failure goes to the log and to the descriptor `report`, which closes on success.
 */
_Noreturn void sw_launch(struct sw_task *task, const struct sw_host *host, int report);

#endif
