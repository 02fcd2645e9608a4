/* What each user may know of a private state folder: their own jobs, as of the last round. */
#ifndef SW_STATUS_OWNERS_H
#define SW_STATUS_OWNERS_H

#include "round/notes.h"
#include "round/state.h"

/* After a round, if the folder is private: closes what it left open, and writes their tables. */
int sw_owners_publish(struct sw_state *state, struct sw_notes *warnings, struct sw_error *e);

/* sw-why for one of the caller's jobs. It returns 1 instead if they may read the whole folder. */
int sw_owners_why(const char *dir, const char *job, struct sw_error *e);

#endif
