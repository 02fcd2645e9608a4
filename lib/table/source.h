/* The bytes of a file or of standard input: unpacked, and as UTF-8 if they were UTF-16. */
#ifndef SW_TABLE_SOURCE_H
#define SW_TABLE_SOURCE_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

enum {
	SW_SOURCE_ROOM = 1 << 17, /* the most that one read gives */
	SW_MAX_UNPACKED = 1 << 30,
};

struct sw_source;

/* Takes over the descriptor, even if it fails and returns NULL. */
struct sw_source *sw_source_open(int fd);

/* Returns how many bytes it put in `into`, 0 at the end, or -1. The caller adds the place. */
int sw_source_read(struct sw_source *source, char *into, struct sw_error *e);

/* Known after the first read. */
bool sw_source_is_utf16(const struct sw_source *source);

/* Also accepts NULL. */
void sw_source_close(struct sw_source *source);

#endif
