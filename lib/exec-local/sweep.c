#include "exec-local/sweep.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "table/reader.h"
#include "table/spelling.h"

enum { LONGEST_COLUMN = 64 };

#define LARGEST_SWEEP 512e6 /* bytes in the commands and parameters of all rows together */

bool
sw_sweep_is(const struct sw_request *request)
{
	return request->columns != NULL && request->sweep == NULL;
}

/* The length of the name if the text begins with {name}, and otherwise 0. */
static size_t
name_length(const char *text)
{
	size_t length = 0;

	if (text[0] != '{')
		return 0;
	while (length <= LONGEST_COLUMN && strchr("{}", text[length + 1]) == NULL)
		length++;
	return text[length + 1] == '}' ? length : 0;
}

/* ${name} belongs to the shell, or to a program such as Hydra. */
static bool
follows_dollar(const char *word, const char *at)
{
	return at > word && at[-1] == '$';
}

/* The column for which the text begins with a placeholder, or SW_NONE. */
static size_t
column_at(const struct sw_sweep *sweep, const char *text)
{
	size_t length = name_length(text);

	for (size_t c = 0; length > 0 && c < sweep->columns; c++)
		if (strncmp(sweep->column[c], text + 1, length) == 0 &&
		    sweep->column[c][length] == '\0')
			return c;
	return SW_NONE;
}

/* Returns the length of the word with a row's values in it, and writes it unless `to` is NULL. */
static size_t
substitute(const struct sw_sweep *sweep, size_t row, const char *word, char *to)
{
	size_t length = 0;

	for (const char *start = word; *word != '\0' && length <= SW_REQUEST_BYTES;) {
		size_t c = follows_dollar(start, word) ? SW_NONE : column_at(sweep, word);
		const char *text = c == SW_NONE ? word : sweep->cell[row * sweep->columns + c];
		size_t size = c == SW_NONE ? 1 : strlen(text);

		for (size_t i = 0; to != NULL && i < size; i++)
			to[length + i] = text[i];
		length += size;
		word += c == SW_NONE ? 1 : strlen(sweep->column[c]) + 2;
	}
	return length;
}

static const char *
with_values(const struct sw_sweep *sweep, size_t row, const char *word, struct sw_arena *arena)
{
	char *text = sw_arena_alloc(arena, substitute(sweep, row, word, NULL) + 1);

	substitute(sweep, row, word, text);
	return text;
}

/* A small request must not be able to fill the disk, or keep a round busy. */
static int
check_size(const struct sw_sweep *sweep, struct sw_error *e)
{
	const struct sw_request *r = sweep->request;
	size_t template = strlen(r->command) + (r->output != NULL ? strlen(r->output) : 0);
	double total =
	    (double)sweep->rows * (double)(strlen(r->columns) + template * sweep->columns);

	for (size_t row = 0; row < sweep->rows && total <= LARGEST_SWEEP; row++) {
		size_t size = 0;

		for (const char **word = sweep->command; *word && size <= SW_REQUEST_BYTES; word++)
			size += substitute(sweep, row, *word, NULL);
		if (sweep->output != NULL)
			size += substitute(sweep, row, sweep->output, NULL);
		if (size > SW_REQUEST_BYTES / 4)
			return sw_fail(e, "row %zu: its command is too large", row + 1);
		total += (double)size;
	}
	return total <= LARGEST_SWEEP ? 0 : sw_fail(e, "the sweep is too large; split its table");
}

int
sw_sweep_open(struct sw_sweep *sweep, const struct sw_request *request, struct sw_arena *arena,
    struct sw_error *e)
{
	*sweep = (struct sw_sweep){request, .rows = 1};
	if (!sw_sweep_is(request))
		return 0;
	sweep->column = sw_request_unpack(request->columns, arena);
	sweep->cell = sw_request_unpack(request->rows, arena);
	sweep->command = sw_request_unpack(request->command, arena);
	sweep->output = sw_request_unpack(request->output, arena)[0];
	sweep->columns = sw_list_count(sweep->column);

	size_t cells = sw_list_count(sweep->cell);

	if (sweep->columns == 0 || cells == 0 || cells % sweep->columns != 0 ||
	    (sweep->rows = cells / sweep->columns) > SW_SWEEP_ROWS)
		return sw_fail(e, "rows: a sweep has 1 to %d rows, with a cell for each column",
		    SW_SWEEP_ROWS);
	if (strlen(request->job.name) > SW_SWEEP_NAME)
		return sw_fail(e, "job: a sweep's name has at most %d bytes", SW_SWEEP_NAME);
	return check_size(sweep, e);
}

struct sw_request
sw_sweep_row(const struct sw_sweep *sweep, size_t row, struct sw_arena *arena)
{
	struct sw_request request = *sweep->request;

	if (sweep->columns == 0)
		return request;

	size_t words = sw_list_count(sweep->command);
	const char **word = sw_arena_alloc(arena, (words + 1) * sizeof *word);
	const char **cell = sw_arena_alloc(arena, (sweep->columns + 1) * sizeof *cell);

	for (size_t i = 0; i < words; i++)
		word[i] = with_values(sweep, row, sweep->command[i], arena);
	if (sweep->output != NULL)
		request.output =
		    sw_request_pack_one(with_values(sweep, row, sweep->output, arena), arena);
	memcpy(cell, sweep->cell + row * sweep->columns, sweep->columns * sizeof *cell);
	request.command = sw_request_pack(word, arena);
	request.rows = sw_request_pack(cell, arena);
	request.sweep = request.job.name;
	request.job.name = sw_arena_printf(arena, "%s.%zu", request.sweep, row + 1);
	return request;
}

/* A name in braces in the command. */
struct placeholder {
	const char *typed;
	const char *spelt; /* as the reader would spell such a column */
	bool dollar;       /* it is ${name} */
};

struct placeholders {
	struct sw_notes *warnings;
	struct placeholder *item;
	size_t count;
	struct sw_index spelt;
};

static void
find_placeholders(struct placeholders *p, const char *const *word, struct sw_arena *arena)
{
	for (; *word != NULL; word++)
		for (const char *at = *word; *at != '\0'; at++) {
			if (name_length(at) == 0)
				continue;

			const char *typed = sw_arena_span(arena, at + 1, name_length(at));
			char *spelt = sw_arena_text(arena, typed);

			sw_spelling_normalize(spelt);
			sw_index_add(&p->spelt, spelt, p->count);
			*SW_APPEND(p->item, p->count, arena) =
			    (struct placeholder){typed, spelt, follows_dollar(*word, at)};
		}
}

/* The reader respells the columns of some dialects, so each takes its name from the command. */
static int
name_columns(const char **column, const struct sw_reader *r, const struct placeholders *p,
    struct sw_error *e)
{
	for (const struct placeholder *x = p->item; x < p->item + p->count; x++) {
		size_t c = x->dollar ? SW_NONE : sw_reader_column(r, x->spelt);

		if (c != SW_NONE && column[c] != NULL && strcmp(column[c], x->typed) != 0)
			return sw_reader_fail(r, e,
			    "{%s} and {%s} are one column; spell them alike", column[c], x->typed);
		if (c != SW_NONE)
			column[c] = x->typed;
	}
	return 0;
}

/* Other braces may be the command's own, as in awk '{print}', so only a likely typo is refused. */
static int
check_unknown(const char *const *column, const struct sw_reader *r, const struct placeholders *p,
    struct sw_error *e)
{
	for (const struct placeholder *x = p->item; x < p->item + p->count; x++) {
		size_t own = sw_reader_column(r, x->spelt);

		if (own != SW_NONE && column[own] == NULL)
			sw_notes_add(p->warnings, NULL, SW_WARNING,
			    "${%s} is left as it is; {%s} would be the column's value", x->typed,
			    x->typed);
		if (own != SW_NONE || x->dollar || !sw_request_name_ok(x->typed))
			continue;
		for (size_t c = 0; c < r->columns; c++)
			if (column[c] == NULL && sw_spelling_similarity(x->spelt, r->header[c]) > 0)
				return sw_reader_fail(r, e,
				    "{%s} is not a column, and the column %.80s is not used",
				    x->typed, r->header[c]);
		sw_notes_add(p->warnings, NULL, SW_WARNING,
		    "{%s} is not a column of %s, and is left as it is", x->typed, r->lines.name);
	}
	return 0;
}

/* A number as a spreadsheet with decimal commas saves it. Between tabs, 1,2 may well be a list. */
static bool
is_local_number(const char *cell, char separator)
{
	struct sw_normalized n = {0};

	sw_field_normalize(&n, &(struct sw_field){.type = SW_REAL}, cell);
	free(n.text);
	return n.is_number && n.separator == ',' &&
	    (separator == ';' || n.is_ambiguous || strncmp(cell, "0,0", 3) == 0);
}

static int
read_rows(struct sw_request *request, struct sw_reader *r, const struct placeholders *p,
    struct sw_arena *arena, struct sw_error *e)
{
	const char **column = sw_arena_alloc(arena, (r->columns + 1) * sizeof *column),
		   **cell = NULL;
	size_t cells = 0;
	bool named = false;
	int got;

	if (name_columns(column, r, p, e) == -1 || check_unknown(column, r, p, e) == -1)
		return -1;
	for (size_t c = 0; c < r->columns; c++)
		if (column[c] == NULL)
			column[c] = sw_arena_text(arena, r->header[c]);
	while ((got = sw_reader_next(r, NULL, NULL, e)) == 1) {
		if (cells == SW_SWEEP_ROWS * r->columns)
			return sw_reader_fail(r, e, "a sweep has at most %d rows", SW_SWEEP_ROWS);
		for (size_t c = 0; c < r->columns && !named; c++)
			if ((named = is_local_number(r->cell[c], r->dialect.separator)))
				sw_warn(
				    "%s:%zu: '%.80s' is passed on as it is, but looks like a number with a comma",
				    r->lines.name, r->lines.number, r->cell[c]);
		for (size_t c = 0; c < r->columns; c++)
			*SW_APPEND(cell, cells, arena) = sw_arena_text(arena, r->cell[c]);
	}
	if (got == -1 || cells == 0)
		return got == -1 ? -1 : sw_reader_fail(r, e, "the table has a header, but no row");
	*SW_APPEND(cell, cells, arena) = NULL;
	request->columns = sw_request_pack(column, arena);
	request->rows = sw_request_pack(cell, arena);
	return 0;
}

int
sw_sweep_read_table(struct sw_request *request, const char *path, const char *const *command,
    struct sw_notes *warnings, struct sw_arena *arena, struct sw_error *e)
{
	struct placeholders p = {warnings};
	struct sw_reader r;

	find_placeholders(&p, command, arena);
	find_placeholders(&p, sw_request_unpack(request->output, arena), arena);

	int status = sw_reader_detect(&r, path, &p.spelt, false, e);

	if (status == 0)
		status = read_rows(request, &r, &p, arena, e);
	sw_reader_close(&r);
	sw_index_free(&p.spelt);
	return status;
}

/* Writes up to 4 bytes for each of the word's, and 3 more. Returns the end. */
static char *
quote(char *to, const char *word)
{
	bool plain = word[0] != '\0', control = false;

	for (const unsigned char *p = (const unsigned char *)word; *p != '\0'; p++) {
		plain &= isalnum(*p) || strchr("_-+=/.,:@%", *p) != NULL;
		control |= iscntrl(*p) != 0;
	}
	if (plain)
		return stpcpy(to, word);
	to = stpcpy(to, control ? "$'" : "'");
	for (const unsigned char *p = (const unsigned char *)word; *p != '\0'; p++)
		if (control && (iscntrl(*p) || *p == '\'' || *p == '\\'))
			to += snprintf(to, sizeof "\\377", "\\%03o", *p);
		else if (*p == '\'')
			to = stpcpy(to, "'\\''");
		else
			*to++ = (char)*p;
	return stpcpy(to, "'");
}

const char *
sw_sweep_parameters(const struct sw_request *request, struct sw_arena *arena)
{
	if (request->columns == NULL || request->rows == NULL)
		return NULL;

	const char **column = sw_request_unpack(request->columns, arena);
	const char **cell = sw_request_unpack(request->rows, arena);
	char *text =
	    sw_arena_alloc(arena, 4 * (strlen(request->columns) + strlen(request->rows)) + 1);

	for (char *to = text; *column != NULL && *cell != NULL; column++, cell++)
		to = quote(stpcpy(quote(stpcpy(to, to > text ? " " : ""), *column), "="), *cell);
	return text;
}

const char *
sw_sweep_quote(const char *packed, struct sw_arena *arena)
{
	char *text = sw_arena_alloc(arena, 4 * strlen(packed) + 1), *to = text;

	for (const char **word = sw_request_unpack(packed, arena); *word != NULL; word++)
		to = quote(stpcpy(to, to > text ? " " : ""), *word);
	return text;
}
