/* Making a state folder, and a round in it: gather, plan, record, act, verify. See sw-round(1). */
#ifndef SW_ROUND_ROUND_H
#define SW_ROUND_ROUND_H

#include "model/settings.h"
#include "round/notes.h"
#include "round/state.h"

struct sw_round_options {
	bool act; /* otherwise the actions go to standard output */
	struct sw_settings given;
};

/*
 * The state must be locked. Adds to *warnings the warnings and problems that the last round did not
 * have, and the actions that failed. Returns the number of failed actions, or -1.
 */
int sw_round_run(struct sw_state *state, const struct sw_round_options *options,
    struct sw_notes *warnings, struct sw_error *e);

/* Whether a watching sw-round should run one now: 1, 0 or -1. */
int sw_round_due(struct sw_state *state, struct sw_error *e);

/*
 * Fills a folder that is new or empty, and has the executor add its part, with these arguments
 * (ended by NULL). Of the settings it stores those that were given. A failure undoes it all.
 */
int sw_init(const char *dir, const char *executor, const char *const *argument,
    const struct sw_settings *given, struct sw_error *e);

/* Writes the crontab line for a state folder to standard output. */
int sw_init_crontab(const char *dir, struct sw_error *e);

#endif
