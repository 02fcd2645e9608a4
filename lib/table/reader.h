/*
 * The one table reader: a row at a time, with columns found by name. It reads our own dialect
 * strictly and fast, and forgives the other forms that sw-tables(5) lists.
 */
#ifndef SW_TABLE_READER_H
#define SW_TABLE_READER_H

#include "table/dialect.h"
#include "table/sheet.h"

enum {
	SW_MAX_ROWS = 4000000, /* of a table that is held in memory */
	SW_MAX_COLUMNS = 16384,
};

struct sw_reader {
	struct sw_lines lines; /* has the file's name and the row's line number */
	size_t columns;
	char **header;
	char **cell; /* the current row, valid until the next. Its cells are adjacent in memory */

	struct sw_index index;
	bool *mandatory; /* by column: no cell may be empty */
	size_t width;    /* the columns, and any without a name that follow them */
	size_t header_line, rows;
	bool is_open, check_typos;
	bool (*is_known)(const char *column); /* optional: unbound columns that are no mistake */

	struct sw_dialect dialect; /* its separator is 0 if lines are simply cut at tabs */
	struct sw_sheet sheet;     /* has the bound fields */
	char *joined;              /* the row, if a cell was rewritten in the plain form */
	size_t joined_room;
	struct sw_arena arena;
};

/*
 * Opens a table and reads its header. `required` names the columns that it must have, with blanks
 * between; their cells must be filled too, unless the name ends in '?'. Borrows path until the
 * reader is closed, which it must be even after a failure. A failure may be left for sw_reader_next
 * to return.
 */
int sw_reader_open(struct sw_reader *r, const char *path, const char *required, struct sw_error *e);

/*
 * The same with no dialect detection, for files that our tools wrote, users' spool files included.
 * The header is the first line that is not a comment, and cells are separated by tabs.
 */
int sw_reader_open_strict(
    struct sw_reader *r, const char *path, const char *required, struct sw_error *e);

/*
 * The same for a table that is not taken to be in our dialect, and need have no particular column.
 * The `likely` names help to find the header. In a `foreign` table, which another program wrote,
 * columns that are not bound may hold anything, and a number such as NA counts as not given.
 */
int sw_reader_detect(struct sw_reader *r, const char *path, const struct sw_index *likely,
    bool foreign, struct sw_error *e);

/* The column's number, or SW_NONE. The name is as sw_spelling_normalize would leave it. */
size_t sw_reader_column(const struct sw_reader *r, const char *name);

/* The name of the table's column that is most like this one, or NULL if none is similar. */
const char *sw_reader_closest(const struct sw_reader *r, const char *name);

/* Fails because this column is missing, and suggests a similar one that the table has. */
int sw_reader_missing(const struct sw_reader *r, const char *name, struct sw_error *e);

/*
 * Makes sw_reader_next parse these fields, as far as the table has them. It may be called several
 * times. An unbound column whose name is a misspelling of an absent field is then an error, if the
 * table was opened by sw_reader_open.
 */
void sw_reader_bind(struct sw_reader *r, const struct sw_field *fields);

/*
 * Warns of the columns that are neither bound, nor the user's (x_...), nor known by the test, which
 * may be NULL and becomes r->is_known. Call it after binding.
 */
void sw_reader_name_unknown(struct sw_reader *r, bool (*is_known)(const char *column));

/*
 * Returns 1 and the next row, 0 at the end, or -1. Bound cells go to *record; an empty cell leaves
 * its member alone, so fill in the defaults first. Text is copied to the arena, or with NULL
 * borrowed until the next row; with an arena there may be SW_MAX_ROWS. Act on the rows only after
 * the 0: it may take the whole table to show that a number was ambiguous.
 */
int sw_reader_next(struct sw_reader *r, void *record, struct sw_arena *arena, struct sw_error *e);

/* The same, and *row is a copy of the cells in the arena. The record's text points into that. */
int sw_reader_next_kept(struct sw_reader *r, void *record, const char **row, struct sw_arena *arena,
    struct sw_error *e);

/* The bytes that the current row's cells take up, from cell[0] on and with their NULs. */
size_t sw_reader_row_size(const struct sw_reader *r);

/* Fails with a message that begins with the file and the current line. */
#define sw_reader_fail(r, ...) sw_lines_fail(&(r)->lines, __VA_ARGS__)

/* Also accepts a zeroed reader. */
void sw_reader_close(struct sw_reader *r);

/* A table that is read whole into an array of structs. */
struct sw_table {
	const struct sw_field *fields;
	const char *required; /* as for sw_reader_open */
	const char *key;      /* a required text field in which no value may repeat, or NULL */
	size_t size;          /* of one record */
	const void *defaults; /* a record, or NULL for zeroes */
	/* Optional: checks a record, and may note its line. The place is added to a failure. */
	int (*check)(void *record, size_t line, struct sw_error *e);
	/* Optional: adds a record to *totals, to refuse a table as soon as it is too large. */
	int (*add_up)(void *totals, const void *record, struct sw_error *e);
	void *totals;
	bool strict;                          /* open it with sw_reader_open_strict */
	bool (*is_known)(const char *column); /* as for sw_reader_name_unknown */
	bool trusted;                         /* open it with sw_lines_open_trusted */
};

/* Opens a reader in the way that the table asks for. */
int sw_reader_open_table(
    struct sw_reader *r, const struct sw_table *table, const char *path, struct sw_error *e);

#endif
