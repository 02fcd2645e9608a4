/*
 * A field describes one member of a struct: its name, type and range. Columns, options and
 * settings are all fields, so a value is parsed and refused the same way wherever it is written.
 */
#ifndef SW_TABLE_FIELD_H
#define SW_TABLE_FIELD_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/error.h"
#include "base/memory.h"

#define SW_MAX_SECONDS 1e11 /* over 3,000 years: catches milliseconds given for Unix time */
#define SW_MAX_INT 2e9

enum sw_type {
	SW_TEXT,    /* const char *; NULL is "not given" */
	SW_NAME,    /* the same, without control characters or a space at either end */
	SW_INT,     /* int from min to max; a value below min is written as "not given" */
	SW_INT64,   /* the same for an int64_t, which is read and written exactly */
	SW_REAL,    /* double from min to max; NAN is "not given" */
	SW_TIME,    /* the same, for a moment in seconds */
	SW_SECONDS, /* the same, for a duration */
	SW_BOOL,    /* bool, as yes or no */
	SW_FLAG,    /* the same, but as an option it takes no value */
	SW_WORD,    /* int: an index into words. The word "" is "not given" */
	SW_PAIRS,   /* struct sw_pairs, as batch:value,... with values from min to max */
};

/* A list of fields ends with one whose name is NULL. */
struct sw_field {
	const char *name;
	enum sw_type type;
	size_t offset;
	double min, max;
	const char *const *words; /* ends with NULL */
	const char *argument;     /* for --help: what stands for an option's value */
	const char *help;
	bool recent; /* format 1 lacked it: see upgrade.h */
};

/* The start of a field's initializer: {SW_FIELD("gpus", SW_INT, struct job, gpus), 1, 8}. */
#define SW_FIELD(text, kind, record, member)                                                       \
	.name = (text), .type = (kind), .offset = offsetof(record, member)

struct sw_pair {
	int batch;
	double value;
};

/* A zeroed list is empty. Its holder frees it. */
struct sw_pairs {
	struct sw_pair *pair;
	unsigned count, room;
};

void sw_pairs_add(struct sw_pairs *pairs, int batch, double value);

/* The first pair with this batch size, or NULL. */
struct sw_pair *sw_pairs_find(const struct sw_pairs *pairs, int batch);

/* A copy in the arena, which must be neither added to nor freed. */
struct sw_pairs sw_pairs_copy(struct sw_arena *arena, const struct sw_pair *pair, size_t count);

void sw_pairs_free(struct sw_pairs *pairs);

/* The field with this name, or NULL. */
const struct sw_field *sw_field_find(const struct sw_field *fields, const char *name);

/*
 * Stores text in the field's member of *record. Text is copied to the arena, or borrowed if that
 * is NULL. A failure gives the value and the rule; the caller adds the place.
 */
int sw_field_parse(const struct sw_field *field, const char *text, void *record,
    struct sw_arena *arena, struct sw_error *e);

/* The same, but for the plain form alone: no date, decimal comma or other form of sw-tables(5). */
int sw_field_parse_plain(const struct sw_field *field, const char *text, void *record,
    struct sw_arena *arena, struct sw_error *e);

#define SW_NAIVE_MESSAGE                                                                           \
	"a date without a zone is read as UTC, not as local time; add the zone, as in 09:30+01:00"

/* A value rewritten in the plain form. It starts zeroed, and its holder frees the text. */
struct sw_normalized {
	char *text;
	size_t room;
	bool local_dates; /* set by the holder: a date without a zone is local time, not UTC */
	double value;
	bool is_number;    /* it was written as a number, not as a date or a duration */
	bool is_naive;     /* it was a date without a zone */
	char separator;    /* that number's decimal separator: '.', ',' or 0 */
	bool is_ambiguous; /* as in 1,234, the separator could also be one of thousands */
};

/* A value in no known form is only trimmed, and left for sw_field_parse_plain to refuse. */
void sw_field_normalize(struct sw_normalized *n, const struct sw_field *field, const char *text);

/* Sets the message for an ambiguous number, given in its plain form. The caller adds the place. */
void sw_field_describe_ambiguous(const char *number, char separator, struct sw_error *e);

/* Whether the text is another program's word for "not given", such as NA. */
bool sw_field_is_na(const char *text);

/* Whether its values have commas between their items, so that a spreadsheet would quote them. */
bool sw_field_is_list(const struct sw_field *field);

/* Whether it is a place that names each node once, as in "a:0,1 b:2". That is not plain. */
bool sw_field_is_short_place(const struct sw_field *field, const char *text);

bool sw_field_is_number(const struct sw_field *field);

/* Stores a number if the field allows it. Not for SW_INT64. */
static inline bool
sw_field_store(const struct sw_field *field, double value, void *record)
{
	void *member = (char *)record + field->offset;

	if (value < field->min || value > field->max ||
	    (field->type == SW_INT && value != (int)value))
		return false;
	if (field->type == SW_INT)
		*(int *)member = (int)value;
	else
		*(double *)member = value;
	return true;
}

/* Writes the field's words into text, with the separator between them. */
void sw_field_words(const struct sw_field *field, const char *separator, char *text, size_t size);

#endif
