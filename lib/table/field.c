#include "table/field.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "table/dialect_decimal.h"
#include "table/dialect_normalize.h"

void
sw_pairs_add(struct sw_pairs *pairs, int batch, double value)
{
	pairs->pair = sw_grow(pairs->pair, &pairs->room, pairs->count + 1, sizeof *pairs->pair);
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
		return sw_fail(e, "'%.80s' is not a number%s", text, sw_normalize_advice(f, text));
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
	case SW_INT:
	case SW_INT64:
	case SW_REAL:
	case SW_TIME:
	case SW_SECONDS:
		break;
	}
	return parse_number(field, text, record, e);
}

int
sw_field_parse(const struct sw_field *field, const char *text, void *record, struct sw_arena *arena,
    struct sw_error *e)
{
	struct sw_normalized mended = {0};
	int status = sw_field_parse_plain(field, text, record, arena, e);

	if (status == 0 || field->type == SW_NAME)
		return status;
	sw_normalize(&mended, field, text);
	if (mended.mark == ',' && sw_marks_is_doubtful(mended.text))
		sw_marks_describe(mended.text, mended.mark, e);
	else if (mended.text[0] != '\0')
		status = sw_field_parse_plain(field, mended.text, record, arena, e);
	free(mended.text);
	return status;
}

bool
sw_field_is_number(const struct sw_field *field)
{
	return field->type == SW_INT || field->type == SW_INT64 || field->type == SW_REAL ||
	    field->type == SW_TIME || field->type == SW_SECONDS;
}
