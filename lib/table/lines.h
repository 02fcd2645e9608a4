/* The lines of a file or of standard input, plain or gzipped, in bounded memory. */
#ifndef SW_TABLE_LINES_H
#define SW_TABLE_LINES_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum { SW_MAX_LINE = 64 << 20 };

struct sw_lines {
	const char *name; /* for messages: the borrowed path, or "stdin" */
	size_t number;    /* of the line last returned, from 1 */
	struct gzFile_s *file;
	char *buffer;
	size_t start, end, room;
	bool drained;
};

/* NULL and "-" mean standard input. Close it even after a failure. */
int sw_lines_open(struct sw_lines *lines, const char *path, struct sw_error *e);

/*
 * Returns 1 and the next line, 0 at the end, or -1. The line has no LF, CRLF or byte-order mark,
 * ends with a NUL, and is the caller's to change until the next call.
 */
int sw_lines_next(struct sw_lines *lines, char **line, size_t *length, struct sw_error *e);

/* The same for the next line that is not blank. A NUL byte in it is an error. */
int sw_lines_next_text(struct sw_lines *lines, char **line, struct sw_error *e);

/* Also accepts a zeroed struct. */
void sw_lines_close(struct sw_lines *lines);

#endif
