/* The reader's second half: rows, and their cells as fields. */
#include "table/reader.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "table/dialect_names.h"
#include "table/dialect_normalize.h"

struct sw_binding {
	const struct sw_field *field;
	size_t column; /* SW_NONE only until the first row */
	bool mandatory, is_number, is_real, is_list;
	double sum, last;             /* of a number's column, to know a row of totals */
	bool not_days, long_fraction; /* of a column of times, to know day numbers */
	struct sw_normalized mended;
	struct sw_column_marks marks;
};

void
sw_reader_bind(struct sw_reader *r, const struct sw_field *fields)
{
	for (; fields->name != NULL; fields++) {
		size_t column = sw_reader_column(r, fields->name);

		if (column != SW_NONE)
			r->header[column] = sw_arena_text(&r->arena, fields->name);
		else if (r->foreign || r->strict || r->rows > 0)
			continue;
		r->binding =
		    sw_grow(r->binding, &r->binding_room, r->bindings + 1, sizeof *r->binding);
		r->binding[r->bindings++] = (struct sw_binding){.field = fields,
		    .column = column,
		    .mandatory = column != SW_NONE && r->mandatory[column],
		    .is_number = sw_field_is_number(fields),
		    .is_real = sw_field_is_number(fields) && fields->type != SW_INT,
		    .is_list = sw_normalize_is_list(fields),
		    .marks = {.field = fields}};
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

/* To pass a misspelt column on would be to plan with the default, and say nothing. */
static int
refuse_slip(const struct sw_reader *r, const char *absent, struct sw_error *e)
{
	for (size_t c = 0; c < r->columns; c++)
		if ((sw_spelling_is_slip(r->header[c], absent) ||
			sw_spelling_is_synonym(r->header[c], absent)) &&
		    !is_bound(r, c))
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
		if (r->binding[i].column == SW_NONE && refuse_slip(r, r->binding[i].field->name, e))
			return -1;
	for (size_t i = 0; i < r->bindings; i++)
		if (r->binding[i].column != SW_NONE)
			r->binding[n++] = r->binding[i];
	r->bindings = n;
	return 0;
}

/* Cuts a line at its tabs, keeping at most `room` cells. Returns their number, or 0 for a NUL. */
static size_t
split(char *line, size_t length, char **cell, size_t room)
{
	size_t n = 0;

	for (char *p = line;; *p++ = '\0') {
		if (n < room)
			cell[n] = p;
		n++;
		while ((unsigned char)*p > '\t' || (*p != '\t' && *p != '\0'))
			p++;
		if (*p == '\0')
			return p == line + length ? n : 0;
	}
}

static int
refuse_ragged(const struct sw_reader *r, size_t cells, struct sw_error *e)
{
	bool commas = r->cells.separator == ',' && cells > r->columns;

	return sw_reader_fail(r, e, "the row has %zu cells, and the header %zu%s", cells,
	    r->columns, commas ? "; a cell that holds a comma needs quotes" : "");
}

static int
next_strict_row(struct sw_reader *r, struct sw_error *e)
{
	char *line;
	size_t length;
	int got = sw_lines_next_filled(&r->lines, &line, &length, e);

	if (got != 1)
		return got;

	size_t cells = split(line, length, r->cell, r->width);

	if (cells == 0)
		return sw_reader_fail(r, e, "a NUL byte: this is not UTF-8 text");
	if (cells < r->columns || cells > r->width)
		return refuse_ragged(r, cells, e);
	for (size_t i = r->columns; i < cells; i++)
		if (r->cell[i][0] != '\0')
			return refuse_ragged(r, i + 1, e);
	return 1;
}

/* Reads on to the end of a quoted cell that holds line ends. */
static int
finish_quoted_row(struct sw_reader *r, size_t size, struct sw_error *e)
{
	size_t first = r->lines.number, length;
	char *line;
	int got, ended = 0;

	while (ended == 0 && (got = sw_lines_next(&r->lines, &line, &length, e)) != 0) {
		if (got == -1)
			return -1;
		size += length + 1;
		ended = size > SW_MAX_LINE || strlen(line) != length
		    ? -1
		    : sw_cells_continue(&r->cells, line, length);
	}
	return ended == 1 ? 0 : sw_fail(e, "%s:%zu: a quote is not closed", r->lines.name, first);
}

static int
refuse_encoding(const struct sw_reader *r, struct sw_error *e)
{
	return sw_reader_fail(r, e, "the text is not UTF-8; save the file as UTF-8");
}

/* Rows of bare separators, and the header again, are passed over. */
static int
next_detected_row(struct sw_reader *r, struct sw_error *e)
{
	struct sw_cells *c = &r->cells;
	char *line;

	do {
		int got = sw_lines_next_text(&r->lines, &line, e);

		if (got != 1)
			return got;
		if (!sw_cells_split(c, line, strlen(line)) && finish_quoted_row(r, strlen(line), e))
			return -1;
	} while (c->filled == 0 ||
	    (c->size == r->header_size && memcmp(c->text, r->header_text, c->size) == 0));
	if (c->count < r->columns || c->last_filled > (r->foreign ? r->width : r->columns))
		return refuse_ragged(r, c->count, e);
	/* Between commas, an empty cell too many may be one that a decimal comma pushed out. */
	if (c->separator == ',' && c->count > r->width)
		return refuse_ragged(r, c->count, e);
	if (!r->foreign && !sw_spelling_is_utf8(c->text, c->size))
		return refuse_encoding(r, e);
	r->cell[0] = c->text;
	for (size_t i = 1; i < r->columns; i++)
		r->cell[i] = r->cell[i - 1] + strlen(r->cell[i - 1]) + 1;
	return 1;
}

/* A spreadsheet may save a date as its days since 1900, with the time of day as a long fraction. */
static void
note_moment(struct sw_binding *b)
{
	enum { YEAR_1990 = 32874, YEAR_2100 = 73051 };

	b->not_days |= b->last < YEAR_1990 || b->last > YEAR_2100;
	b->long_fraction |= b->last != sw_number_round(b->last, 3);
}

static int
refuse_days(const struct sw_reader *r, struct sw_error *e)
{
	for (size_t i = 0; i < r->bindings; i++)
		if (r->binding[i].long_fraction && !r->binding[i].not_days)
			return sw_fail(e,
			    "%s: %.80s: these look like a spreadsheet's day numbers; %s",
			    r->lines.name, r->binding[i].field->name,
			    r->foreign
				? "give the column's unit in --map, as :d or :s"
				: "write dates like 2026-01-31 09:30, or seconds to 3 places");
	return 0;
}

/* Puts the plain form of a cell in its place, and parses that. */
static int
mend_cell(struct sw_reader *r, struct sw_binding *b, void *record, struct sw_arena *arena,
    struct sw_error *e)
{
	struct sw_normalized *m = &b->mended;
	const char *name = b->field->name;

	sw_normalize(m, b->field, r->cell[b->column]);
	r->cell[b->column] = m->text;
	b->last = 0;
	if (m->is_number && sw_number_parse(m->text, &b->last))
		sw_marks_note(&r->marks, &b->marks, m->text, m->mark, r->lines.number);
	if (m->is_number && b->field->type == SW_TIME && r->cells.separator != 0)
		note_moment(b);
	if ((r->foreign && b->is_number && sw_normalize_is_missing(m->text)) ||
	    (strcmp(name, "limit_s") == 0 && strcasecmp(m->text, "unlimited") == 0))
		m->text[0] = '\0';
	if (m->text[0] == '\0')
		return b->mandatory ? sw_reader_fail(r, e, "%s: the cell is empty", name) : 0;
	if (r->foreign && !sw_spelling_is_utf8(m->text, strlen(m->text)))
		return refuse_encoding(r, e);
	if (sw_field_parse_plain(b->field, m->text, record, arena, e) == 0)
		return 0;
	if (m->mark != 0 && sw_marks_is_doubtful(m->text))
		sw_marks_describe(m->text, m->mark, e);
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

/* Most cells are numbers in our own form, and take this short way. */
static bool
parse_plain_cell(struct sw_binding *b, const char *text, void *record, struct sw_arena *arena,
    struct sw_error *e)
{
	if (!b->is_number || b->field->type == SW_INT64)
		return text[0] != '\0' && !(b->is_list && text[0] == '"') &&
		    sw_field_parse_plain(b->field, text, record, arena, e) == 0;

	const char *end = sw_number_scan(text, &b->last);

	return end != NULL && *end == '\0' && sw_field_store(b->field, b->last, record);
}

static int
parse_cells(struct sw_reader *r, void *record, struct sw_arena *arena, struct sw_error *e)
{
	bool strict = r->cells.separator == 0, any_mended = false;

	for (struct sw_binding *b = r->binding, *end = b + r->bindings; b < end; b++) {
		const char *text = r->cell[b->column];

		if (text[0] == '\0' && !b->mandatory)
			continue;
		if (strict && parse_plain_cell(b, text, record, arena, e)) {
			if (!r->strict && b->is_real && !sw_marks_know_point(&r->marks))
				sw_marks_note(&r->marks, &b->marks, text, '.', r->lines.number);
		} else if (mend_cell(r, b, record, arena, e) == 0) {
			any_mended = true;
		} else {
			return -1;
		}
		b->sum += b->last;
	}
	if (any_mended)
		join_cells(r);
	return 0;
}

/* Once all the rows are known: fails if a number could be read in two ways. */
static int
settle_marks(const struct sw_reader *r, struct sw_error *e)
{
	const struct sw_doubt *doubt = sw_marks_doubt(&r->marks, r->cells.separator);

	for (size_t i = 0; doubt == NULL && i < r->bindings; i++)
		doubt = sw_marks_column_doubt(&r->marks, &r->binding[i].marks);
	if (doubt == NULL)
		return refuse_days(r, e);
	sw_marks_describe(doubt->number, doubt->mark, e);
	return sw_fail_in(e, "%s:%zu: %s", r->lines.name, doubt->line, doubt->column);
}

/* Whether the row is labelled as a total, and each of its numbers is the sum of those above. */
static bool
is_total(const struct sw_reader *r)
{
	const char *label = r->cell[0];
	bool any = false;

	if ((label[0] != 'T' && label[0] != 't') || r->rows < 2 ||
	    (strcasecmp(label, "total") != 0 && strcasecmp(label, "totals") != 0))
		return false;
	for (size_t i = 0; i < r->bindings; i++) {
		const struct sw_binding *b = &r->binding[i];

		if (!b->is_number || r->cell[b->column][0] == '\0')
			continue;
		if (fabs(b->sum - 2 * b->last) > 1e-9 * fabs(b->sum))
			return false;
		any = true;
	}
	return any;
}

int
sw_reader_next(struct sw_reader *r, void *record, struct sw_arena *arena, struct sw_error *e)
{
	if (r->rows == 0 && drop_absent_fields(r, e) == -1)
		return -1;

	int got = r->cells.separator == 0 ? next_strict_row(r, e) : next_detected_row(r, e);

	if (got != 1)
		return got == 0 ? settle_marks(r, e) : -1;
	if (arena != NULL && r->rows >= SW_MAX_ROWS)
		return sw_reader_fail(r, e, "more than %d rows", SW_MAX_ROWS);
	if (r->bindings > 0 && parse_cells(r, record, arena, e) == -1)
		return -1;
	if (!r->strict && is_total(r))
		return sw_reader_fail(r, e, "this is a row of totals; remove it");
	r->rows++;
	return 1;
}

size_t
sw_reader_row_size(const struct sw_reader *r)
{
	const char *last = r->cell[r->columns - 1];

	return (size_t)(last - r->cell[0]) + strlen(last) + 1;
}

void
sw_reader_close(struct sw_reader *r)
{
	sw_lines_close(&r->lines);
	sw_index_free(&r->index);
	for (size_t i = 0; i < r->bindings; i++)
		free(r->binding[i].mended.text);
	free(r->binding);
	free(r->joined);
	sw_cells_free(&r->cells);
	sw_arena_free(&r->arena);
	*r = (struct sw_reader){0};
}
