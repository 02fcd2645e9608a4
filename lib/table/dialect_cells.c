#include "table/dialect_cells.h"

#include <csv.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

enum { GROWTH = 1 << 16 }; /* libcsv's own step is so small that a long cell is slow */

static void
add_cell(void *data, size_t size, void *context)
{
	struct sw_cells *c = context;

	if (size == 0 && c->separator == ' ')
		return;
	c->text = sw_grow(c->text, &c->room, c->size + size + 1, 1);
	c->count++;
	if (size > 0) {
		memcpy(c->text + c->size, data, size);
		c->filled++;
		c->last_filled = c->count;
	}
	c->size += size;
	c->text[c->size++] = '\0';
}

static void
end_row(int terminator, void *context)
{
	(void)terminator;
	((struct sw_cells *)context)->ended = true;
}

static int
is_line_end(unsigned char byte)
{
	return byte == '\n';
}

/* A parser that stopped within a row is of no use for the next. */
static void
begin_row(struct sw_cells *c)
{
	if (c->parser == NULL)
		c->parser = sw_alloc(1, sizeof *c->parser);
	if (!c->ended) {
		csv_free(c->parser);
		csv_init(c->parser, CSV_STRICT | CSV_REPALL_NL);
		csv_set_term_func(c->parser, is_line_end);
		csv_set_blk_size(c->parser, GROWTH);
	}
	csv_set_delim(c->parser, (unsigned char)c->separator);
	c->size = c->count = c->filled = c->last_filled = 0;
	c->ended = false;
}

int
sw_cells_continue(struct sw_cells *cells, const char *line, size_t length)
{
	if (csv_parse(cells->parser, line, length, add_cell, end_row, cells) != length ||
	    csv_parse(cells->parser, "\n", 1, add_cell, end_row, cells) != 1)
		return -1;
	return cells->ended;
}

bool
sw_cells_split(struct sw_cells *cells, const char *line, size_t length)
{
	begin_row(cells);

	int got = sw_cells_continue(cells, line, length);

	if (got != -1)
		return got == 1;
	begin_row(cells);
	csv_set_quote(cells->parser, '\0');
	sw_cells_continue(cells, line, length);
	csv_set_quote(cells->parser, '"');
	return true;
}

void
sw_cells_free(struct sw_cells *cells)
{
	if (cells->parser != NULL)
		csv_free(cells->parser);
	free(cells->parser);
	free(cells->text);
	*cells = (struct sw_cells){0};
}
