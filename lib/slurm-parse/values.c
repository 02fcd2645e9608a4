#include "slurm-parse/values.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "table/datetime.h"
#include "table/field.h"

enum { MAX_DIGITS = 11, MAX_HOSTS = 1 << 20, MAX_HOST_NAME = 255, MAX_LABEL = 200 };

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

int
sw_slurm_duration(const char *text, double *seconds, struct sw_error *e)
{
	static const char *const endless[] = {"UNLIMITED", "infinite", "-1", NULL};
	static const char *const unset[] = {"Partition_Limit", "NOT_SET", "INVALID", NULL};
	const char *p = text;
	long minutes;

	if (sw_slurm_absent(text) || among(text, unset))
		*seconds = NAN;
	else if (among(text, endless))
		*seconds = INFINITY;
	else if (digits(&p, &minutes) && *p == '\0' && (double)minutes * 60 <= SW_MAX_SECONDS)
		*seconds = (double)minutes * 60;
	else if (!sw_datetime_parse_duration(text, seconds) || *seconds > SW_MAX_SECONDS)
		return sw_fail(e, "\"%.60s\" is not a duration such as 30, 2:00:00 or 1-12", text);
	return 0;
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
	else if (!sw_datetime_parse_local_date(text, time) || *time < 0 || *time > SW_MAX_SECONDS)
		return sw_fail(e,
		    "\"%.60s\" is neither Unix time nor a date such as 2026-01-31T12:00:00", text);
	return 0;
}

enum sw_node_state
sw_slurm_node_state(const char *text)
{
	static const char down[] = "down,future,inval,invalid_reg,unknown";
	static const char up[] = "idle,mixed,allocated,completing,planned,cloud,powered_down,"
				 "powering_up,power_down,dynamic,dynamic_norm,dynamic_future";
	enum sw_node_state state = strpbrk(text, "*$@^") != NULL ? SW_DRAIN : SW_UP;

	do {
		char word[32] = "";

		for (size_t n = 0;
		     n + 1 < sizeof word && (isalpha((unsigned char)*text) || *text == '_'); n++)
			word[n] = (char)tolower((unsigned char)*text++);
		if (sw_list_has(down, word))
			return SW_DOWN;
		if (!sw_list_has(up, word))
			state = SW_DRAIN;
	} while ((text = strchr(text, '+')) != NULL && isalpha((unsigned char)*++text));
	return state;
}

bool
sw_slurm_partition_is_open(const char *state)
{
	return state == NULL || among(state, (const char *const[]){"up", "drain", NULL});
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

const char *
sw_slurm_array_id(const char *name, struct sw_arena *arena)
{
	return sw_arena_span(arena, name, strcspn(name, "_"));
}

const char *
sw_slurm_label(const char *label, struct sw_arena *arena)
{
	if (label == NULL)
		return NULL;

	size_t length = strnlen(label, MAX_LABEL);

	while (length > 0 && ((unsigned char)label[length] & 0xc0) == 0x80)
		length--;

	char *copy = sw_arena_printf(arena, "%.*s", (int)length, label);

	for (char *p = copy; *p != '\0'; p++)
		if ((unsigned char)*p < ' ' || *p == 0x7f)
			*p = '?';
	return copy;
}

struct expansion {
	struct sw_hosts *hosts;
	struct sw_arena *arena;
	char name[MAX_HOST_NAME + MAX_DIGITS + 1];
};

/* Expands the pattern from p to end, and adds each result after `used` bytes of x->name. */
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
		*SW_APPEND(h->name, h->count, x->arena) = sw_arena_text(x->arena, x->name);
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

/* Whether `list` has some item of `items`, or if not `present`, lacks some. */
static bool
any_item(const char *items, const char *list, bool present)
{
	for (struct sw_item i = {.rest = items}; sw_list_next(&i, ",");)
		if (sw_list_has_item(list, i) == present)
			return true;
	return false;
}

bool
sw_list_has_prefix_of(const char *list, const char *text)
{
	for (struct sw_item i = {.rest = list}; text != NULL && sw_list_next(&i, ",");)
		if (strncmp(text, i.text, (size_t)i.length) == 0)
			return true;
	return false;
}

bool
sw_lists_overlap(const char *a, const char *b)
{
	return any_item(a, b, true);
}

bool
sw_list_is_subset(const char *part, const char *whole)
{
	return any_item(part, whole, true) && !any_item(part, whole, false);
}
