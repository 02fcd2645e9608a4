/* Whether a record's files are as they were written: checksums.tsv of sw-record(5). */
#ifndef SW_ROUND_CHECKSUMS_H
#define SW_ROUND_CHECKSUMS_H

#include "os/files.h"

int sw_checksums_write(const char *folder, struct sw_error *e);

/*
 * The names of the record's tables that are damaged or missing, in the arena. If `only` is not
 * NULL, just the names in that list, which ends with NULL, are looked at.
 */
struct sw_dir_entries sw_checksums_damaged(
    const char *folder, const char *const *only, struct sw_arena *arena);

#endif
