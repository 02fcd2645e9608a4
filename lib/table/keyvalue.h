/* Tables with the two columns `key` and `value`. Most hold one struct, a row for each field. */
#ifndef SW_TABLE_KEYVALUE_H
#define SW_TABLE_KEYVALUE_H

#include "table/writer.h"

struct sw_keyvalue {
	const char *key, *value; /* the value is NULL if its cell is empty */
	size_t line;
};

/*
 * Sets *rows to an array in the file's order, which the caller frees even after a failure. A
 * repeated key is an error. `strict` is as in struct sw_table.
 */
int sw_keyvalue_read_rows(const char *path, bool strict, struct sw_keyvalue **rows, size_t *count,
    struct sw_arena *arena, struct sw_error *e);

/*
 * Reads a struct from a file that a person may have written. Fill in the defaults first: an empty
 * value leaves its member alone. An unknown key is an error. With no text field, arena may be NULL.
 */
int sw_keyvalue_read(const struct sw_field *fields, const char *path, void *record,
    struct sw_arena *arena, struct sw_error *e);

/* The same for a file that one of our tools wrote: see sw_reader_open_strict. */
int sw_keyvalue_read_strict(const struct sw_field *fields, const char *path, void *record,
    struct sw_arena *arena, struct sw_error *e);

/* As sw_keyvalue_read, for a file that names commands: see sw_trust_open. */
int sw_keyvalue_read_trusted(const struct sw_field *fields, const char *path, void *record,
    struct sw_arena *arena, struct sw_error *e);

/* Writes a struct. The fields' help texts go above the header, as comments. */
int sw_keyvalue_write(
    const struct sw_field *fields, const char *path, const void *record, struct sw_error *e);
void sw_keyvalue_put(struct sw_writer *w, const struct sw_field *fields, const void *record);

#endif
