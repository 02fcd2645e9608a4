#include "table/keyvalue.h"

#include "table/reader.h"
#include "table/writer.h"

static int
read_rows(const struct sw_field *fields, struct sw_reader *r, void *record, struct sw_arena *arena,
    struct sw_error *e)
{
	static const struct sw_field key_field[] = {{.name = "key", .type = SW_NAME}, {0}};
	size_t value = sw_reader_column(r, "value");
	struct sw_index seen = {0};
	const char *key = "";
	int got;

	sw_reader_bind(r, key_field);
	while ((got = sw_reader_next(r, &key, NULL, e)) == 1) {
		const struct sw_field *f = sw_field_find(fields, key);
		size_t line = r->lines.number;

		if (f == NULL)
			got = sw_reader_fail(r, e, "key: '%.80s' is not known", key);
		else if (sw_index_add(&seen, f->name, line) != line)
			got = sw_reader_fail(r, e, "key: '%s' is repeated", f->name);
		else if (r->cell[value][0] != '\0' &&
		    sw_field_parse(f, r->cell[value], record, arena, e) == -1)
			got = sw_fail_in(e, "%s:%zu: %s", r->lines.name, line, f->name);
		if (got == -1)
			break;
	}
	sw_index_free(&seen);
	return got;
}

int
sw_keyvalue_read(const struct sw_field *fields, const char *path, void *record,
    struct sw_arena *arena, struct sw_error *e)
{
	struct sw_reader r;
	int status = sw_reader_open(&r, path, "key value?", e);

	if (status == 0)
		status = read_rows(fields, &r, record, arena, e);
	sw_reader_close(&r);
	return status;
}

int
sw_keyvalue_write(
    const struct sw_field *fields, const char *path, const void *record, struct sw_error *e)
{
	struct sw_writer w;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	for (const struct sw_field *f = fields; f->name != NULL; f++)
		if (f->help != NULL)
			sw_writef(&w, "# %s: %s\n", f->name, f->help);
	sw_writef(&w, "key\tvalue\n");
	for (const struct sw_field *f = fields; f->name != NULL; f++) {
		sw_put_text(&w, f->name);
		sw_put_field(&w, f, record);
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}
