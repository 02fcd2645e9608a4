/* Cuts lines into cells as spreadsheets write them: with any separator, quotes and padding. */
#ifndef SW_TABLE_DIALECT_CELLS_H
#define SW_TABLE_DIALECT_CELLS_H

#include <stdbool.h>
#include <stddef.h>

/* A zeroed struct is ready once it has a separator. A space stands for any run of blanks. */
struct sw_cells {
	char separator;
	char *text; /* the row's cells, each ended by a NUL */
	size_t size, count;
	size_t filled;      /* how many are not empty */
	size_t last_filled; /* the count up to the last of those */

	size_t room;
	bool ended;
	struct csv_parser *parser;
};

/*
 * Begins a row with a line that holds no NUL. Returns false if a quoted cell goes on in the next
 * line. If its quotes are not those of CSV, they are taken as text.
 */
bool sw_cells_split(struct sw_cells *cells, const char *line, size_t length);

/* Adds the next line to such a row. Returns 1 if that ends it, 0 if not, -1 for a stray quote. */
int sw_cells_continue(struct sw_cells *cells, const char *line, size_t length);

void sw_cells_free(struct sw_cells *cells);

#endif
