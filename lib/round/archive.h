/* Adding to archive.tsv, once for each job, whatever has become of it. See sw-archive(5). */
#ifndef SW_ROUND_ARCHIVE_H
#define SW_ROUND_ARCHIVE_H

#include "round/record.h"

/* Sets a torn last line aside, and puts the rows that were cut off back from the records. */
int sw_archive_repair(struct sw_state *state, const struct sw_record *latest, struct sw_error *e);

/* Adds the record's finished.tsv, and notes the archive's size and inode in *record. */
int sw_archive_append(struct sw_state *state, struct sw_record *record,
    const struct sw_record *latest, struct sw_error *e);

#endif
