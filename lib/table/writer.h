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
	bool is_report;
	bool unsynced; /* set by a caller that syncs many files at once afterwards */
	char *buffer;
	size_t used, room;
};

/* NULL and "-" mean standard output. Borrows path. A failure to open shows at the close too. */
struct sw_writer sw_writer_to(const char *path);

/* The same, if a failure must show at once. Then there is nothing to close. */
int sw_writer_open(struct sw_writer *w, const char *path, struct sw_error *e);

/*
 * The same for a table that people open in a spreadsheet. Text that would be a formula there, such
 * as a job named =1+1, gets an apostrophe in front.
 */
struct sw_writer sw_writer_to_report(const char *path);

/* The text that a cell of such a table stands for. */
const char *sw_report_text(const char *cell);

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

/* A cell for each argument: SW_PUT_NUMBERS(w, job->gpus, job->submit). */
#define SW_PUT_TEXTS(w, ...) SW_PUT_ALL(sw_put_texts, w, ((const char *[]){__VA_ARGS__}))
#define SW_PUT_NUMBERS(w, ...) SW_PUT_ALL(sw_put_numbers, w, ((double[]){__VA_ARGS__}))
#define SW_PUT_ALL(put, w, array) put(w, array, SW_COUNT(array))
void sw_put_texts(struct sw_writer *w, const char *const *text, size_t count);
void sw_put_numbers(struct sw_writer *w, const double *value, size_t count);

/* A whole row, such as a reader's header or cells. */
void sw_put_row(struct sw_writer *w, char *const *cell, size_t count);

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
