/*
 * The one writer, for tables and any other output. A regular file is replaced whole or not at
 * all, and a name that ends in .gz is compressed. Errors are kept until sw_writer_close.
 */
#ifndef SW_TABLE_WRITER_H
#define SW_TABLE_WRITER_H

#include "table/field.h"

struct sw_writer {
	const char *name; /* for messages */
	char *target, *temporary;
	struct gzFile_s *gzip;
	int fd, error;
	bool in_row;
	bool unsynced; /* set by a caller that syncs many files at once afterwards */
	char *buffer;
	size_t used, room;
};

/* NULL and "-" mean standard output. Borrows path. After a failure there is nothing to close. */
int sw_writer_open(struct sw_writer *w, const char *path, struct sw_error *e);

/* Puts the file in place, synced. After a failure the file that was there is unchanged. */
int sw_writer_close(struct sw_writer *w, struct sw_error *e);

/* Closes without putting the file in place. Also accepts a zeroed or closed writer. */
void sw_writer_abandon(struct sw_writer *w);

/* Each of these writes one cell. A tab or line end in text becomes \t, \n or \r; NULL is empty. */
void sw_put_text(struct sw_writer *w, const char *text);
void sw_put_number(struct sw_writer *w, double value); /* NAN is empty */
void sw_put_field(struct sw_writer *w, const struct sw_field *field, const void *record);

/* A cell for each field: its name, or its value in the record. */
void sw_put_names(struct sw_writer *w, const struct sw_field *fields);
void sw_put_record(struct sw_writer *w, const struct sw_field *fields, const void *record);

/* Ends the row. */
void sw_put_end(struct sw_writer *w);

/* Bytes as they are: more of the current cell, or output that is not a table. */
void sw_write(struct sw_writer *w, const char *data, size_t size);
void sw_writef(struct sw_writer *w, const char *format, ...) SW_PRINTF(2, 3);
void sw_write_number(struct sw_writer *w, double value);

/* Writes a whole table from an array of records, each of `size` bytes. */
int sw_table_write(const struct sw_field *fields, const char *path, const void *records,
    size_t count, size_t size, struct sw_error *e);

#endif
