/* Tables with the two columns `key` and `value`. Most hold one struct, a row for each field. */
#ifndef SW_TABLE_KEYVALUE_H
#define SW_TABLE_KEYVALUE_H

#include "table/writer.h"

struct sw_keyvalue {
	const char *key, *value; /* the value is NULL if its cell is empty */
	size_t line;
};

enum sw_reading {
	SW_AS_SAVED, /* a person may have written the file */
	SW_STRICT,   /* one of our tools wrote it: see sw_reader_open_strict */
	SW_TRUSTED,  /* a person wrote it, and it names commands: see sw_trust_open */
};

/* Returns the rows as sw_rows_read does. A repeated key is an error. */
struct sw_keyvalue *sw_keyvalue_read_rows(const char *path, enum sw_reading how, size_t *count,
    struct sw_arena *arena, struct sw_error *e);

/*
 * Reads a struct. Fill in the defaults first: an empty value leaves its member alone. An unknown
 * key is an error. With no text field, arena may be NULL.
 */
int sw_keyvalue_read(const struct sw_field *fields, const char *path, enum sw_reading how,
    void *record, struct sw_arena *arena, struct sw_error *e);

/* Writes a struct. The fields' help texts go above the header, as comments. */
int sw_keyvalue_write(
    const struct sw_field *fields, const char *path, const void *record, struct sw_error *e);
void sw_keyvalue_put(struct sw_writer *w, const struct sw_field *fields, const void *record);

#endif
