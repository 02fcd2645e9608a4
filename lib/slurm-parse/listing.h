/*
 * What sacct, sacctmgr, sshare, squeue and sprio print with a delimiter. They escape nothing, so
 * a job's name may hold delimiters and line ends. A row is split in the one way that leaves every
 * other column with a value of its kind, and is refused if there is no such way or more than one.
 */
#ifndef SW_SLURM_PARSE_LISTING_H
#define SW_SLURM_PARSE_LISTING_H

#include "base/memory.h"
#include "base/names.h"
#include "table/lines.h"

struct sw_listing {
	struct sw_lines lines; /* has the file's name */
	size_t line;           /* on which the row begins */
	size_t columns;
	char **cell; /* the current row with its leading blanks, valid until the next */
	struct sw_listing_state *state;
};

/*
 * Reads the header. `required` has the columns that it must have, with blanks between them and '/'
 * between the names of one; `command` is what to run to get them. Close it even after a failure.
 */
int sw_listing_open(struct sw_listing *l, const char *path, const char *required,
    const char *command, struct sw_error *e);

/* The first column with one of these names, such as "Share/Fairshare", in any case; or SW_NONE. */
size_t sw_listing_column(const struct sw_listing *l, const char *names);

/* The same from a column on, since Slurm gives some columns the same name. */
size_t sw_listing_column_from(const struct sw_listing *l, const char *names, size_t first);

/* Returns 1 and the next row, 0 at the end, or -1. */
int sw_listing_next(struct sw_listing *l, struct sw_error *e);

/* A cell without blanks around it. It is empty for SW_NONE. */
const char *sw_listing_cell(const struct sw_listing *l, size_t column);

/* A copy of the cell, or NULL if it is empty, (null) or N/A. */
const char *sw_listing_name(const struct sw_listing *l, size_t column, struct sw_arena *arena);

/* Each of these leaves *value alone if the cell has none. A failure gives the place. */
int sw_listing_number(const struct sw_listing *l, size_t column, double min, double max,
    double *value, struct sw_error *e);
int sw_listing_time(const struct sw_listing *l, size_t column, double *value, struct sw_error *e);
int sw_listing_duration(
    const struct sw_listing *l, size_t column, double *value, struct sw_error *e);

/* Puts the file, the line and, unless it is SW_NONE, the column before the message. Returns -1. */
int sw_listing_blame(const struct sw_listing *l, size_t column, struct sw_error *e);

/* Also accepts a zeroed listing. */
void sw_listing_close(struct sw_listing *l);

#endif
