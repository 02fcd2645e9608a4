#include "table/reader.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct sw_binding {
	const struct sw_field *field;
	size_t column;
};

/* Cuts a line at its tabs, keeping at most `room` cells. Returns how many it has, or 0 for a NUL.
 */
static size_t
split(char *line, size_t length, char **cell, size_t room)
{
	size_t n = 0;

	for (char *p = line;; *p++ = '\0') {
		if (n < room)
			cell[n] = p;
		n++;
		while (*p != '\t' && *p != '\0')
			p++;
		if (*p == '\0')
			return p == line + length ? n : 0;
	}
}

static int
next_filled_line(struct sw_reader *r, char **line, size_t *length, struct sw_error *e)
{
	int got;

	while ((got = sw_lines_next(&r->lines, line, length, e)) == 1)
		if (((*line)[0] > ' ') || strspn(*line, " \t") < *length)
			break;
	return got;
}

static int
read_header(struct sw_reader *r, struct sw_error *e)
{
	char *line;
	size_t length;
	int got;

	while ((got = next_filled_line(r, &line, &length, e)) == 1 && line[0] == '#')
		continue;
	if (got == -1)
		return -1;
	if (got == 0)
		return sw_fail(e, "%s:%zu: no header: even an empty table has one", r->lines.name,
		    r->lines.number + 1);
	if (strlen(line) != length)
		return sw_reader_fail(r, e, "a NUL byte: this is not UTF-8 text");
	r->columns = 1;
	for (const char *p = line; (p = strchr(p, '\t')) != NULL; p++)
		r->columns++;
	r->header = sw_arena_alloc(&r->arena, r->columns * sizeof *r->header);
	r->cell = sw_arena_alloc(&r->arena, r->columns * sizeof *r->cell);
	r->mandatory = sw_arena_alloc(&r->arena, r->columns * sizeof *r->mandatory);
	split(sw_arena_text(&r->arena, line), length, r->header, r->columns);
	for (size_t i = 0; i < r->columns; i++)
		if (sw_index_add(&r->index, r->header[i], i) != i && r->header[i][0] != '\0')
			return sw_reader_fail(r, e, "%.80s: the column is repeated", r->header[i]);
	return 0;
}

static int
require(struct sw_reader *r, const char *required, struct sw_error *e)
{
	for (const char *p = required; *p != '\0'; p += strspn(p, "? ")) {
		size_t length = strcspn(p, "? ");
		const char *name = sw_arena_printf(&r->arena, "%.*s", (int)length, p);
		size_t column = sw_reader_column(r, name);

		if (column == SW_NONE)
			return sw_reader_fail(r, e, "%s: the column is missing", name);
		p += length;
		r->mandatory[column] = *p != '?';
	}
	return 0;
}

int
sw_reader_open(struct sw_reader *r, const char *path, const char *required, struct sw_error *e)
{
	*r = (struct sw_reader){0};
	if (sw_lines_open(&r->lines, path, e) == -1 || read_header(r, e) == -1)
		return -1;
	return require(r, required, e);
}

size_t
sw_reader_column(const struct sw_reader *r, const char *name)
{
	return sw_index_find(&r->index, name);
}

void
sw_reader_bind(struct sw_reader *r, const struct sw_field *fields)
{
	for (; fields->name != NULL; fields++) {
		size_t column = sw_reader_column(r, fields->name);

		if (column == SW_NONE)
			continue;
		r->binding =
		    sw_grow(r->binding, &r->binding_room, r->bindings + 1, sizeof *r->binding);
		r->binding[r->bindings++] = (struct sw_binding){fields, column};
	}
}

int
sw_reader_next(struct sw_reader *r, void *record, struct sw_arena *arena, struct sw_error *e)
{
	char *line;
	size_t length;
	int got = next_filled_line(r, &line, &length, e);

	if (got != 1)
		return got;

	size_t cells = split(line, length, r->cell, r->columns);

	if (cells == 0)
		return sw_reader_fail(r, e, "a NUL byte: this is not UTF-8 text");
	if (cells != r->columns)
		return sw_reader_fail(
		    r, e, "the row has %zu cells, and the header %zu", cells, r->columns);
	for (size_t i = 0; i < r->bindings; i++) {
		const struct sw_binding *b = &r->binding[i];
		const char *text = r->cell[b->column];

		if (text[0] == '\0' && r->mandatory[b->column])
			return sw_reader_fail(r, e, "%s: the cell is empty", b->field->name);
		if (text[0] != '\0' && sw_field_parse(b->field, text, record, arena, e) == -1)
			return sw_fail_in(
			    e, "%s:%zu: %s", r->lines.name, r->lines.number, b->field->name);
	}
	return 1;
}

void
sw_reader_close(struct sw_reader *r)
{
	sw_lines_close(&r->lines);
	sw_index_free(&r->index);
	free(r->binding);
	sw_arena_free(&r->arena);
	*r = (struct sw_reader){0};
}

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
	int got = sw_reader_open(&r, path, table->required, e) == -1 ? -1 : 1;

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
