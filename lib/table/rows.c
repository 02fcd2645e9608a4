/* Tables that are read whole, into the heap (see reader.h) or into an arena. */
#include "table/rows.h"

#include <stdlib.h>
#include <string.h>

static int
check_record(const struct sw_table *table, const struct sw_reader *r, void *record,
    struct sw_index *seen, struct sw_error *e)
{
	size_t line = r->lines.number;

	if (table->key != NULL) {
		size_t offset = sw_field_find(table->fields, table->key)->offset;
		const char *key = *(const char **)((char *)record + offset);
		size_t first = sw_index_add(seen, key, line);

		if (first != line)
			return sw_reader_fail(
			    r, e, "%s: '%.80s' is repeated from line %zu", table->key, key, first);
	}
	if (table->check != NULL && table->check(record, line, e) == -1)
		return sw_fail_in(e, "%s:%zu", r->lines.name, line);
	return 1;
}

int
sw_table_read(const struct sw_table *table, const char *path, void **records, size_t *count,
    struct sw_arena *arena, struct sw_error *e)
{
	struct sw_reader r;
	struct sw_index seen = {0};
	size_t room = 0;
	int got = sw_reader_open_table(&r, table, path, e) == -1 ? -1 : 1;

	*records = NULL;
	*count = 0;
	sw_reader_bind(&r, table->fields);
	if (got == 1 && !table->strict)
		sw_reader_name_unknown(&r, table->is_known);
	while (got == 1) {
		*records = sw_grow(*records, &room, *count + 1, table->size);

		void *record = memset((char *)*records + *count * table->size, 0, table->size);

		if (table->defaults != NULL)
			memcpy(record, table->defaults, table->size);
		if ((got = sw_reader_next(&r, record, arena, e)) != 0)
			++*count;
		if (got == 1)
			got = check_record(table, &r, record, &seen, e);
	}
	sw_index_free(&seen);
	sw_reader_close(&r);
	return got;
}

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
