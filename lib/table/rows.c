#include "table/rows.h"

#include <stdlib.h>
#include <string.h>

static void *
copy_with_room(const void *rows, size_t count, size_t size, struct sw_arena *arena)
{
	void *copy = sw_arena_alloc(arena, (2 * count + 1) * size);

	return count > 0 ? memcpy(copy, rows, count * size) : copy;
}

/* An array is moved when its count is 0 or a power of two. Doubling it lasts until the next. */
void *
sw_rows_extend(void *rows, size_t count, size_t size, struct sw_arena *arena)
{
	return (count & (count - 1)) == 0 ? copy_with_room(rows, count, size, arena) : rows;
}

void *
sw_rows_read(const struct sw_table *table, const char *path, size_t *count, struct sw_arena *arena,
    struct sw_error *e)
{
	void *records = NULL, *rows = NULL;
	size_t got = 0;

	if (path == NULL || sw_table_read(table, path, &records, &got, arena, e) == 0)
		rows = copy_with_room(records, got, table->size, arena);
	*count = rows != NULL ? got : 0;
	free(records);
	return rows;
}
