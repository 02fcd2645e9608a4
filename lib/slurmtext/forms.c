#include "slurmtext/forms.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { MAX_DIGITS = 11, MAX_HOSTS = 1 << 20, MAX_HOST_NAME = 255 };

static bool
among(const char *text, const char *const *words)
{
	for (; *words != NULL; words++)
		if (strcasecmp(text, *words) == 0)
			return true;
	return false;
}

/* Steps over a whole number. Returns its digits, or 0 if there is none or it is too long. */
static int
digits(const char **text, long *value)
{
	size_t length = strspn(*text, "0123456789");

	if (length > MAX_DIGITS)
		return 0;
	*value = 0;
	for (size_t i = 0; i < length; i++)
		*value = *value * 10 + (*(*text)++ - '0');
	return (int)length;
}

static bool
skip(const char **text, char c)
{
	if (**text != c)
		return false;
	++*text;
	return true;
}

bool
sw_slurm_absent(const char *text)
{
	static const char *const words[] = {
	    "", "Unknown", "None", "N/A", "(null)", "None assigned", NULL};

	return text == NULL || among(text, words);
}

static bool
scan_duration(const char *p, double *seconds)
{
	long days = 0, part[3] = {0}, fraction;
	int parts = 0;
	bool dated = strchr(p, '-') != NULL;

	if (dated && !(digits(&p, &days) && skip(&p, '-')))
		return false;
	do {
		if (parts == 3 || !digits(&p, &part[parts++]))
			return false;
	} while (skip(&p, ':'));
	if (parts > 1 && skip(&p, '.') && !digits(&p, &fraction))
		return false;
	if (dated || parts == 3)
		*seconds = days * 86400.0 + part[0] * 3600.0 + part[1] * 60.0 + part[2];
	else
		*seconds = part[0] * 60.0 + part[1];
	return *p == '\0' && *seconds <= 1e11;
}

int
sw_slurm_duration(const char *text, double *seconds, struct sw_error *e)
{
	static const char *const endless[] = {"UNLIMITED", "infinite", "-1", NULL};
	static const char *const unset[] = {"Partition_Limit", "NOT_SET", "INVALID", NULL};

	if (sw_slurm_absent(text) || among(text, unset))
		*seconds = NAN;
	else if (among(text, endless))
		*seconds = INFINITY;
	else if (!scan_duration(text, seconds))
		return sw_fail(e, "\"%.60s\" is not a duration such as 30, 2:00:00 or 1-12", text);
	return 0;
}

/* Days from 1970-01-01, counting years from March so that the leap day comes last. */
static long
civil_days(long year, long month, long day)
{
	long y = year - (month <= 2), m = (month + 9) % 12;

	return y * 365 + y / 4 - y / 100 + y / 400 + (153 * m + 2) / 5 + day - 719469;
}

/* Z, +HH, +HHMM or +HH:MM, as seconds east of Greenwich. */
static bool
scan_zone(const char *p, long *east)
{
	long sign = *p == '-' ? -1 : 1, hours, minutes = 0;
	int length;

	*east = 0;
	if (strcmp(p, "Z") == 0)
		return true;
	if (!skip(&p, '+') && !skip(&p, '-'))
		return false;
	length = digits(&p, &hours);
	if (length == 4) {
		minutes = hours % 100;
		hours /= 100;
	} else if (length != 2 || (skip(&p, ':') && digits(&p, &minutes) != 2)) {
		return false;
	}
	*east = sign * (hours * 3600 + minutes * 60);
	return *p == '\0' && hours < 24 && minutes < 60;
}

static bool
scan_date(const char *p, double *time)
{
	long year, month, day, hour, minute, second = 0, east;

	if (digits(&p, &year) != 4 || !skip(&p, '-') || !digits(&p, &month) || !skip(&p, '-') ||
	    !digits(&p, &day) || !(skip(&p, 'T') || skip(&p, ' ')) || !digits(&p, &hour) ||
	    !skip(&p, ':') || !digits(&p, &minute) || (skip(&p, ':') && !digits(&p, &second)))
		return false;
	if (year < 1970 || month < 1 || month > 12 || day < 1 || hour > 23 || minute > 59 ||
	    second > 60 ||
	    civil_days(year, month, day) >= civil_days(year + month / 12, month % 12 + 1, 1))
		return false;
	if (*p == '\0') {
		struct tm local = {.tm_year = (int)year - 1900,
		    .tm_mon = (int)month - 1,
		    .tm_mday = (int)day,
		    .tm_hour = (int)hour,
		    .tm_min = (int)minute,
		    .tm_sec = (int)second,
		    .tm_isdst = -1};

		*time = (double)mktime(&local);
		return true;
	}
	if (!scan_zone(p, &east))
		return false;
	*time = civil_days(year, month, day) * 86400.0 + hour * 3600 + minute * 60 + second - east;
	return true;
}

int
sw_slurm_time(const char *text, double *time, struct sw_error *e)
{
	const char *p = text;
	long seconds;

	if (sw_slurm_absent(text))
		*time = NAN;
	else if (digits(&p, &seconds) && *p == '\0')
		*time = (double)seconds;
	else if (!scan_date(text, time))
		return sw_fail(e,
		    "\"%.60s\" is neither Unix time nor a date such as 2026-01-31T12:00:00", text);
	return 0;
}

int
sw_slurm_id(const char *text, struct sw_slurm_id *id, struct sw_error *e)
{
	const char *p = text;
	bool good;

	*id = (struct sw_slurm_id){.task = -1, .component = -1};
	good = digits(&p, &id->job);
	if (good && p[0] == '_' && p[1] == '[') {
		/* Slurm cuts a long list, with or without "..." and the bracket. */
		id->range = true;
		p += 2 + strspn(p + 2, "0123456789,-:%.");
		skip(&p, ']');
	} else if (good && skip(&p, '_')) {
		good = digits(&p, &id->task);
	} else if (good && skip(&p, '+')) {
		good = digits(&p, &id->component);
	}
	if (good && p[0] == '.' && p[1] != '\0')
		id->step = p + 1;
	else if (!good || *p != '\0')
		return sw_fail(e, "\"%.60s\" is not a job id", text);
	return 0;
}

struct expansion {
	struct sw_hosts *hosts;
	struct sw_arena *arena;
	char name[MAX_HOST_NAME + MAX_DIGITS + 1];
};

/* Adds every name that is the first `used` bytes of x->name and a reading of p up to end. */
static bool
expand(struct expansion *x, size_t used, const char *p, const char *end)
{
	struct sw_hosts *h = x->hosts;
	const char *close;

	while (p < end && *p != '[' && *p != ']' && used < MAX_HOST_NAME)
		x->name[used++] = *p++;
	if (used >= MAX_HOST_NAME || h->count >= MAX_HOSTS)
		return false;
	if (p == end) {
		x->name[used] = '\0';
		h->name = sw_grow(h->name, &h->room, h->count + 1, sizeof(*h->name));
		h->name[h->count++] = sw_arena_text(x->arena, x->name);
		return true;
	}
	if (!skip(&p, '[') || (close = memchr(p, ']', end - p)) == NULL)
		return false;
	do {
		long low = 0, high;
		int width = digits(&p, &low);

		high = low;
		if (width == 0 || (skip(&p, '-') && !digits(&p, &high)) || high < low)
			return false;
		for (long n = low; n <= high; n++) {
			int length = snprintf(x->name + used, MAX_DIGITS + 1, "%0*ld", width, n);

			if (!expand(x, used + length, close + 1, end))
				return false;
		}
	} while (skip(&p, ','));
	return p == close;
}

int
sw_slurm_hosts(const char *text, struct sw_hosts *hosts, struct sw_arena *arena, struct sw_error *e)
{
	struct expansion x = {.hosts = hosts, .arena = arena};

	if (sw_slurm_absent(text))
		return 0;
	for (const char *p = text, *end = text; *p != '\0'; p = end += *end == ',') {
		for (bool inside = false; *end != '\0' && (inside || *end != ','); end++)
			inside = *end == '[' || (inside && *end != ']');
		if (end > p && !expand(&x, 0, p, end))
			return sw_fail(
			    e, "\"%.60s\" is not a list of nodes such as gpu[1-4,7]", text);
	}
	return 0;
}
