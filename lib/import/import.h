/* The importers, their options, and the count of rows that they skipped or adjusted. */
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

/* Reads opt.path and, if it has no error, writes one of our tables to standard output. */
typedef int sw_importer(struct sw_import *im, struct sw_error *e);

/* Traces. csv, philly and helios have a row per job, in columns that --map can name. */
sw_importer sw_import_csv, sw_import_philly, sw_import_helios, sw_import_swf, sw_import_gavel,
    sw_import_sacct;

/* The logs of training frameworks, which become an epoch log. */
sw_importer sw_import_log, sw_import_lightning, sw_import_keras, sw_import_ultralytics,
    sw_import_tensorboard;

/* One of our own tables, however it was saved, which is written in the plain dialect. */
sw_importer sw_import_table;

/* What --map may name in a trace and in a log. */
extern const struct sw_field sw_import_csv_fields[], sw_import_log_fields[];

/* The input's name in messages. */
const char *sw_import_file(const struct sw_import *im);

/* Counts a row that is left out. The reason is borrowed, and is one of a few constants. */
void sw_import_skip(struct sw_import *im, size_t line, const char *reason);

/* The same for a row that is kept but adjusted, or with line 0 for the file as a whole. */
void sw_import_note(struct sw_import *im, size_t line, const char *reason);

/* Writes note[i] as a message for the user. */
void sw_import_explain(const struct sw_import *im, size_t i, struct sw_error *message);

void sw_import_free(struct sw_import *im);

#endif
