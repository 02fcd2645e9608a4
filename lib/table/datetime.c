#include "table/datetime.h"

#include <string.h>

#include "base/number.h"

enum { MINUTE = 60, HOUR = 3600, DAY = 86400, MOST_DIGITS = 9 };

/* Each take_ function moves *p past what it reads, and only if that is there. */
static bool
take_mark(const char **p, const char *marks)
{
	if (**p == '\0' || strchr(marks, **p) == NULL)
		return false;
	++*p;
	return true;
}

static bool
take_digits(const char **p, int least, int most, int *value)
{
	int n = 0;

	for (*value = 0; n < most && (*p)[n] >= '0' && (*p)[n] <= '9'; n++)
		*value = *value * 10 + ((*p)[n] - '0');
	if (n >= least)
		*p += n;
	return n >= least;
}

static double
take_fraction(const char **p)
{
	double fraction = 0, unit = 1;
	int digit;

	if (((*p)[0] == '.' || (*p)[0] == ',') && (*p)[1] >= '0' && (*p)[1] <= '9')
		for (++*p; take_digits(p, 1, 1, &digit);) {
			unit /= 10;
			fraction += digit * unit;
		}
	return fraction;
}

/* Leap days in the years from 1 to this one. */
static int
leap_days(int year)
{
	return year / 4 - year / 100 + year / 400;
}

static bool
take_day(const char **p, double *seconds)
{
	static const int before[] = {0, 31, 59, 90, 120, 151, 181, 212, 243, 273, 304, 334, 365};
	int year, month, day;

	if (!take_digits(p, 4, 4, &year) || !take_mark(p, "-/") || !take_digits(p, 1, 2, &month) ||
	    !take_mark(p, "-/") || !take_digits(p, 1, 2, &day) || month < 1 || month > 12)
		return false;

	int leap = leap_days(year) - leap_days(year - 1);

	if (day < 1 || day > before[month] - before[month - 1] + (month == 2 ? leap : 0))
		return false;
	*seconds = (double)DAY *
	    (365 * (year - 1970) + leap_days(year - 1) - leap_days(1969) + before[month - 1] +
		(month > 2 ? leap : 0) + day - 1);
	return true;
}

static bool
take_time_of_day(const char **p, double *seconds)
{
	int hour, minute, second = 0;

	if (!take_digits(p, 1, 2, &hour) || !take_mark(p, ":") || !take_digits(p, 2, 2, &minute))
		return false;
	if (take_mark(p, ":")) {
		if (!take_digits(p, 2, 2, &second))
			return false;
		*seconds += take_fraction(p);
	}
	*seconds += hour * HOUR + minute * MINUTE + second;
	return hour < 24 && minute < 60 && second <= 60;
}

static bool
parse_zone(const char *p, double *seconds)
{
	int hours, minutes = 0;

	take_mark(&p, " ");
	if (*p == '\0' || strcmp(p, "Z") == 0 || strcmp(p, "UTC") == 0)
		return true;

	int sign = *p == '-' ? -1 : 1;

	if (!take_mark(&p, "+-") || !take_digits(&p, 2, 2, &hours))
		return false;
	if ((take_mark(&p, ":") || *p != '\0') && !take_digits(&p, 2, 2, &minutes))
		return false;
	*seconds -= sign * (hours * HOUR + minutes * MINUTE);
	return *p == '\0' && hours < 24 && minutes < 60;
}

bool
sw_datetime_parse_date(const char *text, double *seconds)
{
	if (!take_day(&text, seconds))
		return false;
	if (*text == '\0')
		return true;
	return take_mark(&text, "T ") && take_time_of_day(&text, seconds) &&
	    parse_zone(text, seconds);
}

bool
sw_datetime_parse_duration(const char *text, double *seconds)
{
	static const int unit[] = {DAY, HOUR, MINUTE, 1}, below[] = {0, 24, 60, 60};
	int part[4], n = 1;

	if (!take_digits(&text, 1, MOST_DIGITS, &part[0]))
		return false;

	bool days = *text == '-';

	for (; n < (days ? 4 : 3) && take_mark(&text, days && n == 1 ? "-" : ":"); n++)
		if (!take_digits(&text, 1, 2, &part[n]))
			return false;

	int first = days ? 0 : 4 - n;

	*seconds = first + n == 4 ? take_fraction(&text) : 0;
	for (int i = 0; i < n; i++) {
		if (i > 0 && part[i] >= below[first + i])
			return false;
		*seconds += (double)part[i] * unit[first + i];
	}
	*seconds = sw_number_round(*seconds, 6);
	return n > 1 && *text == '\0';
}
