/* A private folder for files that last only as long as one task. */
#ifndef SW_BASE_SCRATCH_H
#define SW_BASE_SCRATCH_H

#include "base/memory.h"

/* A zeroed one has no folder yet. */
struct sw_scratch {
	const char *folder;
	struct sw_arena arena;
};

/* Makes the folder under $TMPDIR or /tmp, unless it has been made. */
int sw_scratch_open(struct sw_scratch *scratch, struct sw_error *e);

/* The path of a file in it, valid until it is removed. */
const char *sw_scratch_path(struct sw_scratch *scratch, const char *name);

/* Removes the folder with its files. */
void sw_scratch_remove(struct sw_scratch *scratch);

#endif
