/*
 * Reads another program's table into our fields. A map says which column holds each field, as in
 * "submit=queued_at:ms,gpus=n". Of several entries for a field, the first whose column exists is
 * used.
 */
#ifndef SW_IMPORT_MAPPING_H
#define SW_IMPORT_MAPPING_H

#include "import/import.h"
#include "table/reader.h"

enum { SW_MAPPING_FIELDS = 15 }; /* at most */

/* The arrays are indexed like `fields`. */
struct sw_mapping {
	struct sw_reader reader;
	const struct sw_field *fields;
	bool mapped[SW_MAPPING_FIELDS];
	bool given[SW_MAPPING_FIELDS];         /* by the user */
	const char *wanted[SW_MAPPING_FIELDS]; /* its column in the built-in map, or NULL */
	double unit_s[SW_MAPPING_FIELDS];
	struct sw_field bound[SW_MAPPING_FIELDS + 1];
	struct sw_arena arena;
};

/* Checks the form of a user's map, which may be NULL. */
int sw_mapping_check(const struct sw_field *fields, const char *map, struct sw_error *e);

/*
 * Opens the import's file. Fields that the user's map omits come from the built-in map of
 * opt.format. Close it even after a failure.
 */
int sw_mapping_open(struct sw_mapping *m, const struct sw_import *im, const struct sw_field *fields,
    struct sw_error *e);

/* Fails, naming the option to give, unless the field has a column. */
int sw_mapping_require(const struct sw_mapping *m, int field, struct sw_error *e);

/* As sw_reader_next, with times in seconds and text borrowed. Counts the import's rows. */
int sw_mapping_next(struct sw_mapping *m, struct sw_import *im, void *record, struct sw_error *e);

void sw_mapping_close(struct sw_mapping *m);

#endif
