#include "table/keyvalue.h"

#include <stdlib.h>

#include "table/reader.h"

static int
note_line(void *record, size_t line, struct sw_error *e)
{
	(void)e;
	((struct sw_keyvalue *)record)->line = line;
	return 0;
}

static int
read_rows(const char *path, bool strict, bool trusted, struct sw_keyvalue **rows, size_t *count,
    struct sw_arena *arena, struct sw_error *e)
{
	static const struct sw_field fields[] = {
	    {SW_FIELD("key", SW_NAME, struct sw_keyvalue, key)},
	    {SW_FIELD("value", SW_TEXT, struct sw_keyvalue, value)},
	    {0},
	};
	const struct sw_table table = {.fields = fields,
	    .required = "key value?",
	    .key = "key",
	    .size = sizeof **rows,
	    .check = note_line,
	    .strict = strict,
	    .trusted = trusted};
	void *records;
	int status = sw_table_read(&table, path, &records, count, arena, e);

	*rows = records;
	return status;
}

int
sw_keyvalue_read_rows(const char *path, bool strict, struct sw_keyvalue **rows, size_t *count,
    struct sw_arena *arena, struct sw_error *e)
{
	return read_rows(path, strict, false, rows, count, arena, e);
}

static int
read_record(const struct sw_field *fields, const char *path, bool strict, bool trusted,
    void *record, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_arena scratch = {0};
	struct sw_keyvalue *row;
	size_t count;
	int status = read_rows(path, strict, trusted, &row, &count, &scratch, e);

	for (size_t i = 0; status == 0 && i < count; i++) {
		const struct sw_field *f = sw_field_find(fields, row[i].key);

		if (f == NULL)
			status = sw_fail(
			    e, "%s:%zu: key: '%.80s' is not known", path, row[i].line, row[i].key);
		else if (row[i].value != NULL &&
		    sw_field_parse(f, row[i].value, record, arena, e) == -1)
			status = sw_fail_in(e, "%s:%zu: %s", path, row[i].line, f->name);
	}
	free(row);
	sw_arena_free(&scratch);
	return status;
}

int
sw_keyvalue_read(const struct sw_field *fields, const char *path, void *record,
    struct sw_arena *arena, struct sw_error *e)
{
	return read_record(fields, path, false, false, record, arena, e);
}

int
sw_keyvalue_read_strict(const struct sw_field *fields, const char *path, void *record,
    struct sw_arena *arena, struct sw_error *e)
{
	return read_record(fields, path, true, false, record, arena, e);
}

int
sw_keyvalue_read_trusted(const struct sw_field *fields, const char *path, void *record,
    struct sw_arena *arena, struct sw_error *e)
{
	return read_record(fields, path, false, true, record, arena, e);
}

void
sw_keyvalue_put(struct sw_writer *w, const struct sw_field *fields, const void *record)
{
	for (const struct sw_field *f = fields; f->name != NULL; f++)
		if (f->help != NULL)
			sw_writef(w, "# %s: %s\n", f->name, f->help);
	sw_writef(w, "key\tvalue\n");
	for (const struct sw_field *f = fields; f->name != NULL; f++) {
		sw_put_text(w, f->name);
		sw_put_field(w, f, record);
		sw_put_end(w);
	}
}

int
sw_keyvalue_write(
    const struct sw_field *fields, const char *path, const void *record, struct sw_error *e)
{
	struct sw_writer w;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	sw_keyvalue_put(&w, fields, record);
	return sw_writer_close(&w, e);
}
