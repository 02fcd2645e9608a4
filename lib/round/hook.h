/* The admin's hooks. */
#ifndef SW_ROUND_HOOK_H
#define SW_ROUND_HOOK_H

#include "round/state.h"

/*
 * Starts a shell command in the state folder, with a file for its input and its output added to
 * hooks.log, and does not wait for it. A NULL command is no hook.
 */
int sw_hook_start(
    struct sw_state *state, const char *command, const char *input, struct sw_error *e);

#endif
