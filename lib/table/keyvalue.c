#include "table/keyvalue.h"

#include <fnmatch.h>
#include <string.h>

#include "table/rows.h"
#include "table/sheet.h"

static int
note_line(void *record, size_t line, struct sw_error *e)
{
	(void)e;
	((struct sw_keyvalue *)record)->line = line;
	return 0;
}

/* Nobody types 7.200 for 7.2, but a spreadsheet may show 7200 so. A script may pad a time. */
static bool
may_be_thousands(const struct sw_keyvalue *row)
{
	const char *text = row->value != NULL ? row->value : "";
	size_t digits = strspn(text, "0123456789");

	return digits >= 1 && digits <= 3 && text[0] != '0' && strcmp(row->key, "now") != 0 &&
	    fnmatch(".[0-9][0-9]0", text + digits, 0) == 0;
}

struct sw_keyvalue *
sw_keyvalue_read_rows(const char *path, enum sw_reading how, size_t *count, struct sw_arena *arena,
    struct sw_error *e)
{
	static const struct sw_field fields[] = {
	    {SW_FIELD("key", SW_NAME, struct sw_keyvalue, key)},
	    {SW_FIELD("value", SW_TEXT, struct sw_keyvalue, value)},
	    {0},
	};
	const struct sw_table table = {.fields = fields,
	    .required = "key value?",
	    .key = "key",
	    .size = sizeof(struct sw_keyvalue),
	    .check = note_line,
	    .strict = how == SW_STRICT,
	    .trusted = how == SW_TRUSTED};
	struct sw_keyvalue *row = sw_rows_read(&table, path, count, arena, e);

	for (size_t i = 0; row != NULL && how != SW_STRICT && i < *count; i++) {
		if (!may_be_thousands(&row[i]))
			continue;
		/* Nobody would see a warning on a table that steers live jobs. */
		if (how == SW_TRUSTED) {
			sw_field_describe_ambiguous(row[i].value, '.', e);
			sw_error_prefix(e, "%s:%zu: %.80s", path, row[i].line, row[i].key);
			return NULL;
		}
		sw_warn("%s:%zu: %.80s: " SW_FRACTION_MESSAGE, path, row[i].line, row[i].key,
		    row[i].value);
	}
	return row;
}

int
sw_keyvalue_read(const struct sw_field *fields, const char *path, enum sw_reading how, void *record,
    struct sw_arena *arena, struct sw_error *e)
{
	struct sw_arena scratch = {0};
	size_t count;
	const struct sw_keyvalue *row = sw_keyvalue_read_rows(path, how, &count, &scratch, e);
	int status = row != NULL ? 0 : -1;

	for (size_t i = 0; status == 0 && i < count; i++) {
		const struct sw_field *f = sw_field_find(fields, row[i].key);

		if (f == NULL)
			status = sw_fail(
			    e, "%s:%zu: key: '%.80s' is not known", path, row[i].line, row[i].key);
		else if (row[i].value != NULL &&
		    sw_field_parse(f, row[i].value, record, arena, e) == -1)
			status = sw_fail_in(e, "%s:%zu: %s", path, row[i].line, f->name);
	}
	sw_arena_free(&scratch);
	return status;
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
	struct sw_writer w = sw_writer_to(path);

	sw_keyvalue_put(&w, fields, record);
	return sw_writer_close(&w, e);
}
