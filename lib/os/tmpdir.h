/* A private folder for files that last only as long as one task. */
#ifndef SW_OS_TMPDIR_H
#define SW_OS_TMPDIR_H

#include <stdbool.h>

#include "base/memory.h"

/* A zeroed one has no folder yet. */
struct sw_tmpdir {
	const char *folder;
	struct sw_arena arena;
};

/* Makes the folder under $TMPDIR or /tmp, unless it has been made. */
int sw_tmpdir_open(struct sw_tmpdir *scratch, struct sw_error *e);

/* The path of a file in it, valid until it is removed. */
const char *sw_tmpdir_path(struct sw_tmpdir *scratch, const char *name);

/* Whether a path lies in such a folder. Nothing there needs to outlast a power cut. */
bool sw_tmpdir_holds(const char *path);

/* Removes the folder with its files. */
void sw_tmpdir_remove(struct sw_tmpdir *scratch);

#endif
