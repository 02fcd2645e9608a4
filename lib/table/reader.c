#include "table/reader.h"

#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "table/spelling.h"
#include "table/upgrade.h"

#define NO_HEADER "no header: even an empty table has one"
#define NOT_UTF8 "the text is not UTF-8; save the file as UTF-8"

/* Opens the file, and reads up to the first line that is not a comment. */
static int
first_line(struct sw_reader *r, const char *path, bool trusted, char **line, struct sw_error *e)
{
	int got;

	*r = (struct sw_reader){0};
	if ((trusted ? sw_lines_open_trusted : sw_lines_open)(&r->lines, path, e) == -1)
		return -1;
	while ((got = sw_lines_next_text(&r->lines, line, e)) == 1 && (*line)[0] == '#')
		continue;
	if (got == 0)
		return sw_fail(e, "%s:%zu: " NO_HEADER, r->lines.name, r->lines.number + 1);
	return got == 1 ? 0 : -1;
}

static void
leave_own_dialect(struct sw_reader *r)
{
	if (r->sheet.origin == SW_OWN_DIALECT)
		r->sheet.origin = SW_OTHER_DIALECT;
}

static bool
is_foreign(const struct sw_reader *r)
{
	return r->sheet.origin == SW_FOREIGN;
}

/* Takes the header from `count` adjacent cells. A foreign table may repeat a name not `likely`. */
static int
set_header(struct sw_reader *r, const char *cell, size_t count, const struct sw_index *likely,
    struct sw_error *e)
{
	if (count > SW_MAX_COLUMNS)
		return sw_reader_fail(r, e, "more than %d columns", SW_MAX_COLUMNS);
	r->header_line = r->lines.number;
	r->width = count;
	r->header = sw_arena_alloc(&r->arena, count * sizeof *r->header);
	r->cell = sw_arena_alloc(&r->arena, count * sizeof *r->cell);
	r->mandatory = sw_arena_alloc(&r->arena, count * sizeof *r->mandatory);
	for (size_t i = 0; i < count; i++, cell += strlen(cell) + 1) {
		char *name = r->header[i] = sw_arena_text(&r->arena, cell);

		if (r->dialect.separator != 0)
			sw_spelling_normalize(name);
		if (strcmp(name, cell) != 0)
			leave_own_dialect(r);
		if (name[0] == '\0')
			continue;
		r->columns = i + 1;
		if (sw_index_add(&r->index, name, i) != i &&
		    (!is_foreign(r) || sw_index_find(likely, name) != SW_NONE))
			return sw_reader_fail(r, e, "%.80s: the column is repeated", name);
	}
	return r->columns == 0 ? sw_reader_fail(r, e, NO_HEADER) : 0;
}

static int
read_own_header(struct sw_reader *r, char *line, struct sw_error *e)
{
	if (set_header(r, line, sw_lines_split(line, strlen(line), NULL, 0), NULL, e) == -1)
		return -1;
	/* The names stay as they are, but "Weight" is also found as weight. */
	for (size_t i = 0; i < r->columns; i++) {
		char *name = sw_arena_text(&r->arena, r->header[i]);

		sw_spelling_normalize(name);
		sw_index_add(&r->index, name, i);
	}
	return 0;
}

static int
read_other_header(
    struct sw_reader *r, char *line, const struct sw_index *likely, struct sw_error *e)
{
	if (sw_dialect_read_header(&r->dialect, &r->lines, line, likely, e) == -1)
		return -1;
	if (r->dialect.separator != '\t')
		leave_own_dialect(r);
	return set_header(r, r->dialect.text, r->dialect.count, likely, e);
}

static bool
has_cell(const char *line, const char *name)
{
	size_t length = strlen(name);

	for (const char *p = line; (p = strstr(p, name)) != NULL; p++)
		if ((p == line || p[-1] == '\t') && (p[length] == '\t' || p[length] == '\0'))
			return true;
	return false;
}

/* Takes the next name from a list of required columns. Returns NULL at its end. */
static const char *
next_required(struct sw_reader *r, const char **list, bool *mandatory)
{
	const char *name = sw_list_take(list, "? ", &r->arena);

	*mandatory = **list != '?';
	return name;
}

int
sw_reader_open_table(
    struct sw_reader *r, const struct sw_table *table, const char *path, struct sw_error *e)
{
	struct sw_index names = {0};
	const char *name, *required = table->required;
	char *line;
	bool mandatory, strict = table->strict;

	if (first_line(r, path, table->trusted, &line, e) == -1)
		return -1;
	r->check_typos = !strict;

	/* Only a spreadsheet writes UTF-16, and it quotes cells even between tabs. */
	bool own = r->lines.utf16 == NULL && (required[0] != '\0' || strchr(line, '\t') != NULL);

	for (const char *p = required; (name = next_required(r, &p, &mandatory)) != NULL;) {
		sw_index_add(&names, name, 0);
		own = own && has_cell(line, name);
	}

	r->sheet.origin = strict ? SW_FROM_TOOL : own ? SW_OWN_DIALECT : SW_OTHER_DIALECT;

	int status =
	    own || strict ? read_own_header(r, line, e) : read_other_header(r, line, &names, e);

	sw_index_free(&names);
	while (status == 0 && (name = next_required(r, &required, &mandatory)) != NULL) {
		size_t column = sw_reader_column(r, name);

		if (column == SW_NONE)
			return sw_reader_missing(r, name, e);
		r->mandatory[column] = mandatory;
	}
	r->is_open = status == 0;
	return status;
}

int
sw_reader_open(struct sw_reader *r, const char *path, const char *required, struct sw_error *e)
{
	return sw_reader_open_table(r, &(struct sw_table){.required = required}, path, e);
}

int
sw_reader_open_strict(
    struct sw_reader *r, const char *path, const char *required, struct sw_error *e)
{
	return sw_reader_open_table(
	    r, &(struct sw_table){.required = required, .strict = true}, path, e);
}

int
sw_reader_detect(struct sw_reader *r, const char *path, const struct sw_index *likely, bool foreign,
    struct sw_error *e)
{
	char *line;

	if (first_line(r, path, false, &line, e) == -1)
		return -1;
	/* The header is ours if it is the first line, and has only plain names and tabs. */
	r->sheet.origin = foreign    ? SW_FOREIGN
	    : r->lines.utf16 == NULL ? SW_OWN_DIALECT
				     : SW_OTHER_DIALECT;

	size_t first = r->lines.number;
	int status = read_other_header(r, line, likely, e);

	if (r->header_line != first)
		leave_own_dialect(r);
	r->is_open = status == 0;
	return status;
}

size_t
sw_reader_column(const struct sw_reader *r, const char *name)
{
	return sw_index_find(&r->index, name);
}

const char *
sw_reader_closest(const struct sw_reader *r, const char *name)
{
	const char *closest = NULL;
	int best = 0;

	for (size_t i = 0; i < r->columns; i++) {
		int similarity = r->mandatory[i] ? 0 : sw_spelling_similarity(r->header[i], name);

		if (similarity > best) {
			best = similarity;
			closest = r->header[i];
		}
	}
	return closest;
}

int
sw_reader_missing(const struct sw_reader *r, const char *name, struct sw_error *e)
{
	const char *closest = sw_reader_closest(r, name);

	if (closest == NULL)
		return sw_reader_fail(r, e, "%.80s: the column is missing", name);
	return sw_reader_fail(
	    r, e, "%.80s: the column is missing; should '%.80s' be '%.80s'?", name, closest, name);
}

void
sw_reader_bind(struct sw_reader *r, const struct sw_field *fields)
{
	struct sw_sheet *s = &r->sheet;

	for (; fields->name != NULL; fields++) {
		size_t column = sw_reader_column(r, fields->name);

		/* An absent field stays in the list until the first row, to look for its typos. */
		if (column != SW_NONE)
			r->header[column] = sw_arena_text(&r->arena, fields->name);
		else if (!r->check_typos || r->rows > 0)
			continue;
		*SW_PUSH(s->column, s->columns, s->room) = (struct sw_sheet_column){.field = fields,
		    .column = column,
		    .mandatory = column != SW_NONE && r->mandatory[column],
		    .is_number = sw_field_is_number(fields),
		    .is_list = sw_field_is_list(fields)};
	}
}

static bool
is_unknown(const struct sw_reader *r, size_t column)
{
	const char *name = r->header[column];

	for (size_t i = 0; i < r->sheet.columns; i++)
		if (r->sheet.column[i].column == column)
			return false;
	return !r->mandatory[column] && name[0] != '\0' && strncmp(name, "x_", 2) != 0 &&
	    (r->is_known == NULL || !r->is_known(name));
}

void
sw_reader_name_unknown(struct sw_reader *r, bool (*is_known)(const char *column))
{
	r->is_known = is_known;
	for (size_t c = 0; r->is_open && c < r->columns; c++)
		if (is_unknown(r, c))
			sw_warn(
			    "%s:%zu: %.80s: the column is ignored; begin a name of your own with x_",
			    r->lines.name, r->header_line, r->header[c]);
}

/* A misspelt column is an error, because the plan would silently use the default instead. */
static int
refuse_misspelt(const struct sw_reader *r, const struct sw_field *absent, struct sw_error *e)
{
	for (size_t c = 0; c < r->columns; c++)
		if (sw_spelling_is_typo(r->header[c], absent->name) && is_unknown(r, c) &&
		    !sw_upgrade_predates(r->lines.name, absent))
			return sw_fail(e,
			    "%s:%zu: %.80s: should this be '%s'%s? Begin a name of your own with x_",
			    r->lines.name, r->header_line, r->header[c], absent->name,
			    sw_spelling_unit(absent->name));
	return 0;
}

static int
drop_absent_fields(struct sw_reader *r, struct sw_error *e)
{
	struct sw_sheet *s = &r->sheet;
	size_t n = 0;

	for (size_t i = 0; i < s->columns; i++)
		if (s->column[i].column == SW_NONE &&
		    refuse_misspelt(r, s->column[i].field, e) == -1)
			return -1;
	for (size_t i = 0; i < s->columns; i++)
		if (s->column[i].column != SW_NONE)
			s->column[n++] = s->column[i];
	s->columns = n;
	return 0;
}

static int
refuse_cell_count(const struct sw_reader *r, size_t cells, struct sw_error *e)
{
	bool commas = r->dialect.separator == ',' && cells > r->columns;

	return sw_reader_fail(r, e, "the row has %zu cells, and the header %zu%s", cells,
	    r->columns, commas ? "; a cell that holds a comma needs quotes" : "");
}

static int
next_own_row(struct sw_reader *r, struct sw_error *e)
{
	char *line;
	size_t length;
	int got = sw_lines_next_filled(&r->lines, &line, &length, e);

	if (got != 1)
		return got;

	size_t cells = sw_lines_split(line, length, r->cell, r->width);

	if (cells == 0)
		return sw_reader_fail(r, e, SW_NUL_MESSAGE);
	if (cells < r->columns || cells > r->width)
		return refuse_cell_count(r, cells, e);
	for (size_t i = r->columns; i < cells; i++)
		if (r->cell[i][0] != '\0')
			return refuse_cell_count(r, i + 1, e);
	return 1;
}

static int
next_dialect_row(struct sw_reader *r, struct sw_error *e)
{
	struct sw_dialect *c = &r->dialect;
	int got = sw_dialect_read_row(c, &r->lines, e);

	if (got != 1)
		return got;
	if (c->count < r->columns || c->last_filled > (is_foreign(r) ? r->width : r->columns))
		return refuse_cell_count(r, c->count, e);
	/* In CSV even an empty extra cell is an error: a decimal comma may have shifted the row. */
	if (c->separator == ',' && c->count > r->width)
		return refuse_cell_count(r, c->count, e);
	if (!is_foreign(r) && !sw_spelling_is_utf8(c->text, c->size))
		return sw_reader_fail(r, e, NOT_UTF8);
	r->cell[0] = c->text;
	for (size_t i = 1; i < r->columns; i++)
		r->cell[i] = r->cell[i - 1] + strlen(r->cell[i - 1]) + 1;
	return 1;
}

/* Replaces a cell by its plain form, and parses that. */
static int
parse_other_form(struct sw_reader *r, struct sw_sheet_column *b, void *record,
    struct sw_arena *arena, struct sw_error *e)
{
	const struct sw_normalized *n = &b->cell;
	const char *name = b->field->name;

	r->cell[b->column] = sw_sheet_clean(&r->sheet, b, r->cell[b->column], r->lines.number);
	if (n->text[0] == '\0')
		return b->mandatory ? sw_reader_fail(r, e, "%s: the cell is empty", name) : 0;
	if (is_foreign(r) && !sw_spelling_is_utf8(n->text, strlen(n->text)))
		return sw_reader_fail(r, e, NOT_UTF8);
	if (sw_field_parse_plain(b->field, n->text, record, arena, e) == 0)
		return 0;
	if (n->is_ambiguous)
		sw_field_describe_ambiguous(n->text, n->separator, e);
	return sw_fail_in(e, "%s:%zu: %s", r->lines.name, r->lines.number, name);
}

/* Makes the cells adjacent again. Text that was borrowed from them stays where it was. */
static void
join_cells(struct sw_reader *r)
{
	size_t size = 0;

	for (size_t i = 0; i < r->columns; i++)
		size += strlen(r->cell[i]) + 1;

	char *to = r->joined = sw_grow(r->joined, &r->joined_room, size, 1);

	for (size_t i = 0; i < r->columns; i++) {
		const char *from = r->cell[i];

		r->cell[i] = to;
		to = stpcpy(to, from) + 1;
	}
}

/* The fast path, for a cell that is already in the plain form. Returns false for any other. */
static bool
parse_plain(struct sw_reader *r, struct sw_sheet_column *b, void *record, struct sw_arena *arena,
    struct sw_error *e)
{
	const char *text = r->cell[b->column];

	if (!b->is_number || b->field->type == SW_INT64)
		return text[0] != '\0' &&
		    !(b->is_list && (text[0] == '"' || sw_field_is_short_place(b->field, text))) &&
		    sw_field_parse_plain(b->field, text, record, arena, e) == 0;
	return sw_sheet_plain_number(&r->sheet, b, text) &&
	    sw_field_store(b->field, b->value, record);
}

static int
parse_cells(struct sw_reader *r, void *record, struct sw_arena *arena, struct sw_error *e)
{
	bool rewritten = false;

	for (size_t i = 0; i < r->sheet.columns; i++) {
		struct sw_sheet_column *b = &r->sheet.column[i];

		if ((r->cell[b->column][0] == '\0' && !b->mandatory) ||
		    (r->dialect.separator == 0 && parse_plain(r, b, record, arena, e)))
			continue;
		if (parse_other_form(r, b, record, arena, e) == -1)
			return -1;
		rewritten = true;
	}
	if (rewritten)
		join_cells(r);
	return 0;
}

static int
next_row(struct sw_reader *r, void *record, struct sw_arena *arena, bool kept, struct sw_error *e)
{
	if (r->rows == 0 && (!r->is_open || drop_absent_fields(r, e) == -1))
		return -1;

	int got = r->dialect.separator == 0 ? next_own_row(r, e) : next_dialect_row(r, e);

	if (got != 1)
		return got == 0 ? sw_sheet_check(&r->sheet, r->dialect.separator, &r->lines, e)
				: -1;
	if (kept && r->rows >= SW_MAX_ROWS)
		return sw_reader_fail(r, e, "more than %d rows", SW_MAX_ROWS);
	if (parse_cells(r, record, arena, e) == -1 ||
	    sw_sheet_check_row(&r->sheet, r->cell, r->columns, r->rows, &r->lines, e) == -1)
		return -1;
	r->rows++;
	return 1;
}

int
sw_reader_next(struct sw_reader *r, void *record, struct sw_arena *arena, struct sw_error *e)
{
	return next_row(r, record, arena, arena != NULL, e);
}

size_t
sw_reader_row_size(const struct sw_reader *r)
{
	const char *last = r->cell[r->columns - 1];

	return (size_t)(last - r->cell[0]) + strlen(last) + 1;
}

int
sw_reader_next_kept(
    struct sw_reader *r, void *record, const char **row, struct sw_arena *arena, struct sw_error *e)
{
	int got = next_row(r, record, NULL, true, e);

	if (got != 1)
		return got;
	*row = sw_arena_bytes(arena, r->cell[0], sw_reader_row_size(r));
	for (const struct sw_sheet_column *b = r->sheet.column;
	     b < r->sheet.column + r->sheet.columns; b++)
		if ((b->field->type == SW_NAME || b->field->type == SW_TEXT) &&
		    r->cell[b->column][0] != '\0')
			*(const char **)((char *)record + b->field->offset) =
			    *row + (r->cell[b->column] - r->cell[0]);
	return 1;
}

void
sw_reader_close(struct sw_reader *r)
{
	sw_lines_close(&r->lines);
	sw_index_free(&r->index);
	sw_sheet_free(&r->sheet);
	free(r->joined);
	sw_dialect_free(&r->dialect);
	sw_arena_free(&r->arena);
	*r = (struct sw_reader){0};
}
