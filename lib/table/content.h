/* A whole file in memory, to compare it with a copy or to put it back. */
#ifndef SW_TABLE_CONTENT_H
#define SW_TABLE_CONTENT_H

#include <stdbool.h>

#include "base/memory.h"

/* What a file holds. `data` ends with a NUL, and is NULL if the file is missing. */
struct sw_content {
	const char *data;
	size_t size;
};

/* Reads up to `most` bytes of a file into the arena. A missing file is no failure. */
int sw_content_load(struct sw_content *content, const char *path, size_t most,
    struct sw_arena *arena, struct sw_error *e);

/* Replaces a file by this content. */
int sw_content_store(struct sw_content content, const char *path, struct sw_error *e);

/* Whether a file is missing or only the beginning of its copy. */
bool sw_content_is_cut(struct sw_content file, struct sw_content copy);

/* What became of a damaged file, for a message: "missing", "empty" or "damaged". */
const char *sw_content_fault(struct sw_content file);

#endif
