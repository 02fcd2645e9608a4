/* What every importer shares: its options, and the count of rows that it skipped or adjusted. */
#ifndef SW_IMPORT_IMPORT_H
#define SW_IMPORT_IMPORT_H

#include "table/field.h"

/* The options of sw-import(1). What is not given is NULL, NAN or -1. */
struct sw_import_options {
	const char *path, *map, *throughputs, *job;
	const char *output; /* the trace's file; NULL is standard output */
	int batch, first_epoch;
	double epoch_s;
	bool reveal, preemptible;
};

extern const struct sw_import_options sw_import_defaults;

struct sw_import_note {
	const char *reason;
	bool skipped;
	size_t rows, line; /* how many, and the first; a line of 0 means the whole file */
};

/* Zero it, and fill in the options. */
struct sw_import {
	struct sw_import_options opt;
	size_t rows; /* of data read so far; the importer counts them */
	struct sw_import_note *note;
	size_t notes, room;
	struct sw_arena arena;
};

/* Reads opt.path and, if all of it is sound, writes one of our tables to standard output. */
typedef int sw_importer(struct sw_import *im, struct sw_error *e);

/* The input's name in messages. */
const char *sw_import_file(const struct sw_import *im);

/* Counts a row that is left out. The reason is borrowed, and is one of a few constants. */
void sw_import_skip(struct sw_import *im, size_t line, const char *reason);

/* The same for a row that is kept but adjusted, or with line 0 for the file as a whole. */
void sw_import_note(struct sw_import *im, size_t line, const char *reason);

/* Words note[i] for the user. */
void sw_import_explain(const struct sw_import *im, size_t i, struct sw_error *message);

void sw_import_free(struct sw_import *im);

#endif
