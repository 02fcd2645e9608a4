#include "base/number.h"

#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

/* Integers of this many digits, and these powers of ten, are exact in a double. */
enum { EXACT_DIGITS = 15, MOST_PLACES = 9 };

static const double power[EXACT_DIGITS + 1] = {
    1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15};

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
	if (digits + places > EXACT_DIGITS || *p == 'e' || *p == 'E') {
		char *end;

		*value = strtod(text, &end);
		return isfinite(*value) ? end : NULL;
	}
	/* One division of two exact numbers is correctly rounded, as strtod is. */
	*value = places == 0 ? (double)(int64_t)whole : (double)(int64_t)whole / power[places];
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
		double scaled = rint(size * power[places]);

		if (!(scaled < power[EXACT_DIGITS]))
			break;
		if (scaled / power[places] == size)
			return format_fixed(text, value < 0, (uint64_t)scaled, places);
	}
	for (int digits = EXACT_DIGITS; digits <= 17; digits++) {
		length = snprintf(text, SW_NUMBER_MAX, "%.*g", digits, value);
		if (strtod(text, NULL) == value)
			break;
	}
	return (size_t)length;
}

double
sw_number_round(double value, int places)
{
	double scaled = rint(value * power[places]);

	return fabs(scaled) < power[EXACT_DIGITS] ? scaled / power[places] : value;
}

double
sw_number_digits(double value, int digits)
{
	char text[SW_NUMBER_MAX];

	snprintf(text, sizeof text, "%.*e", digits - 1, value);
	return strtod(text, NULL);
}
