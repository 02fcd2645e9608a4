/* A table of `key` and `value` that holds one struct, a row for each of its fields. */
#ifndef SW_TABLE_KEYVALUE_H
#define SW_TABLE_KEYVALUE_H

#include "table/field.h"

/* Fill in the defaults first. An unknown or repeated key is an error; an empty value is none. */
int sw_keyvalue_read(const struct sw_field *fields, const char *path, void *record,
    struct sw_arena *arena, struct sw_error *e);

/* The fields' help texts go above the header, as comments. */
int sw_keyvalue_write(
    const struct sw_field *fields, const char *path, const void *record, struct sw_error *e);

#endif
