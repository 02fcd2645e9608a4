#include "base/name_list.h"

#include <string.h>

static size_t
trim(const char **text, size_t length)
{
	for (; length > 0 && **text == ' '; length--)
		++*text;
	while (length > 0 && (*text)[length - 1] == ' ')
		length--;
	return length;
}

bool
sw_name_listed(const char *list, const char *name, size_t length)
{
	length = trim(&name, length);
	while (list != NULL && *list != '\0') {
		const char *item = list;
		size_t span = strcspn(list, ",");

		if (trim(&item, span) == length && memcmp(item, name, length) == 0)
			return true;
		list += span + (list[span] == ',');
	}
	return false;
}
