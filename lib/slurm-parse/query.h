/*
 * Rows from a Slurm command. Slurm escapes nothing, and users write some of the fields, so each
 * field is ended by a mark that is drawn afresh for every call.
 */
#ifndef SW_SLURM_PARSE_QUERY_H
#define SW_SLURM_PARSE_QUERY_H

#include "base/memory.h"
#include "slurm-parse/command.h"

enum { SW_QUERY_COLUMNS = 48 };

/* A zeroed answer is closed. */
struct sw_query {
	const char *command;
	const char *const *name;
	size_t columns, number; /* the row's number, from 1 after the header */
	char *cell[SW_QUERY_COLUMNS];
	char *next;
	char mark[20];
	struct sw_call call;
};

/*
 * Runs squeue, sinfo, sprio or sacct with these arguments, and asks it for these fields; a field
 * such as %i is one of the short format. Both lists end with NULL and are borrowed. Close the
 * answer even after a failure.
 */
int sw_query_ask(struct sw_query *a, const char *const *argv, const char *const *fields,
    double timeout_s, struct sw_error *e);

/* Reads output that is at hand instead, header included. */
int sw_query_open(struct sw_query *a, const char *command, const char *const *fields,
    const char *text, const char *mark, struct sw_error *e);

/* Returns 1 and the next row in cell[], 0 at the end, or -1 for a row that is not whole. */
int sw_query_next(struct sw_query *a, struct sw_error *e);

/* These read a cell; no value gives NAN. A failure names the command, the row and the field. */
int sw_query_number(const struct sw_query *a, int column, double *value, struct sw_error *e);
int sw_query_time(const struct sw_query *a, int column, double *time, struct sw_error *e);
int sw_query_duration(const struct sw_query *a, int column, double *s, struct sw_error *e);

/* A copy of the cell, or NULL if it is empty, (null) or N/A. */
const char *sw_query_text(const struct sw_query *a, int column, struct sw_arena *arena);

/* Puts the cell's place in front of a message, and is worth -1. */
#define sw_query_fail_in(a, column, e)                                                             \
	sw_fail_in(e, "%s: row %zu (%.40s): %s", (a)->command, (a)->number, (a)->cell[0],          \
	    (a)->name[column])

void sw_query_close(struct sw_query *a);

#endif
