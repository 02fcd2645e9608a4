#include "table/dialect_detect.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/number.h"
#include "table/dialect_cells.h"
#include "table/dialect_names.h"

enum { MOST_LINES = 100, MOST_BYTES = 1 << 20 };

/* One way to read one line. */
struct reading {
	char separator;
	size_t named, filled, count;
};

struct line {
	const char *text;
	size_t length;
	struct reading best;
};

static size_t
cut_lines(const char *p, const char *end, struct line line[MOST_LINES])
{
	size_t n = 0;

	for (; p < end && n < MOST_LINES; n++) {
		const char *lf = memchr(p, '\n', (size_t)(end - p));
		size_t length = strnlen(p, (size_t)((lf != NULL ? lf : end) - p));

		while (length > 0 && p[length - 1] == '\r')
			length--;
		line[n] = (struct line){p, p[0] == '#' ? 0 : length};
		p = lf != NULL ? lf + 1 : end;
	}
	return n;
}

static struct reading
read_as(
    struct sw_cells *cells, const struct line *line, char separator, const struct sw_index *names)
{
	struct reading reading = {separator};

	cells->separator = separator;
	sw_cells_split(cells, line->text, line->length);
	for (size_t at = 0, next; at < cells->size; at = next) {
		next = at + strlen(cells->text + at) + 1;
		sw_spelling_tidy(cells->text + at);
		reading.named += sw_index_find(names, cells->text + at) != SW_NONE;
	}
	reading.named = reading.named < names->count ? reading.named : names->count;
	reading.filled = cells->filled;
	reading.count = cells->count;
	return reading;
}

static struct reading
read_best(struct sw_cells *cells, const struct line *line, const struct sw_index *names)
{
	struct reading best = read_as(cells, line, '\t', names), other;

	for (const char *s = ",;|"; *s != '\0'; s++) {
		if (memchr(line->text, *s, line->length) == NULL)
			continue;
		other = read_as(cells, line, *s, names);
		if (other.named != best.named ? other.named > best.named : other.count > best.count)
			best = other;
	}
	/* Any title is words between spaces, so only names can show that these are columns. */
	if (best.count == 1 && (other = read_as(cells, line, ' ', names)).named >= 2)
		best = other;
	return best;
}

static size_t
merit(const struct reading *reading)
{
	return 2 * reading->named + (reading->named > 0 && reading->separator != ' ');
}

static size_t
choose_header(const struct line *line, size_t lines)
{
	size_t header = 0, fullest = 0;

	for (size_t i = 0; i < lines; i++) {
		if (merit(&line[i].best) > merit(&line[header].best))
			header = i;
		if (line[i].best.filled > fullest)
			fullest = line[i].best.filled;
	}
	if (line[header].best.named == 0)
		while (fullest > 0 && 2 * line[header].best.filled <= fullest)
			header++;
	return header;
}

/* Details of an export are pairs of a label and a value, and a row of group names has no digits. */
static bool
looks_like_row(struct sw_cells *cells, const struct line *line, const struct reading *header)
{
	bool pair = header->count <= 2;
	double value;

	cells->separator = header->separator;
	sw_cells_split(cells, line->text, line->length);
	if (cells->count != header->count || cells->filled < (pair ? 2 : 3))
		return false;
	for (const char *p = cells->text; p < cells->text + cells->size; p += strlen(p) + 1)
		if (pair ? sw_number_parse(p, &value) : strpbrk(p, "0123456789") != NULL)
			return true;
	return false;
}

struct sw_dialect
sw_detect(const char *sample, size_t size, const struct sw_index *names)
{
	struct line line[MOST_LINES] = {0};
	struct sw_cells cells = {0};
	size_t lines = cut_lines(sample, sample + (size < MOST_BYTES ? size : MOST_BYTES), line);

	for (size_t i = 0; i < lines; i++)
		line[i].best = read_best(&cells, &line[i], names);

	size_t header = choose_header(line, lines);
	struct sw_dialect dialect = {line[header].best.separator, header, SW_NONE};

	for (size_t i = header; i-- > 0;)
		if (looks_like_row(&cells, &line[i], &line[header].best))
			dialect.stray = i;
	sw_cells_free(&cells);
	return dialect;
}
