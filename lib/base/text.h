/* Comparing text, and building it piece by piece. */
#ifndef SW_BASE_TEXT_H
#define SW_BASE_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#include "base/error.h"

/* Whether they are equal. NULL equals only itself. */
bool sw_text_same(const char *a, const char *b);

/* If the text, which may be NULL, begins with the prefix, what follows that. Otherwise NULL. */
const char *sw_text_after(const char *text, const char *prefix);

bool sw_text_ends(const char *text, const char *suffix);

/* A zeroed one is empty. Its holder frees the data. */
struct sw_text {
	char *data; /* ends with a NUL */
	size_t length, room;
};

void sw_text_add(struct sw_text *t, const char *data, size_t length);
void sw_text_addf(struct sw_text *t, const char *format, ...) SW_PRINTF(2, 3);

#endif
