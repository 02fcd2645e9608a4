/*
 * Damage to the state folder. Whoever finds some, in any process, leaves a report in damaged/.
 * Rounds pass the reports on to the admin. See sw-state(5).
 */
#ifndef SW_ROUND_DAMAGE_H
#define SW_ROUND_DAMAGE_H

#include "round/notes.h"
#include "round/state.h"

/* What a file holds. `data` ends with a NUL, and is NULL if the file is missing. */
struct sw_content {
	const char *data;
	size_t size;
};

/* Reads up to `most` bytes of a file into the arena. A missing file is no failure. */
int sw_content_load(struct sw_content *content, const char *path, size_t most,
    struct sw_arena *arena, struct sw_error *e);

/* Replaces a file by this content. */
int sw_content_store(struct sw_content content, const char *path, struct sw_error *e);

/* Whether a file is missing or only the beginning of its copy. */
bool sw_content_is_cut(struct sw_content file, struct sw_content copy);

/* What became of a damaged file, for a message: "missing", "empty" or "damaged". */
const char *sw_content_fault(struct sw_content file);

/* Keeps the content aside, and reports the path followed by the text. It cannot fail. */
void sw_damage_report(struct sw_state *state, const char *path, struct sw_content content,
    const char *format, ...) SW_PRINTF(4, 5);

/* Adds the last day's reports as warnings, oldest first. Returns the newest, or NULL. */
const char *sw_damage_recent(struct sw_state *state, struct sw_notes *notes);

/* Removes what would otherwise pile up: old reports, refused requests and temporary files. */
void sw_damage_tidy(struct sw_state *state);

#endif
