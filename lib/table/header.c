/* The reader's first half: opening a table, choosing its dialect, and finding its columns. */
#include <stdlib.h>
#include <string.h>

#include "table/dialect_detect.h"
#include "table/dialect_names.h"
#include "table/reader.h"

/* Reads up to the first line that is not a comment. */
static int
first_line(struct sw_reader *r, const char *path, char **line, struct sw_error *e)
{
	int got;

	*r = (struct sw_reader){0};
	if (sw_lines_open(&r->lines, path, e) == -1)
		return -1;
	while ((got = sw_lines_next_text(&r->lines, line, e)) == 1 && (*line)[0] == '#')
		continue;
	if (got == 0)
		return sw_fail(e, "%s:%zu: no header: even an empty table has one", r->lines.name,
		    r->lines.number + 1);
	return got == 1 ? 0 : -1;
}

/* In a foreign table it is only an error to repeat a name that may be asked for. */
static int
index_names(struct sw_reader *r, const struct sw_index *likely, struct sw_error *e)
{
	for (size_t i = 0; i < r->columns; i++)
		if (sw_index_add(&r->index, r->header[i], i) != i && r->header[i][0] != '\0' &&
		    (!r->foreign || sw_index_find(likely, r->header[i]) != SW_NONE))
			return sw_reader_fail(r, e, "%.80s: the column is repeated", r->header[i]);
	/* A strict table keeps its names as they are, but "Weight" is still found as weight. */
	for (size_t i = 0; i < r->columns && r->cells.separator == 0; i++) {
		char *tidy = sw_arena_text(&r->arena, r->header[i]);

		sw_spelling_tidy(tidy);
		sw_index_add(&r->index, tidy, i);
	}
	return 0;
}

/* Takes the names from `count` cells that are each ended by a NUL. */
static int
take_names(struct sw_reader *r, const char *cell, size_t count, const struct sw_index *likely,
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
		r->header[i] = sw_arena_text(&r->arena, cell);
		if (r->cells.separator != 0)
			sw_spelling_tidy(r->header[i]);
		if (r->header[i][0] != '\0')
			r->columns = i + 1;
	}
	if (r->columns == 0)
		return sw_reader_fail(r, e, "no header: even an empty table has one");
	return index_names(r, likely, e);
}

static int
take_strict_header(struct sw_reader *r, char *line, struct sw_error *e)
{
	size_t count = 1;

	for (char *p = line; (p = strchr(p, '\t')) != NULL; count++)
		*p++ = '\0';
	return take_names(r, line, count, NULL, e);
}

static int
detect_header(struct sw_reader *r, char *line, const struct sw_index *likely, struct sw_error *e)
{
	const char *sample;
	size_t size, first = r->lines.number;

	if (line[strspn(line, "[ \t")] == '{' || strcmp(line, "[") == 0)
		return sw_reader_fail(r, e, "this is JSON; sw-import(1) has recipes for jq");
	if (sw_lines_look_ahead(&r->lines, line, strlen(line), SW_DETECT_BYTES, &sample, &size, e))
		return -1;

	struct sw_dialect dialect = sw_detect(sample, size, likely);

	if (dialect.stray != SW_NONE)
		return sw_fail(e, "%s:%zu: this looks like a row, but the header is on line %zu",
		    r->lines.name, first + dialect.stray, first + dialect.header);
	while (r->lines.number < first + dialect.header)
		if (sw_lines_next(&r->lines, &line, &size, e) == -1)
			return -1;
	if (strlen(line) != size)
		return sw_reader_fail(r, e, "a NUL byte: this is not UTF-8 text");
	r->cells.separator = dialect.separator;
	if (!sw_cells_split(&r->cells, line, size))
		return sw_reader_fail(r, e, "a quote in the header is not closed");
	if (take_names(r, r->cells.text, r->cells.count, likely, e) == -1)
		return -1;
	r->header_size = r->cells.size;
	r->header_text = sw_arena_copy(&r->arena, r->cells.text, r->cells.size);
	return 0;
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
open_table(
    struct sw_reader *r, const char *path, const char *required, bool detect, struct sw_error *e)
{
	struct sw_index names = {0};
	const char *name;
	char *line;
	bool mandatory;

	if (first_line(r, path, &line, e) == -1)
		return -1;

	/* Only a spreadsheet writes UTF-16, and it quotes cells even between tabs. */
	bool strict = !sw_source_is_utf16(r->lines.source) &&
	    (required[0] != '\0' || strchr(line, '\t') != NULL);

	for (const char *p = required; (name = next_required(r, &p, &mandatory)) != NULL;) {
		sw_index_add(&names, name, 0);
		strict = strict && has_cell(line, name);
	}

	r->strict = !detect;

	int status =
	    strict || !detect ? take_strict_header(r, line, e) : detect_header(r, line, &names, e);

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
	return open_table(r, path, required, true, e);
}

int
sw_reader_open_strict(
    struct sw_reader *r, const char *path, const char *required, struct sw_error *e)
{
	return open_table(r, path, required, false, e);
}

int
sw_reader_detect(struct sw_reader *r, const char *path, const struct sw_index *likely, bool foreign,
    struct sw_error *e)
{
	char *line;

	if (first_line(r, path, &line, e) == -1)
		return -1;
	r->foreign = foreign;
	return detect_header(r, line, likely, e);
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
		int likeness = r->mandatory[i] ? 0 : sw_spelling_likeness(r->header[i], name);

		if (likeness > best) {
			best = likeness;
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
