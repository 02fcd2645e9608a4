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
	if ((table->check != NULL && table->check(record, line, e) == -1) ||
	    (table->add_up != NULL && table->add_up(table->totals, record, e) == -1))
		return sw_fail_in(e, "%s:%zu", r->lines.name, line);
	return 1;
}

/* Frees the records' pairs. With an arena, copies there take their place. */
static void
move_pairs(const struct sw_table *table, char *records, size_t count, struct sw_arena *arena)
{
	for (const struct sw_field *f = table->fields; f->name != NULL; f++)
		for (size_t i = 0; f->type == SW_PAIRS && i < count; i++) {
			struct sw_pairs *pairs = (void *)(records + i * table->size + f->offset);
			struct sw_pairs old = *pairs;

			if (arena != NULL)
				*pairs = sw_pairs_copy(arena, old.pair, old.count);
			sw_pairs_free(&old);
		}
}

void *
sw_table_read(const struct sw_table *table, const char *path, size_t *count, struct sw_arena *arena,
    struct sw_error *e)
{
	struct sw_reader r;
	struct sw_index seen = {0};
	char *records = NULL;
	size_t room = 0;
	int got = 1;

	sw_reader_open_table(&r, table, path, e);
	sw_reader_bind(&r, table->fields);
	if (!table->strict)
		sw_reader_name_unknown(&r, table->is_known);
	for (*count = 0; got == 1; *count += got != 0) {
		records = sw_grow(records, &room, *count + 1, table->size);

		void *record = memset(records + *count * table->size, 0, table->size);

		if (table->defaults != NULL)
			memcpy(record, table->defaults, table->size);
		if ((got = sw_reader_next(&r, record, arena, e)) == 1)
			got = check_record(table, &r, record, &seen, e);
	}
	sw_index_free(&seen);
	sw_reader_close(&r);
	if (got == 0)
		return records;
	move_pairs(table, records, *count, NULL);
	free(records);
	*count = 0;
	return NULL;
}

void *
sw_rows_read(const struct sw_table *table, const char *path, size_t *count, struct sw_arena *arena,
    struct sw_error *e)
{
	*count = 0;

	char *records = path != NULL ? sw_table_read(table, path, count, arena, e) : sw_alloc(1, 1);

	if (records == NULL)
		return NULL;
	move_pairs(table, records, *count, arena);

	void *rows = memcpy(
	    sw_arena_alloc(arena, (2 * *count + 1) * table->size), records, *count * table->size);

	free(records);
	return rows;
}
