#include "table/dialect.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "table/spelling.h"

/* How far the header is looked for. */
enum { SAMPLE_LINES = 100, MIN_SAMPLE_BYTES = 1 << 16, MAX_SAMPLE_BYTES = 1 << 20 };

/* A line that may be the header, split at one separator. */
struct header_candidate {
	const char *text;
	size_t length;
	char separator;
	size_t count, filled, named; /* cells: all, not empty, and holding an expected name */
};

static void
add_cell(void *data, size_t size, void *context)
{
	struct sw_dialect *d = context;

	if (size == 0 && d->separator == ' ')
		return;
	d->text = sw_grow(d->text, &d->room, d->size + size + 1, 1);
	d->count++;
	if (size > 0) {
		memcpy(d->text + d->size, data, size);
		d->filled++;
		d->last_filled = d->count;
	}
	d->size += size;
	d->text[d->size++] = '\0';
}

static void
end_row(int terminator, void *context)
{
	(void)terminator;
	((struct sw_dialect *)context)->row_ended = true;
}

static int
is_line_end(unsigned char byte)
{
	return byte == '\n';
}

/* Adds a line to the row. Returns 1 at its end, 0 within quotes, or -1 for a stray quote. */
static int
parse_line(struct sw_dialect *d, const char *line, size_t length)
{
	/* libcsv grows its buffer by this much. A fixed step would make a long cell slow. */
	csv_set_blk_size(d->parser, csv_get_buffer_size(d->parser) + length + 1);
	if (csv_parse(d->parser, line, length, add_cell, end_row, d) != length ||
	    csv_parse(d->parser, "\n", 1, add_cell, end_row, d) != 1)
		return -1;
	return d->row_ended;
}

static int
parse_first_line(struct sw_dialect *d, const char *line, size_t length, unsigned char quote)
{
	/* A parser that stopped within a row has to be reset. */
	if (!d->row_ended) {
		csv_free(d->parser);
		csv_init(d->parser, CSV_STRICT | CSV_REPALL_NL);
		csv_set_term_func(d->parser, is_line_end);
	}
	csv_set_delim(d->parser, (unsigned char)d->separator);
	csv_set_quote(d->parser, quote);
	d->size = d->count = d->filled = d->last_filled = 0;
	d->row_ended = false;
	return parse_line(d, line, length);
}

/* Begins a row, and returns whether it is complete. Quotes that break CSV's rules are text. */
static bool
split(struct sw_dialect *d, const char *line, size_t length, char separator)
{
	d->separator = separator;
	if (parse_first_line(d, line, length, '"') == -1)
		parse_first_line(d, line, length, '\0');
	return d->row_ended;
}

static struct header_candidate
try_separator(
    struct sw_dialect *d, struct header_candidate c, char separator, const struct sw_index *names)
{
	split(d, c.text, c.length, separator);
	c = (struct header_candidate){c.text, c.length, separator, d->count, d->filled};
	for (size_t at = 0, next; at < d->size && c.named < names->count; at = next) {
		next = at + strlen(d->text + at) + 1;
		sw_spelling_normalize(d->text + at);
		c.named += sw_index_find(names, d->text + at) != SW_NONE;
	}
	return c;
}

static struct header_candidate
best_separator(struct sw_dialect *d, const char *line, size_t length, const struct sw_index *names)
{
	struct header_candidate best = {line, length}, other;

	best = try_separator(d, best, '\t', names);
	for (const char *s = ",;|"; *s != '\0'; s++) {
		if (memchr(line, *s, length) == NULL)
			continue;
		other = try_separator(d, best, *s, names);
		if (other.named != best.named ? other.named > best.named : other.count > best.count)
			best = other;
	}
	/* A title has spaces too, so spaces separate columns only if that gives two known names. */
	if (best.count == 1 && (other = try_separator(d, best, ' ', names)).named >= 2)
		best = other;
	return best;
}

static size_t
score(const struct header_candidate *c)
{
	return 2 * c->named + (c->named > 0 && c->separator != ' ');
}

/* Fills in a candidate for each line of the sample, and returns the index of the header. */
static size_t
find_header(struct sw_dialect *d, const char *p, const char *end, const struct sw_index *names,
    struct header_candidate line[SAMPLE_LINES])
{
	size_t header = 0, fullest = 0;

	for (size_t i = 0; p < end && i < SAMPLE_LINES; i++) {
		const char *lf = memchr(p, '\n', (size_t)(end - p));
		size_t length = p[0] == '#' ? 0 : strnlen(p, (size_t)((lf != NULL ? lf : end) - p));

		while (length > 0 && p[length - 1] == '\r')
			length--;
		line[i] = best_separator(d, p, length, names);
		if (score(&line[i]) > score(&line[header]))
			header = i;
		if (line[i].filled > fullest)
			fullest = line[i].filled;
		p = lf != NULL ? lf + 1 : end;
	}
	if (line[header].named == 0)
		while (fullest > 0 && 2 * line[header].filled <= fullest)
			header++;
	return header;
}

/*
 * Whether a line above the header is data. "Exported;2026-03-01" is not, as it has only two
 * cells, and neither is a line of column groups, as it has no digit.
 */
static bool
looks_like_row(struct sw_dialect *d, const struct header_candidate *line,
    const struct header_candidate *header)
{
	bool narrow = header->count <= 2;
	double value;

	split(d, line->text, line->length, header->separator);
	if (d->count != header->count || d->filled < (narrow ? 2 : 3))
		return false;
	for (const char *p = d->text; p < d->text + d->size; p += strlen(p) + 1)
		if (narrow ? sw_number_parse(p, &value) : strpbrk(p, "0123456789") != NULL)
			return true;
	return false;
}

int
sw_dialect_read_header(struct sw_dialect *d, struct sw_lines *lines, char *line,
    const struct sw_index *names, struct sw_error *e)
{
	struct header_candidate candidate[SAMPLE_LINES] = {0};
	size_t size, first = lines->number;
	const char *sample;

	if (line[strspn(line, "[ \t")] == '{' || strcmp(line, "[") == 0)
		return sw_lines_fail(lines, e, "this is JSON; sw-import(1) has recipes for jq");
	if (sw_lines_look_ahead(lines, line, MIN_SAMPLE_BYTES, &sample, &size, e) == -1)
		return -1;
	d->parser = sw_alloc(1, sizeof *d->parser);
	size = size < MAX_SAMPLE_BYTES ? size : MAX_SAMPLE_BYTES;

	size_t header = find_header(d, sample, sample + size, names, candidate);

	for (size_t i = 0; i < header; i++)
		if (looks_like_row(d, &candidate[i], &candidate[header]))
			return sw_fail(e,
			    "%s:%zu: this looks like a row, but the header is on line %zu",
			    lines->name, first + i, first + header);
	while (lines->number < first + header)
		if (sw_lines_next(lines, &line, &size, e) == -1)
			return -1;
	if (strlen(line) != size)
		return sw_lines_fail(lines, e, SW_NUL_MESSAGE);
	if (!split(d, line, size, candidate[header].separator))
		return sw_lines_fail(lines, e, "a quote in the header is not closed");
	d->header = sw_alloc(d->size, 1);
	if ((d->header_size = d->size) > 0)
		memcpy(d->header, d->text, d->size);
	return 0;
}

/* Reads the further lines of a row that has a line end within quotes. */
static int
finish_quoted_row(struct sw_dialect *d, struct sw_lines *lines, size_t size, struct sw_error *e)
{
	size_t first = lines->number, length;
	char *line;
	int got, ended = 0;

	while (ended == 0 && (got = sw_lines_next(lines, &line, &length, e)) != 0) {
		if (got == -1)
			return -1;
		size += length + 1;
		ended =
		    size > SW_MAX_LINE || strlen(line) != length ? -1 : parse_line(d, line, length);
	}
	return ended == 1 ? 0 : sw_fail(e, "%s:%zu: a quote is not closed", lines->name, first);
}

int
sw_dialect_read_row(struct sw_dialect *d, struct sw_lines *lines, struct sw_error *e)
{
	char *line;
	int got;

	while ((got = sw_lines_next_text(lines, &line, e)) == 1) {
		if (!split(d, line, strlen(line), d->separator) &&
		    finish_quoted_row(d, lines, strlen(line), e) == -1)
			return -1;
		if (d->filled > 0 &&
		    (d->size != d->header_size || memcmp(d->text, d->header, d->size) != 0))
			break;
	}
	return got;
}

void
sw_dialect_free(struct sw_dialect *d)
{
	if (d->parser != NULL)
		csv_free(d->parser);
	free(d->parser);
	free(d->text);
	free(d->header);
}
