/* The admin's hooks. */
#ifndef SW_LIVE_HOOK_H
#define SW_LIVE_HOOK_H

#include "live/state.h"

/*
 * Starts a shell command in the state folder, with a file for its input and its output added to
 * hooks.log, and does not wait for it. A NULL command is no hook.
 */
int sw_hook_start(
    struct sw_state *state, const char *command, const char *input, struct sw_error *e);

#endif
