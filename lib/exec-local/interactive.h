/*
 * An interactive job. Its command is a child of its owner's sw-submit, so no terminal ever passes
 * to another process. The executor runs an attendant in its place, which holds the GPUs. The two
 * meet at the socket spool/JOB.tty: the attendant sends the job's environment as a packed line, and
 * gets back the exit status as a byte. Either knows that the other has gone when the socket closes.
 */
#ifndef SW_EXEC_LOCAL_INTERACTIVE_H
#define SW_EXEC_LOCAL_INTERACTIVE_H

#include "exec-local/task.h"

/* Submits a prepared request, waits for its GPUs, and returns the command's exit status, or -1. */
int sw_interactive_run(struct sw_host *host, struct sw_request *request, struct sw_error *e);

/* The command that runs the attendant, for sw-exec-local to execute. */
const char **sw_interactive_command(struct sw_task *task);

/* The attendant. Returns the command's exit status, or -1. */
int sw_interactive_attend(const char *dir, const char *job, struct sw_error *e);

#endif
