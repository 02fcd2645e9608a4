#include "slurm-parse/list.h"

#include <string.h>

static bool
has_item(const char *list, const char *item, size_t length)
{
	for (const char *p = list; p != NULL && *p != '\0'; p += *p == ',') {
		size_t span = strcspn(p, ",");

		if (span == length && strncmp(p, item, length) == 0)
			return true;
		p += span;
	}
	return false;
}

/* Whether `list` has some item of `items`, or if not `present`, lacks some. */
static bool
any_item(const char *items, const char *list, bool present)
{
	for (const char *p = items; p != NULL && *p != '\0'; p += *p == ',') {
		size_t span = strcspn(p, ",");

		if (has_item(list, p, span) == present)
			return true;
		p += span;
	}
	return false;
}

bool
sw_list_has(const char *list, const char *item)
{
	return item != NULL && has_item(list, item, strlen(item));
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
