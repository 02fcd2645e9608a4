/* The importers, their options, and the count of rows that they skipped or adjusted. */
#ifndef SW_IMPORT_IMPORT_H
#define SW_IMPORT_IMPORT_H

#include "base/names.h"
#include "table/field.h"

/* The options of sw-import(1). What is not given is NULL, NAN or -1. */
struct sw_import_options {
	const char *format, *path, *map, *throughputs, *job, *zone;
	const char *output; /* the trace's file; NULL is standard output */
	int batch, first_epoch;
	double epoch_s;
	bool reveal, preemptible;
};

extern const struct sw_import_options sw_import_defaults;

/* Zero it, and fill in the options. */
struct sw_import {
	struct sw_import_options opt;
	size_t rows;       /* of data read so far; the importer counts them */
	double origin;     /* the time in the input at which the trace begins */
	bool has_requests; /* from sacct: the dump has ReqTRES */
	struct sw_import_note *note;
	struct sw_workload_job *job; /* see import/workload.h */
	const char **text;           /* each text of theirs once, numbered by `texts` */
	size_t notes, jobs, job_room;
	struct sw_index names, texts;
	struct sw_arena arena;
};

/* Reads opt.path and, if it has no error, writes one of our tables to standard output. */
typedef int sw_importer(struct sw_import *im, struct sw_error *e);

/* Traces. The first is for every format with a row per job, in columns that --map can name. */
sw_importer sw_import_csv, sw_import_swf, sw_import_gavel, sw_import_sacct;

/* The log of any training framework, which becomes an epoch log. */
sw_importer sw_import_log;

/* One of our own tables, however it was saved, which is written in the plain dialect. */
sw_importer sw_import_table;

/* What --map may name in a trace and in a log. */
extern const struct sw_field sw_import_csv_fields[], sw_import_log_fields[];

/* The input's name in messages. */
const char *sw_import_file(const struct sw_import *im);

/* Fails with a message that begins with that name and a line. */
#define sw_import_fail(im, line, e, ...)                                                           \
	(sw_error_set(e, __VA_ARGS__), sw_fail_in(e, "%s:%zu", sw_import_file(im), line))

/* Counts a row that is left out. The reason is borrowed, and is one of a few constants. */
void sw_import_skip(struct sw_import *im, size_t line, const char *reason);

/* The same for a row that is kept but adjusted, or with line 0 for the file as a whole. */
void sw_import_note(struct sw_import *im, size_t line, const char *reason);

/* Warns of all that was counted, and frees the rest. */
void sw_import_close(struct sw_import *im);

#endif
