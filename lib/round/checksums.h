/* Whether a record's files are as they were written: checksums.tsv of sw-record(5). */
#ifndef SW_ROUND_CHECKSUMS_H
#define SW_ROUND_CHECKSUMS_H

#include "os/files.h"

int sw_checksums_write(const char *folder, struct sw_arena *arena, struct sw_error *e);

/* The tables that are damaged or missing: of those in the comma list `only`, or with NULL of all.
 */
struct sw_dir_entries sw_checksums_damaged(
    const char *folder, const char *only, struct sw_arena *arena);

#endif
