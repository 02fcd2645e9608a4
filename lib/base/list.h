/* Lists in one text, such as "a, b,c". Spaces around an item do not count, and NULL is empty. */
#ifndef SW_BASE_LIST_H
#define SW_BASE_LIST_H

#include <stdbool.h>

#include "base/memory.h"

/* An item where it stands in its list, so without a NUL. Print it with "%.*s". */
struct sw_item {
	const char *rest, *text;
	int length;
};

/*
 * Moves to the next item that is not empty, and returns false at the end. Any of the separators
 * ends an item: for (struct sw_item i = {.rest = list}; sw_list_next(&i, ",");)
 */
bool sw_list_next(struct sw_item *item, const char *separators);

/* The same, but it moves *list on, and returns a copy of the item or NULL. */
char *sw_list_take(const char **list, const char *separators, struct sw_arena *arena);

/* Whether a list with commas has this item. It never has NULL. */
bool sw_list_has(const char *list, const char *text);
bool sw_list_has_item(const char *list, struct sw_item item);

/* Whether an item is empty, as in "a,,b" or "a,". The list must not be NULL. */
bool sw_list_has_blank(const char *list, const char *separators);

/* The list with one more item. The result may be the item itself. */
const char *sw_list_append(
    const char *list, const char *separator, const char *item, struct sw_arena *arena);

/* The number of texts before the NULL that ends an array, such as argv. */
size_t sw_list_count(const char *const *texts);

#endif
