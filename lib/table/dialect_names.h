/* Names as people type them. */
#ifndef SW_TABLE_DIALECT_NAMES_H
#define SW_TABLE_DIALECT_NAMES_H

#include <stdbool.h>
#include <stddef.h>

/* Narrows a text to what lies within its blanks, no-break spaces included. Returns its length. */
size_t sw_spelling_trim(const char **text);

/*
 * Rewrites a column's name as we would spell it: " Limit (s)" becomes "limit_s". A name that
 * begins with x_ is the user's, and only loses its padding.
 */
void sw_spelling_tidy(char *name);

/* Whether `typed` is all but surely a slip for `name`: enough to refuse a table. */
bool sw_spelling_is_slip(const char *typed, const char *name);

/* Whether `typed` is another word for `name`, or the same with another unit. */
bool sw_spelling_is_synonym(const char *typed, const char *name);

/* What to say of a name's unit when suggesting it, such as ", in seconds". It may be empty. */
const char *sw_spelling_unit(const char *name);

/* 0 if `typed` is nothing like `name`, and otherwise more the closer it is: enough for a hint. */
int sw_spelling_likeness(const char *typed, const char *name);

bool sw_spelling_is_utf8(const char *text, size_t size);

#endif
