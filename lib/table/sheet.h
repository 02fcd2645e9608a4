/*
 * The step between a row's cells and their parsing. It rewrites what people and spreadsheets type
 * into the plain form, and notices what would be misread: 1.234 that may be over a thousand, dates
 * saved as day numbers or without a zone, and rows of totals. Most of that takes the whole table.
 */
#ifndef SW_TABLE_SHEET_H
#define SW_TABLE_SHEET_H

#include "table/field.h"
#include "table/lines.h"

#define SW_FRACTION_MESSAGE "%s is read as a fraction; if it means thousands, leave out the point"

enum sw_origin {
	SW_FROM_TOOL,     /* one of our tools wrote it, so nothing is suspected */
	SW_OWN_DIALECT,   /* what is suspect is named, and read as it stands */
	SW_OTHER_DIALECT, /* it is refused */
	SW_FOREIGN,       /* the same, and another program's words for "not given" are known */
};

struct sw_ambiguous_number {
	size_t line; /* 0 if there is none */
	const char *column;
	char text[sizeof "123.456"], separator;
};

/* A field, the column that it is read from, and what that has shown. The rest starts zeroed. */
struct sw_sheet_column {
	const struct sw_field *field;
	size_t column;
	bool mandatory, is_number, is_list;
	struct sw_normalized cell;

	double value, sum;       /* its latest number, and the sum of those before */
	size_t small, ambiguous; /* counts of integers under 1000, and of numbers like 1.234 */
	size_t padded_count;     /* and of those that end in 0 */
	bool has_large;          /* it has an integer of four digits or more */
	struct sw_ambiguous_number first, padded; /* the first like 1.234, and like 1.200 */
	double last;                              /* the previous number, with 1.234 read as 1234 */
	bool unsorted_as_thousands, unsorted_as_fractions;

	bool not_days;                  /* some number is no day from 1990 to 2100 */
	double first_day, last_day;     /* otherwise their range */
	int day_places;                 /* and 1, 4 or 7, if one has at least so many decimals */
	bool not_minutes;               /* and whether one is no whole minute of its day */
	bool has_point;                 /* or is written with a point */
	double first_naive, last_naive; /* the range of its dates that have no zone, or 0 */
};

struct sw_sheet {
	enum sw_origin origin;
	bool local_dates; /* a date without a zone is local time, and not UTC */
	struct sw_sheet_column *column;
	size_t columns, room;
	struct sw_separator_use {
		bool is_decimal; /* some number, such as 2.5, can be read in no other way */
		struct sw_ambiguous_number first;
	} point, comma;
};

/* The fast path: whether the text is a plain number with nothing new to note. Sets c->value. */
bool sw_sheet_plain_number(const struct sw_sheet *s, struct sw_sheet_column *c, const char *text);

/* Returns the cell's plain form, which is valid until the column's next cell. */
char *sw_sheet_clean(struct sw_sheet *s, struct sw_sheet_column *c, const char *text, size_t line);

/* Call it for each row, after its cells were cleaned. `above` is the number of rows before. */
int sw_sheet_check_row(const struct sw_sheet *s, char *const *cell, size_t cells, size_t above,
    const struct sw_lines *lines, struct sw_error *e);

/* Call it at the end of the table, whose cells are between this separator. */
int sw_sheet_check(
    const struct sw_sheet *s, char separator, const struct sw_lines *lines, struct sw_error *e);

void sw_sheet_free(struct sw_sheet *s);

#endif
