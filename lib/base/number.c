#include "base/number.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

enum { MOST_PLACES = 9 };

static const char *
scan_digits(const char *p, uint64_t *sum)
{
	uint64_t n = *sum;

	for (; *p >= '0' && *p <= '9'; p++)
		n = n * 10 + (uint64_t)(*p - '0');
	*sum = n;
	return p;
}

const char *
sw_number_scan(const char *text, double *value)
{
	uint64_t whole = 0;
	const char *start = text + (*text == '-' || *text == '+');
	const char *p = scan_digits(start, &whole);
	ptrdiff_t digits = p - start, places = 0;

	if (*p == '.') {
		start = p + 1;
		p = scan_digits(start, &whole);
		places = p - start;
	}
	if (digits + places == 0)
		return NULL;
	if (digits + places > SW_EXACT_DIGITS || *p == 'e' || *p == 'E') {
		char *end;

		*value = strtod(text, &end);
		return isfinite(*value) ? end : NULL;
	}
	/* One division of two exact numbers is correctly rounded, as strtod is. */
	*value = places == 0 ? (double)(int64_t)whole
			     : (double)(int64_t)whole / sw_powers_of_ten[places];
	if (*text == '-')
		*value = -*value;
	return p;
}

bool
sw_number_parse(const char *text, double *value)
{
	const char *end = sw_number_scan(text, value);

	return end != NULL && *end == '\0';
}

static size_t
format_fixed(char *text, bool negative, uint64_t scaled, int places)
{
	char reversed[SW_NUMBER_MAX];
	size_t length = 0;
	int n = 0;

	do {
		reversed[n++] = (char)('0' + scaled % 10);
		scaled /= 10;
	} while (scaled != 0 || n <= places);
	if (negative)
		text[length++] = '-';
	while (n > 0) {
		if (n == places)
			text[length++] = '.';
		text[length++] = reversed[--n];
	}
	text[length] = '\0';
	return length;
}

size_t
sw_number_format(char text[SW_NUMBER_MAX], double value)
{
	double size = fabs(value);
	int length = 0;

	for (int places = 0; places <= MOST_PLACES; places++) {
		double scaled = rint(size * sw_powers_of_ten[places]);

		if (!(scaled < sw_powers_of_ten[SW_EXACT_DIGITS]))
			break;
		if (scaled / sw_powers_of_ten[places] == size)
			return format_fixed(text, value < 0, (uint64_t)scaled, places);
	}
	for (int digits = SW_EXACT_DIGITS; digits <= 17; digits++) {
		length = snprintf(text, SW_NUMBER_MAX, "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	return (size_t)length;
}

double
sw_number_digits(double value, int digits)
{
	char text[SW_NUMBER_MAX];

	snprintf(text, sizeof text, "%.*e", digits - 1, value);
	return strtod(text, NULL);
}
