/* Column names as people type them: padded, capitalized or misspelt. */
#ifndef SW_TABLE_SPELLING_H
#define SW_TABLE_SPELLING_H

#include <stdbool.h>
#include <stddef.h>

/* Skips leading blanks, and returns the length without trailing ones. No-break spaces count. */
size_t sw_spelling_trim(const char **text);

/*
 * Rewrites a column's name as we would spell it: " Limit (s)" becomes "limit_s". A name that
 * begins with x_ is the user's, and only loses its padding.
 */
void sw_spelling_normalize(char *name);

/* Whether `typed` is a typo for `name`, with enough certainty to refuse a table. */
bool sw_spelling_is_typo(const char *typed, const char *name);

/* What to say of a name's unit when suggesting it, such as ", in seconds". It may be empty. */
const char *sw_spelling_unit(const char *name);

/* For hints: 0 if `typed` is nothing like `name`, and otherwise higher the closer it is. */
int sw_spelling_similarity(const char *typed, const char *name);

bool sw_spelling_is_utf8(const char *text, size_t size);

#endif
