/* A state folder whose jobs only the admin may read, as under Slurm's PrivateData. See sw-state(5).
 */
#ifndef SW_ROUND_PRIVACY_H
#define SW_ROUND_PRIVACY_H

#include "round/state.h"

/* What each user may still read. A state folder that has this folder is private. */
#define SW_OWNERS "owners"

bool sw_privacy_is_on(struct sw_state *state);

/* Whether the folder is private, and the caller is not one who may read it all. */
bool sw_privacy_excludes_caller(struct sw_state *state);

/* Makes the folder private, for good. */
int sw_privacy_turn_on(struct sw_state *state, struct sw_error *e);

/* In a private folder, closes all that tells of jobs, and whatever this process goes on to create.
 */
int sw_privacy_enforce(struct sw_state *state, struct sw_error *e);

#endif
