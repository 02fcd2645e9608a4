/*
 * The one reader of the rows that sacct, sacctmgr, sinfo, sprio, squeue and sshare print. Slurm
 * escapes nothing, so a job's name or comment may hold delimiters and line ends.
 *
 * A live query is safe from that: it asks for a delimiter that is drawn at random for each call.
 * In saved output, a row is split in the one way that gives every other column a value of its
 * type. It is refused if there is no such way, or more than one.
 *
 * A parser lists its columns in `names`, which ends with NULL and is borrowed, and then refers to
 * them by their place in that list. An entry such as "UserName/USER" has the field that a query
 * asks for, and then other headers for it in saved output, the best first. A query leaves out an
 * entry that begins with '/'. Close a listing even if opening it failed.
 */
#ifndef SW_SLURM_PARSE_LISTING_H
#define SW_SLURM_PARSE_LISTING_H

#include "base/names.h"
#include "slurm-parse/command.h"
#include "table/lines.h"

struct sw_listing {
	const char *name; /* of the file or command */
	size_t line;      /* on which the row begins; in a query, the row's number */
	size_t columns;
	char **cell;   /* the whole row in the order printed, valid until the next */
	size_t *place; /* each of the parser's columns in cell[], or SW_NONE if it is absent */

	struct sw_arena arena;
	char **header;
	int (*next_row)(struct sw_listing *l, struct sw_error *e);

	/* A query. */
	const char *terminator; /* ends each field; NULL for saved output */
	char *unread;
	size_t names; /* the entries of place[] */

	/* Saved output. */
	struct sw_lines lines;
	const char *delimiter;
	bool unreadable;   /* a failure was the file's, and not that of one row */
	int *kind;         /* what each column holds */
	size_t first_free; /* or the number of columns */
	struct sw_text row, ahead;
	bool more; /* `ahead` has the next line */

	size_t *edge, edge_room, pieces; /* piece i is from edge[i] up to the next delimiter */
	size_t *first, *chosen;          /* each column's first piece: being tried, and found */
	int splits, tries;
};

/*
 * Opens saved output. `required` has the headers that it must have, with blanks between them and
 * '/' between alternatives. `command` tells the user what to run to get them.
 */
int sw_listing_open(struct sw_listing *l, const char *path, const char *const *names,
    const char *required, const char *command, struct sw_error *e);

/* Runs a command, with options added that ask for the fields. %i is a field of the short format. */
int sw_listing_query(struct sw_listing *l, const char *const *argv, const char *const *names,
    double timeout_s, struct sw_error *e);

/* Opens the output of such a query, header included, in which `delimiter` ends each field. */
int sw_listing_open_text(struct sw_listing *l, const char *command, const char *const *names,
    const char *text, const char *delimiter, struct sw_error *e);

/* For the functions that open a listing: sets `place` from `header`. */
void sw_listing_find_columns(struct sw_listing *l, const char *const *names);

/* Returns 1 and the next row, 0 at the end, or -1. Saved output goes on unless `unreadable`. */
int sw_listing_next(struct sw_listing *l, struct sw_error *e);

/*
 * Calls `add` for each row, until one fails, and closes the listing. `opened` is what opening it
 * returned.
 */
int sw_listing_each(struct sw_listing *l, int opened,
    int (*add)(void *context, const struct sw_listing *l, struct sw_error *e), void *context,
    struct sw_error *e);

/* A cell without leading blanks. It is empty if the output lacks the column. */
const char *sw_listing_cell(const struct sw_listing *l, size_t column);

/* NULL if the cell is empty, (null) or N/A. Else the cell, copied unless the arena is NULL. */
const char *sw_listing_text(const struct sw_listing *l, size_t column, struct sw_arena *arena);

/* Adds to a list, which may be NULL, each column from `first` on in which this row has a value. */
const char *sw_listing_name_filled(const struct sw_listing *l, const char *const *names,
    size_t first, const char *list, struct sw_arena *arena);

/* Each of these leaves *value alone if the cell has none. A failure gives the place. */
int sw_listing_number(const struct sw_listing *l, size_t column, double min, double max,
    double *value, struct sw_error *e);
int sw_listing_uid(const struct sw_listing *l, size_t column, long long *uid, struct sw_error *e);
int sw_listing_time(const struct sw_listing *l, size_t column, double *value, struct sw_error *e);
int sw_listing_duration(
    const struct sw_listing *l, size_t column, double *value, struct sw_error *e);

/* Puts the row's place and, unless it is SW_NONE, the column before the message. Returns -1. */
int sw_listing_fail_at(const struct sw_listing *l, size_t column, struct sw_error *e);

/* The same with a new message. */
#define sw_listing_fail(l, column, e, ...)                                                         \
	(sw_error_set(e, __VA_ARGS__), sw_listing_fail_at(l, column, e))

/* Also accepts a zeroed listing. */
void sw_listing_close(struct sw_listing *l);

#endif
