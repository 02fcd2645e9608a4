/* Numbers as text: one parser and one printer, which undo each other in any locale. */
#ifndef SW_BASE_NUMBER_H
#define SW_BASE_NUMBER_H

#include <math.h>
#include <stdbool.h>
#include <stddef.h>

enum { SW_NUMBER_MAX = 32 }; /* bytes that sw_number_format may need */

/* Integers of this many digits, and these powers of ten, are exact in a double. */
enum { SW_EXACT_DIGITS = 15 };

static const double sw_powers_of_ten[SW_EXACT_DIGITS + 1] = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

/*
 * Reads a finite decimal number from the start of text, and returns where it ends, or NULL.
 * Blanks, hexadecimal, "nan" and "inf" are not numbers.
 */
const char *sw_number_scan(const char *text, double *value);

/* The same for a text that must hold the number and nothing else. */
bool sw_number_parse(const char *text, double *value);

/* Writes a short decimal that reads back as the same value, and returns its length. */
size_t sw_number_format(char text[SW_NUMBER_MAX], double value);

/*
 * Rounds to 0 to 9 decimal places. Stages round what they publish, so that tables are readable
 * and a stage gets the same value in memory as it would through a pipe.
 */
static inline double
sw_number_round(double value, int places)
{
	double scaled = rint(value * sw_powers_of_ten[places]);

	return fabs(scaled) < sw_powers_of_ten[SW_EXACT_DIGITS] ? scaled / sw_powers_of_ten[places]
								: value;
}

/* The same for a value of any size: it keeps 1 to 15 significant digits. */
double sw_number_digits(double value, int digits);

#endif
