#include "table/field.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "base/text.h"
#include "table/datetime.h"
#include "table/spelling.h"

#define DIGITS "0123456789"

void
sw_pairs_add(struct sw_pairs *pairs, int batch, double value)
{
	size_t room = pairs->room;

	pairs->pair = sw_grow(pairs->pair, &room, pairs->count + 1, sizeof *pairs->pair);
	pairs->room = (unsigned)room;
	pairs->pair[pairs->count++] = (struct sw_pair){batch, value};
}

struct sw_pair *
sw_pairs_find(const struct sw_pairs *pairs, int batch)
{
	for (size_t i = 0; i < pairs->count; i++)
		if (pairs->pair[i].batch == batch)
			return &pairs->pair[i];
	return NULL;
}

struct sw_pairs
sw_pairs_copy(struct sw_arena *arena, const struct sw_pair *pair, size_t count)
{
	return (struct sw_pairs){sw_arena_copy(arena, pair, count * sizeof *pair), count};
}

void
sw_pairs_free(struct sw_pairs *pairs)
{
	free(pairs->pair);
	*pairs = (struct sw_pairs){0};
}

const struct sw_field *
sw_field_find(const struct sw_field *fields, const char *name)
{
	for (; fields != NULL && fields->name != NULL; fields++)
		if (strcmp(fields->name, name) == 0)
			return fields;
	return NULL;
}

void
sw_field_words(const struct sw_field *field, const char *separator, char *text, size_t size)
{
	size_t used = 0;

	text[0] = '\0';
	for (const char *const *w = field->words; *w != NULL && used < size; w++)
		if (**w != '\0')
			used += (size_t)snprintf(
			    text + used, size - used, "%s%s", used == 0 ? "" : separator, *w);
}

static const char *
find_word(const char *const *words, const char *text)
{
	for (; *words != NULL; words++)
		if (strcasecmp(*words, text) == 0)
			return *words;
	return NULL;
}

bool
sw_field_is_na(const char *text)
{
	static const char *const words[] = {
	    "na", "n/a", "#n/a", "nan", "null", "none", "unknown", "-", NULL};

	return find_word(words, text) != NULL;
}

bool
sw_field_is_list(const struct sw_field *field)
{
	static const char *const names[] = {"place", "types", "partition", "nodelist", "tres",
	    "scaling", "speeds", "type_speeds", NULL};

	return field->type == SW_PAIRS ||
	    (field->name != NULL && find_word(names, field->name) != NULL);
}

/* What to add to the message for a text that is not a number. */
static const char *
number_advice(const struct sw_field *field, const char *text)
{
	static const char separators[] = ".,' \xc2\xa0\xe2\x80\xaf";
	size_t whole = strspn(text, DIGITS), gap = strspn(text + whole, separators);

	if (sw_field_is_na(text))
		return "; a value that is not given is left empty";
	if (whole >= 1 && whole <= 3 && gap > 0 && strspn(text + whole + gap, DIGITS) == 3)
		return "; leave out the thousands separators";
	if (field->type == SW_TIME)
		return " of seconds, or a date like 2026-01-31T09:30:00";
	return field->type == SW_SECONDS ? " of seconds, or a duration like 3h02m or 1-12:00:00"
					 : "";
}

/* Digits are read exactly. Another form, such as 1e+15, must be small enough to be exact too. */
static bool
store_int64(const struct sw_field *f, const char *text, double value, void *record)
{
	char *end;

	errno = 0;

	long long exact = strtoll(text, &end, 10);

	if (value < f->min || value > f->max || errno != 0 ||
	    (*end != '\0' && (value != rint(value) || fabs(value) > 0x1p53)))
		return false;
	*(int64_t *)((char *)record + f->offset) = *end == '\0' ? exact : (int64_t)value;
	return true;
}

static int
parse_number(const struct sw_field *f, const char *text, void *record, struct sw_error *e)
{
	double value;

	if (!sw_number_parse(text, &value))
		return sw_fail(e, "'%.80s' is not a number%s", text, number_advice(f, text));
	if (f->type == SW_INT64 ? store_int64(f, text, value, record)
				: sw_field_store(f, value, record))
		return 0;
	if (value < f->min || value > f->max)
		return sw_fail(e, "%.80s is not from %.10g to %.10g", text, f->min, f->max);
	return sw_fail(e, "%.80s is not a whole number", text);
}

static int
parse_word(const struct sw_field *f, const char *text, int *member, struct sw_error *e)
{
	char choices[512];

	for (int i = 0; f->words[i] != NULL; i++)
		if (strcmp(f->words[i], text) == 0) {
			*member = i;
			return 0;
		}
	sw_field_words(f, ", ", choices, sizeof choices);
	return sw_fail(e, "'%.80s' is not one of %s", text, choices);
}

static int
parse_bool(const char *text, bool *member, struct sw_error *e)
{
	if (strcmp(text, "yes") != 0 && strcmp(text, "no") != 0)
		return sw_fail(e, "'%.80s' is not yes or no", text);
	*member = text[0] == 'y';
	return 0;
}

static int
parse_pairs(const struct sw_field *f, const char *text, struct sw_pairs *pairs, struct sw_error *e)
{
	pairs->count = 0;
	for (const char *p = text;; p++) {
		double batch, value;

		if ((p = sw_number_scan(p, &batch)) == NULL || *p != ':' ||
		    (p = sw_number_scan(p + 1, &value)) == NULL || (*p != ',' && *p != '\0'))
			return sw_fail(e,
			    "'%.80s' is not a list like 32:60.5,64:30, in which a fraction has a point",
			    text);
		if (batch < 1 || batch > SW_MAX_INT || batch != (int)batch)
			return sw_fail(e, "batch size %.10g is not a whole number from 1 to %.10g",
			    batch, SW_MAX_INT);
		if (value < f->min || value > f->max)
			return sw_fail(e, "%.10g, at batch size %d, is not from %.10g to %.10g",
			    value, (int)batch, f->min, f->max);
		sw_pairs_add(pairs, (int)batch, value);
		if (*p == '\0')
			return 0;
	}
}

static int
check_name(const char *text, struct sw_error *e)
{
	const char *p = text;

	for (; *p != '\0'; p++)
		if ((unsigned char)*p < ' ' || *p == '\177')
			return sw_fail(e, "'%.80s' holds a control character", text);
	if (p > text && (text[0] == ' ' || p[-1] == ' '))
		return sw_fail(e, "'%.80s' begins or ends with a space", text);
	return 0;
}

int
sw_field_parse_plain(const struct sw_field *field, const char *text, void *record,
    struct sw_arena *arena, struct sw_error *e)
{
	void *member = (char *)record + field->offset;

	switch (field->type) {
	case SW_NAME:
	case SW_TEXT:
		if (field->type == SW_NAME && check_name(text, e) == -1)
			return -1;
		*(const char **)member = arena == NULL ? text : sw_arena_text(arena, text);
		return 0;
	case SW_BOOL:
	case SW_FLAG:
		return parse_bool(text, member, e);
	case SW_WORD:
		return parse_word(field, text, member, e);
	case SW_PAIRS:
		return parse_pairs(field, text, member, e);
	default:
		return parse_number(field, text, record, e);
	}
}

static void
normalize_number(struct sw_normalized *n, enum sw_type type)
{
	size_t whole = strspn(n->text, DIGITS);
	char *point = n->text + strcspn(n->text, ".,");

	if ((type == SW_TIME &&
		sw_datetime_parse_date(n->text, n->local_dates, &n->value, &n->is_naive)) ||
	    (type == SW_SECONDS &&
		(sw_datetime_parse_duration(n->text, &n->value) ||
		    sw_datetime_parse_units(n->text, &n->value)))) {
		sw_number_format(n->text, sw_number_round(n->value, 3));
		return;
	}
	if ((n->separator = *point) == ',')
		*point = '.';
	if (!(n->is_number = sw_number_parse(n->text, &n->value)))
		*point = n->separator;
	n->is_ambiguous = n->is_number && whole >= 1 && whole <= 3 && n->text[0] != '0' &&
	    n->text[whole] == '.' && strspn(point + 1, DIGITS) == 3 && point[4] == '\0';
}

/* Drops the blanks beside a list's commas and colons. */
static void
normalize_list(char *text)
{
	char *to = text;

	for (const char *from = text; *from != '\0'; *to++ = *from++) {
		const char *next = from + strspn(from, " ");

		if (*next != '\0' && to > text && (strchr(",:", *next) || strchr(",:", to[-1])))
			from = next;
		else if (next > from + 1)
			from = next - 1;
	}
	*to = '\0';
}

/* The length of the GPU index that the text begins with, if that is all of the item; or 0. */
static size_t
index_length(const char *text)
{
	size_t digits = strspn(text, DIGITS);

	return strchr(", ", text[digits]) != NULL ? digits : 0;
}

bool
sw_field_is_short_place(const struct sw_field *field, const char *text)
{
	for (size_t digits; (text = strchr(text, ':')) != NULL;)
		if ((digits = index_length(++text)) > 0 &&
		    (text[digits] == ' ' ||
			(text[digits] == ',' && index_length(text + digits + 1) > 0)))
			return strcmp(field->name, "place") == 0;
	return false;
}

/* Turns "a:0,1 b:2" into "a:0,a:1,b:2". */
static void
expand_place(struct sw_normalized *n)
{
	struct sw_text out = {0};
	const char *node = n->text;
	size_t node_length = 0; /* with its colon; 0 after an item that is a whole node */

	for (const char *p = n->text;; p++) {
		if (node_length == 0 || index_length(p) == 0) {
			for (node = p; *p != ',' && *p != '\0'; p++)
				if (p > node && p[-1] == ':' && index_length(p) > 0)
					break;
			node_length = (size_t)(p - node);
		}

		size_t digits = index_length(p);

		sw_text_add(&out, node, node_length);
		sw_text_add(&out, p, digits);
		if (*(p += digits) == '\0')
			break;
		sw_text_add(&out, ",", 1);
		if (digits == 0)
			node_length = 0;
	}
	free(n->text);
	*n = (struct sw_normalized){out.data, out.room};
}

static const char *
plain_word(const struct sw_field *field, const char *text)
{
	static const char *const yes[] = {"yes", "y", "true", "1", NULL};
	static const char *const no[] = {"no", "n", "false", "0", NULL};

	if (field->type == SW_WORD)
		return find_word(field->words, text);
	return find_word(yes, text) != NULL ? "yes" : find_word(no, text) != NULL ? "no" : NULL;
}

void
sw_field_normalize(struct sw_normalized *n, const struct sw_field *field, const char *text)
{
	bool is_list = sw_field_is_list(field);
	bool is_text = !is_list && (field->type == SW_TEXT || field->type == SW_NAME);
	size_t length = field->type == SW_TEXT ? strlen(text) : sw_spelling_trim(&text);
	const char *word;

	if (!is_text && length >= 2 && text[0] == '"' && text[length - 1] == '"') {
		text++;
		length -= 2;
	}
	n->text = sw_grow(n->text, &n->room, length + SW_NUMBER_MAX, 1);
	memcpy(n->text, text, length);
	n->text[length] = '\0';
	*n = (struct sw_normalized){n->text, n->room, n->local_dates};
	if (sw_field_is_number(field))
		normalize_number(n, field->type);
	else if (is_list)
		normalize_list(n->text);
	else if (!is_text && (word = plain_word(field, n->text)) != NULL)
		memcpy(n->text, word, strlen(word) + 1);
	if (is_list && sw_field_is_short_place(field, n->text))
		expand_place(n);
}

void
sw_field_describe_ambiguous(const char *number, char separator, struct sw_error *e)
{
	int whole = (int)strspn(number, DIGITS);
	const char *rest = number + whole + 1;

	sw_error_set(e, "'%.*s%c%s' is ambiguous: write %.*s%s or %s0", whole, number, separator,
	    rest, whole, number, rest, number);
}

int
sw_field_parse(const struct sw_field *field, const char *text, void *record, struct sw_arena *arena,
    struct sw_error *e)
{
	struct sw_normalized n = {0};
	int status = sw_field_parse_plain(field, text, record, arena, e);

	if (status == 0 || field->type == SW_NAME)
		return status;
	sw_field_normalize(&n, field, text);
	if (n.is_naive && !sw_datetime_is_utc_here(n.value, n.value))
		sw_warn("%.80s: " SW_NAIVE_MESSAGE, text);
	if (n.is_ambiguous && n.separator == ',')
		sw_field_describe_ambiguous(n.text, n.separator, e);
	else if (n.text[0] != '\0')
		status = sw_field_parse_plain(field, n.text, record, arena, e);
	free(n.text);
	return status;
}

bool
sw_field_is_number(const struct sw_field *field)
{
	return field->type == SW_INT || field->type == SW_INT64 || field->type == SW_REAL ||
	    field->type == SW_TIME || field->type == SW_SECONDS;
}
