/* Tables that are read whole, as reader.h declares. */
#include <stdlib.h>
#include <string.h>

#include "table/reader.h"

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
	int got = (table->strict ? sw_reader_open_strict : sw_reader_open)(
		      &r, path, table->required, e) == -1
	    ? -1
	    : 1;

	*records = NULL;
	*count = 0;
	sw_reader_bind(&r, table->fields);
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
