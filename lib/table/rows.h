/* Tables that are read whole, into an array in the order of the file. */
#ifndef SW_TABLE_ROWS_H
#define SW_TABLE_ROWS_H

#include "table/reader.h"

/*
 * Returns the records, with their text in the arena. The caller frees the array and any pairs in
 * it. A failure returns NULL, with a count of 0.
 */
void *sw_table_read(const struct sw_table *table, const char *path, size_t *count,
    struct sw_arena *arena, struct sw_error *e);

/* The same with the array and its pairs in the arena, fit for SW_APPEND. A NULL path has no rows.
 */
void *sw_rows_read(const struct sw_table *table, const char *path, size_t *count,
    struct sw_arena *arena, struct sw_error *e);

#endif
