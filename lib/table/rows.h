/* Arrays of records that live in an arena, and so need neither a capacity nor a free. */
#ifndef SW_TABLE_ROWS_H
#define SW_TABLE_ROWS_H

#include "table/reader.h"

/* Returns the array, moved if need be, with room for a record after its `count`. NULL is empty. */
void *sw_rows_extend(void *rows, size_t count, size_t size, struct sw_arena *arena);

/* Reads a table that has no SW_PAIRS field. A NULL path has no rows. Returns NULL on failure. */
void *sw_rows_read(const struct sw_table *table, const char *path, size_t *count,
    struct sw_arena *arena, struct sw_error *e);

#endif
