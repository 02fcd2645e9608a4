#include "table/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "table/spelling.h"

#define NO_HEADER "no header: even an empty table has one"
#define NOT_UTF8 "the text is not UTF-8; save the file as UTF-8"

/* A field, and the column that it is read from. */
struct sw_binding {
	const struct sw_field *field;
	size_t column; /* SW_NONE only until the first row */
	bool mandatory, is_number, is_list;
	struct sw_normalized normalized;
	struct sw_column_numbers numbers;
	double sum; /* of its numbers so far, to recognize a row of totals */
};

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
		r->own_dialect &= strcmp(name, cell) == 0;
		if (name[0] == '\0')
			continue;
		r->columns = i + 1;
		if (sw_index_add(&r->index, name, i) != i &&
		    (!r->foreign || sw_index_find(likely, name) != SW_NONE))
			return sw_reader_fail(r, e, "%.80s: the column is repeated", name);
	}
	return r->columns == 0 ? sw_reader_fail(r, e, NO_HEADER) : 0;
}

static int
read_own_header(struct sw_reader *r, char *line, struct sw_error *e)
{
	r->own_dialect = true;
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
	r->own_dialect &= r->dialect.separator == '\t';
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
	size_t length = strcspn(*list, "? ");
	const char *name = sw_arena_printf(&r->arena, "%.*s", (int)length, *list);

	*mandatory = (*list)[length] != '?';
	*list += length + strspn(*list + length, "? ");
	return length > 0 ? name : NULL;
}

static int
open_table(struct sw_reader *r, const char *path, const char *required, bool strict, bool trusted,
    struct sw_error *e)
{
	struct sw_index names = {0};
	const char *name;
	char *line;
	bool mandatory;

	if (first_line(r, path, trusted, &line, e) == -1)
		return -1;
	r->check_typos = !strict;

	/* Only a spreadsheet writes UTF-16, and it quotes cells even between tabs. */
	bool own = r->lines.utf16 == NULL && (required[0] != '\0' || strchr(line, '\t') != NULL);

	for (const char *p = required; (name = next_required(r, &p, &mandatory)) != NULL;) {
		sw_index_add(&names, name, 0);
		own = own && has_cell(line, name);
	}

	int status =
	    own || strict ? read_own_header(r, line, e) : read_other_header(r, line, &names, e);

	sw_index_free(&names);
	while (status == 0 && (name = next_required(r, &required, &mandatory)) != NULL) {
		size_t column = sw_reader_column(r, name);

		if (column == SW_NONE)
			return sw_reader_missing(r, name, e);
		r->mandatory[column] = mandatory;
	}
	return status;
}

int
sw_reader_open(struct sw_reader *r, const char *path, const char *required, struct sw_error *e)
{
	return open_table(r, path, required, false, false, e);
}

int
sw_reader_open_strict(
    struct sw_reader *r, const char *path, const char *required, struct sw_error *e)
{
	return open_table(r, path, required, true, false, e);
}

int
sw_reader_open_table(
    struct sw_reader *r, const struct sw_table *table, const char *path, struct sw_error *e)
{
	return open_table(r, path, table->required, table->strict, table->trusted, e);
}

int
sw_reader_detect(struct sw_reader *r, const char *path, const struct sw_index *likely, bool foreign,
    struct sw_error *e)
{
	char *line;

	if (first_line(r, path, false, &line, e) == -1)
		return -1;
	r->foreign = foreign;
	/* The header is ours if it is the first line, and has only plain names and tabs. */
	r->own_dialect = !foreign && r->lines.utf16 == NULL;

	size_t first = r->lines.number;
	int status = read_other_header(r, line, likely, e);

	r->own_dialect &= r->header_line == first;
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
	for (; fields->name != NULL; fields++) {
		size_t column = sw_reader_column(r, fields->name);

		if (column != SW_NONE)
			r->header[column] = sw_arena_text(&r->arena, fields->name);
		else if (!r->check_typos || r->rows > 0 || fields->recent)
			continue;
		r->binding =
		    sw_grow(r->binding, &r->binding_room, r->bindings + 1, sizeof *r->binding);
		r->binding[r->bindings++] = (struct sw_binding){.field = fields,
		    .column = column,
		    .mandatory = column != SW_NONE && r->mandatory[column],
		    .is_number = sw_field_is_number(fields),
		    .is_list = sw_field_is_list(fields),
		    .numbers = {.field = fields}};
	}
}

static bool
is_bound(const struct sw_reader *r, size_t column)
{
	for (size_t i = 0; i < r->bindings; i++)
		if (r->binding[i].column == column)
			return true;
	return r->mandatory[column];
}

void
sw_reader_name_unknown(const struct sw_reader *r, bool (*is_known)(const char *column))
{
	for (size_t c = 0; c < r->columns; c++)
		if (r->header[c][0] != '\0' && strncmp(r->header[c], "x_", 2) != 0 &&
		    !is_bound(r, c) && (is_known == NULL || !is_known(r->header[c])))
			sw_warn(
			    "%s:%zu: %.80s: the column is ignored; begin a name of your own with x_",
			    r->lines.name, r->header_line, r->header[c]);
}

/* A misspelt column is an error, because the plan would silently use the default instead. */
static int
refuse_misspelt(const struct sw_reader *r, const char *absent, struct sw_error *e)
{
	for (size_t c = 0; c < r->columns; c++)
		if (sw_spelling_is_typo(r->header[c], absent) && !is_bound(r, c))
			return sw_fail(e,
			    "%s:%zu: %.80s: should this be '%s'%s? Begin a name of your own with x_",
			    r->lines.name, r->header_line, r->header[c], absent,
			    sw_spelling_unit(absent));
	return 0;
}

static int
drop_absent_fields(struct sw_reader *r, struct sw_error *e)
{
	size_t n = 0;

	for (size_t i = 0; i < r->bindings; i++)
		if (r->binding[i].column == SW_NONE &&
		    refuse_misspelt(r, r->binding[i].field->name, e))
			return -1;
	for (size_t i = 0; i < r->bindings; i++)
		if (r->binding[i].column != SW_NONE)
			r->binding[n++] = r->binding[i];
	r->bindings = n;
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
	if (c->count < r->columns || c->last_filled > (r->foreign ? r->width : r->columns))
		return refuse_cell_count(r, c->count, e);
	/* In CSV even an empty extra cell is an error: a decimal comma may have shifted the row. */
	if (c->separator == ',' && c->count > r->width)
		return refuse_cell_count(r, c->count, e);
	if (!r->foreign && !sw_spelling_is_utf8(c->text, c->size))
		return sw_reader_fail(r, e, NOT_UTF8);
	r->cell[0] = c->text;
	for (size_t i = 1; i < r->columns; i++)
		r->cell[i] = r->cell[i - 1] + strlen(r->cell[i - 1]) + 1;
	return 1;
}

/* Replaces a cell by its plain form, and parses that. */
static int
parse_other_form(struct sw_reader *r, struct sw_binding *b, void *record, struct sw_arena *arena,
    struct sw_error *e)
{
	struct sw_normalized *n = &b->normalized;
	const char *name = b->field->name;

	sw_field_normalize(n, b->field, r->cell[b->column]);
	r->cell[b->column] = n->text;
	if (n->is_number) {
		sw_numbers_note(&r->numbers, &b->numbers, n, r->lines.number);
		b->sum += n->value;
	}
	if ((r->foreign && b->is_number && sw_field_is_na(n->text)) ||
	    (strcmp(name, "limit_s") == 0 && strcasecmp(n->text, "unlimited") == 0))
		n->text[0] = '\0';
	if (n->text[0] == '\0')
		return b->mandatory ? sw_reader_fail(r, e, "%s: the cell is empty", name) : 0;
	if (r->foreign && !sw_spelling_is_utf8(n->text, strlen(n->text)))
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

static bool
is_new_point(const struct sw_reader *r, const char *text, const char *end)
{
	if (end - text >= 5 && end - text <= 7 && end[-4] == '.' && text[0] != '0')
		return r->numbers.point.first.line == 0;
	return !r->numbers.point.is_decimal && strchr(text, '.') != NULL;
}

/* The fast path, for a cell that is already in the plain form. Returns false for any other. */
static bool
parse_plain(struct sw_reader *r, const struct sw_binding *b, void *record, struct sw_arena *arena,
    struct sw_error *e)
{
	const char *text = r->cell[b->column];
	double value;

	if (!b->is_number || b->field->type == SW_INT64)
		return text[0] != '\0' &&
		    !(b->is_list && (text[0] == '"' || sw_field_is_short_place(b->field, text))) &&
		    sw_field_parse_plain(b->field, text, record, arena, e) == 0;

	const char *end = sw_number_scan(text, &value);

	/* Decimal commas may follow, so note the first 2.5 and the first 1.234. */
	if (end != NULL && b->field->type != SW_INT && text[0] != '-' && is_new_point(r, text, end))
		return false;
	return end != NULL && *end == '\0' && sw_field_store(b->field, value, record);
}

static int
parse_cells(struct sw_reader *r, void *record, struct sw_arena *arena, struct sw_error *e)
{
	bool rewritten = false;

	for (size_t i = 0; i < r->bindings; i++) {
		struct sw_binding *b = &r->binding[i];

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

/* Under our own header a number can be ambiguous only if the table has decimal commas. */
static int
check_numbers(const struct sw_reader *r, struct sw_error *e)
{
	int status = sw_numbers_check(&r->numbers, r->dialect.separator, r->lines.name, e);

	for (size_t i = 0; status == 0 && !r->own_dialect && i < r->bindings; i++)
		status = sw_numbers_check_column(
		    &r->numbers, &r->binding[i].numbers, r->lines.name, r->foreign, e);
	return status;
}

/* Whether each of the row's numbers is the sum of those above. */
static bool
is_sum(const struct sw_reader *r)
{
	bool any = false;

	for (size_t i = 0; i < r->bindings; i++) {
		const struct sw_binding *b = &r->binding[i];

		if (!b->is_number || r->cell[b->column][0] == '\0')
			continue;
		if (fabs(b->sum - 2 * (b->normalized.is_number ? b->normalized.value : 0)) >
		    1e-9 * fabs(b->sum))
			return false;
		any = true;
	}
	return any;
}

/* Many a real row is the sum of those above, so only its label can make it a row of totals. */
static int
check_label(struct sw_reader *r, struct sw_error *e)
{
	const char *label = r->cell[0];

	if (label[0] == '#' && !r->foreign && r->check_typos)
		sw_warn(
		    "%s:%zu: '%.80s' is read as a row; # starts a comment only above the header",
		    r->lines.name, r->lines.number, label);
	if (r->own_dialect || r->rows == 0 ||
	    (strstr(label, "otal") == NULL && strstr(label, "OTAL") == NULL) || !is_sum(r))
		return 0;
	if (r->rows > 1 && (strcasecmp(label, "total") == 0 || strcasecmp(label, "totals") == 0))
		return sw_reader_fail(r, e, "this is a row of totals; remove it");
	sw_warn("%s:%zu: '%.80s' is read as a row, but looks like a sum of the rows above",
	    r->lines.name, r->lines.number, label);
	return 0;
}

static int
next_row(struct sw_reader *r, void *record, struct sw_arena *arena, bool kept, struct sw_error *e)
{
	if (r->rows == 0 && drop_absent_fields(r, e) == -1)
		return -1;

	int got = r->dialect.separator == 0 ? next_own_row(r, e) : next_dialect_row(r, e);

	if (got != 1)
		return got == 0 ? check_numbers(r, e) : -1;
	if (kept && r->rows >= SW_MAX_ROWS)
		return sw_reader_fail(r, e, "more than %d rows", SW_MAX_ROWS);
	if (parse_cells(r, record, arena, e) == -1 || check_label(r, e) == -1)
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
	for (const struct sw_binding *b = r->binding; b < r->binding + r->bindings; b++)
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
	for (size_t i = 0; i < r->bindings; i++)
		free(r->binding[i].normalized.text);
	free(r->binding);
	free(r->joined);
	sw_dialect_free(&r->dialect);
	sw_arena_free(&r->arena);
	*r = (struct sw_reader){0};
}
