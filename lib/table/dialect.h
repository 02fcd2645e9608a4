/* Reads a table whose header is not in our own dialect: any separator, CSV quotes, titles. */
#ifndef SW_TABLE_DIALECT_H
#define SW_TABLE_DIALECT_H

#include "base/names.h"
#include "table/lines.h"

struct sw_dialect {
	char separator; /* a space stands for any run of blanks */
	char *text;     /* the cells of the current row, each ended by a NUL */
	size_t size, room;
	size_t count, filled; /* its cells, and those that are not empty */
	size_t last_filled;   /* the position of the last of those, from 1 */
	bool row_ended;
	struct csv_parser *parser;
	char *header; /* the header's cells, to recognize it if it is repeated */
	size_t header_size;
};

/*
 * Finds the separator and the header, and makes the header the current row of a zeroed *d. The
 * search starts at `line`, which was just read. The header is the first line with the most of
 * `names`. If no line has any, it is the first with over half the filled cells of the fullest.
 */
int sw_dialect_read_header(struct sw_dialect *d, struct sw_lines *lines, char *line,
    const struct sw_index *names, struct sw_error *e);

/* Returns 1 for a row, 0 at the end, or -1. Skips empty rows and repeats of the header. */
int sw_dialect_read_row(struct sw_dialect *d, struct sw_lines *lines, struct sw_error *e);

void sw_dialect_free(struct sw_dialect *d);

#endif
