/* The lines of a file or of standard input, in bounded memory. It may be gzipped or UTF-16. */
#ifndef SW_TABLE_LINES_H
#define SW_TABLE_LINES_H

#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"

enum { SW_MAX_LINE = 64 << 20, SW_MAX_UNPACKED = 1 << 30 };

#define SW_NUL_MESSAGE "a NUL byte: this is not UTF-8 text"

struct sw_lines {
	const char *name; /* for messages: the borrowed path, or "stdin" */
	size_t number;    /* of the line last returned, from 1 */
	struct sw_source *source;
	uint64_t total; /* bytes read from it */
	char *utf16;    /* bytes that await the decoder; NULL unless the file is UTF-16 */
	size_t pending;
	iconv_t decoder;
	char *buffer;
	size_t start, end, room;
	bool at_eof;
	bool has_cr;  /* its first lines end with CR or CRLF */
	bool bare_cr; /* lines end with CR alone */
};

/* NULL and "-" mean standard input. Close it even after a failure. */
int sw_lines_open(struct sw_lines *lines, const char *path, struct sw_error *e);

/* The same for a file that nobody else may be able to change: see sw_trust_open. */
int sw_lines_open_trusted(struct sw_lines *lines, const char *path, struct sw_error *e);

/*
 * Returns 1 and the next line, 0 at the end, or -1. The line has no line end or byte-order mark,
 * ends with a NUL, and is the caller's to change until the next call.
 */
int sw_lines_next(struct sw_lines *lines, char **line, size_t *length, struct sw_error *e);

/* The same for the next line that is not blank. */
int sw_lines_next_filled(struct sw_lines *lines, char **line, size_t *length, struct sw_error *e);

/* The same, but a NUL byte in the line is an error. */
int sw_lines_next_text(struct sw_lines *lines, char **line, struct sw_error *e);

/*
 * Puts back the line just returned, which must be unchanged, and shows the text from there on:
 * that line, and at least `wanted` bytes if there are so many. It is valid until the next call.
 */
int sw_lines_look_ahead(struct sw_lines *lines, char *line, size_t wanted, const char **text,
    size_t *size, struct sw_error *e);

/* Cuts a line at tabs and stores the first `room` cells. Returns the count, or 0 for a NUL. */
size_t sw_lines_split(char *line, size_t length, char **cell, size_t room);

/* Fails with a message that begins with the file and the current line. */
#define sw_lines_fail(lines, e, ...)                                                               \
	(sw_error_set(e, __VA_ARGS__), sw_fail_in(e, "%s:%zu", (lines)->name, (lines)->number))

/* Also accepts a zeroed struct. */
void sw_lines_close(struct sw_lines *lines);

#endif
