/* The user's side of the spool. These checks are for a prompt answer; the executor has its own. */
#ifndef SW_EXEC_LOCAL_SUBMIT_H
#define SW_EXEC_LOCAL_SUBMIT_H

#include <sys/stat.h>

#include "exec-local/request.h"
#include "round/notes.h"
#include "round/state.h"

/*
 * Completes the request with the command, the caller's folder, umask and environment, and a new
 * name that begins with its label or else the command's. Adds a warning if it can never run, or
 * asks for more than the admin allows.
 */
int sw_submit_prepare(struct sw_state *state, struct sw_request *request,
    const char *const *command, struct sw_notes *warnings, struct sw_error *e);

/* Fails if the job never fits. GPUs may be added, so asking for too many is only a warning. */
int sw_submit_check_fit(struct sw_state *state, const struct sw_job *job, struct sw_notes *warnings,
    struct sw_error *e);

/* Adds a warning if this time limit is above the admin's greatest, and what the job has had. */
void sw_submit_check_limit(
    struct sw_state *state, double limit_s, double had_s, struct sw_notes *warnings);

/* Returns a name that begins with the stem and that nobody can guess, or NULL. */
const char *sw_submit_new_name(const char *stem, struct sw_arena *arena, struct sw_error *e);

/* Puts a request of any kind into the spool. */
int sw_submit_send(struct sw_state *state, struct sw_request *request, struct sw_error *e);

/* When a request was made, by its file. */
double sw_submit_time(const struct stat *file);

/* Cancels these jobs, ended by NULL, or with `changes` changes them. */
int sw_submit_change(struct sw_state *state, const char *const *job,
    const struct sw_job_update *changes, struct sw_error *e);

/* The file in which a user who cannot list the spool notes their submissions, a name to a line. */
const char *sw_submit_names_path(struct sw_state *state);

#endif
