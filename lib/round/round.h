/* One round: gather, plan, record, act and verify. See sw-round(1). */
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
 * The state must be locked. Adds to *news the warnings and problems that the last round did not
 * have, and the actions that failed. Returns the number of failed actions, or -1.
 */
int sw_round_run(struct sw_state *state, const struct sw_round_options *options,
    struct sw_notes *warnings, struct sw_error *e);

/* Whether a watching sw-round should run one now: 1, 0 or -1. */
int sw_round_due(struct sw_state *state, struct sw_error *e);

#endif
