/* The user's side of the spool. These checks are for a prompt answer; the executor has its own. */
#ifndef SW_EXEC_LOCAL_SUBMIT_H
#define SW_EXEC_LOCAL_SUBMIT_H

#include "exec-local/request.h"
#include "round/notes.h"
#include "round/state.h"

/*
 * Completes the request with the command, the caller's folder, umask and environment, and a new
 * name that begins with `label` or else the command's. Adds a warning if it can never run, or
 * asks for more than the admin allows.
 */
int sw_submit_job(struct sw_state *state, struct sw_request *request, const char *label,
    const char *const *command, struct sw_notes *warnings, struct sw_error *e);

int sw_submit_cancel(struct sw_state *state, const char *job, struct sw_error *e);

#endif
