/*
 * Catches a spreadsheet's numbers that would be misread: 1.234 or 1,234 that may be over a
 * thousand, and dates saved as day numbers. It takes the whole table to tell.
 */
#ifndef SW_TABLE_DIALECT_NUMBERS_H
#define SW_TABLE_DIALECT_NUMBERS_H

#include "table/field.h"

struct sw_ambiguous_number {
	size_t line; /* 0 if there is none */
	const char *column;
	char text[sizeof "123.456"], separator;
};

/* What a table has shown so far. It starts zeroed. */
struct sw_numbers {
	struct sw_separator_use {
		bool is_decimal; /* some number, such as 2.5, can be read in no other way */
		struct sw_ambiguous_number first;
	} point, comma;
};

/* What one of its columns has shown. Set the field, and zero the rest. */
struct sw_column_numbers {
	const struct sw_field *field;
	size_t small, ambiguous; /* counts of integers under 1000, and of numbers like 1.234 */
	bool has_large;          /* it has an integer of four digits or more */
	struct sw_ambiguous_number first, padded; /* the first like 1.234, and like 1.200 */
	double last;                              /* the previous number, with 1.234 read as 1234 */
	bool unsorted_as_thousands, unsorted_as_fractions;
	bool not_days, long_fraction;
};

void sw_numbers_note(struct sw_numbers *n, struct sw_column_numbers *c,
    const struct sw_normalized *cell, size_t line);

/* Call both at the end of the table, whose cells are between this separator. */
int sw_numbers_check(
    const struct sw_numbers *n, char separator, const char *file, struct sw_error *e);
int sw_numbers_check_column(const struct sw_numbers *n, const struct sw_column_numbers *c,
    const char *file, bool foreign, struct sw_error *e);

#endif
