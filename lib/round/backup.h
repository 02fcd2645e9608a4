/*
 * Copies in backup/ of the tables that cannot be worked out again. A table that is only the
 * beginning of its copy has been cut, even if it can still be read. See sw-state(5).
 */
#ifndef SW_ROUND_BACKUP_H
#define SW_ROUND_BACKUP_H

#include "round/state.h"
#include "table/reader.h"

/* Fails, and says how to restore it, if one of the admin's tables has been cut. */
int sw_backup_check(struct sw_state *state, struct sw_error *e);

/* Copies the admin's tables, which a round has just used. Reports those that have lost rows. */
void sw_backup_update(struct sw_state *state);

/* Removes a table's copy. Call it before replacing the table by one that may be shorter. */
void sw_backup_forget(struct sw_state *state, const char *name);

/*
 * Reads a table of our own into the state's arena, like sw_rows_read. A missing one has no rows. A
 * damaged one is reported, and restored from its copy or else removed.
 */
void *sw_backup_read(struct sw_state *state, const char *name, const struct sw_table *table,
    size_t *count, struct sw_error *e);

/* Writes a table of our own, and its copy. */
int sw_backup_write(struct sw_state *state, const char *name, const struct sw_table *table,
    const void *rows, size_t count, struct sw_error *e);

#endif
