/* For timegm and tm_gmtoff. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include "table/datetime.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "base/error.h"
#include "base/number.h"

#define DIGITS "0123456789"

/* If *p is at one of the separators, and a digit follows it, steps to that digit. */
static bool
skip_separator(const char **p, const char *separators)
{
	if (strspn(*p, separators) != 1 || !isdigit((unsigned char)(*p)[1]))
		return false;
	++*p;
	return true;
}

/* Reads a separator and one number of at least `width` digits, which strptime cannot insist on. */
static bool
scan_part(const char **p, const char *separators, const char *format, size_t width, struct tm *tm)
{
	return skip_separator(p, separators) && strspn(*p, DIGITS) >= width &&
	    (*p = strptime(*p, format, tm)) != NULL;
}

static double
scan_fraction(const char **p)
{
	double fraction = 0, unit = 1;

	if (skip_separator(p, ".,"))
		for (; isdigit((unsigned char)**p); ++*p) {
			unit /= 10;
			fraction += (**p - '0') * unit;
		}
	return fraction;
}

static bool
clock_shows(time_t moment, const struct tm *wanted)
{
	struct tm tm;

	return localtime_r(&moment, &tm) != NULL && tm.tm_hour == wanted->tm_hour;
}

static time_t
local_moment(const struct tm *given, const char *text)
{
	struct tm tm = *given;
	time_t moment = mktime(&tm);

	if (tm.tm_sec == given->tm_sec &&
	    (tm.tm_hour != given->tm_hour || clock_shows(moment - 3600, given) ||
		clock_shows(moment + 3600, given)))
		sw_warn("%.80s: the clocks changed in that hour, so this may be an hour off", text);
	return moment;
}

bool
sw_datetime_parse_date(const char *text, bool local, double *seconds, bool *naive)
{
	const char *p = text;
	struct tm tm = {.tm_isdst = -1}, day, zone = {0};
	double fraction = 0;

	if (strspn(p, DIGITS) != 4 || (p = strptime(p, "%Y", &tm)) == NULL ||
	    !scan_part(&p, "-/", "%m", 1, &tm) || !scan_part(&p, "-/", "%d", 1, &tm))
		return false;
	day = tm;
	timegm(&day); /* turns 30 February into a day in March */
	if (day.tm_mon != tm.tm_mon)
		return false;
	if (*p != '\0') {
		if (!scan_part(&p, "T ", "%H", 1, &tm) || !scan_part(&p, ":", "%M", 2, &tm))
			return false;
		if (*p == ':') {
			if (!scan_part(&p, ":", "%S", 2, &tm) || tm.tm_sec > 60)
				return false;
			fraction = scan_fraction(&p);
		}
		p += *p == ' ';
	}
	if (*p != '\0' && strcmp(p, "UTC") != 0) {
		const char *end = strptime(p, "%z", &zone);

		if (end == NULL || *end != '\0' || labs(zone.tm_gmtoff) >= 24L * 3600)
			return false;
	}
	*naive = *p == '\0';
	*seconds =
	    (double)(local && *naive ? local_moment(&tm, text) : timegm(&tm) - zone.tm_gmtoff);
	*seconds += fraction;
	return true;
}

bool
sw_datetime_parse_local_date(const char *text, double *seconds)
{
	bool naive;

	return sw_datetime_parse_date(text, true, seconds, &naive);
}

bool
sw_datetime_is_utc_here(double from, double to)
{
	struct tm tm;

	tzset();
	for (int month = 0; month <= 12; month++) {
		time_t moment = (time_t)fmin(to, from + month * 30.0 * 86400);

		if (localtime_r(&moment, &tm) != NULL && tm.tm_gmtoff != 0)
			return false;
	}
	return true;
}

bool
sw_datetime_may_change_clocks(double from, double to)
{
	struct tm tm;

	for (time_t night = (time_t)from / 86400 * 86400 + 7200; (double)night < to; night += 86400)
		if ((double)night > from && gmtime_r(&night, &tm) != NULL && tm.tm_wday == 0 &&
		    (tm.tm_mon == 2 || tm.tm_mon == 3 || tm.tm_mon == 9 || tm.tm_mon == 10))
			return true;
	return false;
}

/* strptime is of no use here: the first part of a duration has no upper limit. */
bool
sw_datetime_parse_duration(const char *text, double *seconds)
{
	static const int unit_s[] = {86400, 3600, 60, 1}, limit[] = {0, 24, 60, 60};
	bool has_days = text[strspn(text, DIGITS)] == '-';
	long part[4];
	int n = 0;

	do {
		size_t digits = strspn(text, DIGITS);

		if (digits == 0 || digits > (n == 0 ? 9 : 2))
			return false;
		part[n++] = strtol(text, NULL, 10);
		text += digits;
	} while (n < (has_days ? 4 : 3) && skip_separator(&text, has_days && n == 1 ? "-" : ":"));

	int first = has_days ? 0 : 4 - n; /* the unit of part[0] */

	*seconds = first + n == 4 ? scan_fraction(&text) : 0;
	for (int i = 0; i < n; i++) {
		if (i > 0 && part[i] >= limit[first + i])
			return false;
		*seconds += (double)part[i] * unit_s[first + i];
	}
	*seconds = sw_number_round(*seconds, 6);
	return n > 1 && *text == '\0';
}

bool
sw_datetime_parse_units(const char *text, double *seconds)
{
	static const char units[] = "dhms";
	static const int unit_s[] = {86400, 3600, 60, 1};
	const char *unit = units;

	*seconds = 0;
	do {
		size_t digits = strspn(text, DIGITS);
		double count = (double)strtoll(text, NULL, 10);

		text += digits;
		count += *text == '.' ? scan_fraction(&text) : 0;
		if (digits == 0 || *text == '\0' || (unit = strchr(unit, *text++)) == NULL)
			return false;
		*seconds += count * unit_s[unit++ - units];
	} while (*text != '\0');
	return true;
}
