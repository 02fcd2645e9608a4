/*
 * Damage to the state folder. Whoever finds some, in any process, leaves a report in damaged/.
 * Rounds pass the reports on to the admin. See sw-state(5).
 */
#ifndef SW_ROUND_DAMAGE_H
#define SW_ROUND_DAMAGE_H

#include "round/notes.h"
#include "round/state.h"
#include "table/content.h"

/* Keeps the content aside, and reports the path followed by the text. It cannot fail. */
void sw_damage_report(struct sw_state *state, const char *path, struct sw_content content,
    const char *format, ...) SW_PRINTF(4, 5);

/* Adds the last day's reports as warnings, oldest first. Returns the newest, or NULL. */
const char *sw_damage_recent(struct sw_state *state, struct sw_notes *notes);

/* Removes what would otherwise pile up: old reports, refused requests and temporary files. */
void sw_damage_tidy(struct sw_state *state);

#endif
