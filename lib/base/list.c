#include "base/list.h"

#include <string.h>

bool
sw_list_next(struct sw_item *item, const char *separators)
{
	const char *p = item->rest;

	while (p != NULL && *p != '\0' && (*p == ' ' || strchr(separators, *p) != NULL))
		p++;
	if (p == NULL || *p == '\0')
		return false;
	*item = (struct sw_item){p + strcspn(p, separators), p, 0};
	for (item->length = (int)(item->rest - p); p[item->length - 1] == ' ';)
		item->length--;
	return true;
}

char *
sw_list_take(const char **list, const char *separators, struct sw_arena *arena)
{
	struct sw_item item = {.rest = *list};

	if (!sw_list_next(&item, separators))
		return NULL;
	*list = item.rest;
	return sw_arena_span(arena, item.text, (size_t)item.length);
}

bool
sw_list_has_item(const char *list, struct sw_item item)
{
	for (struct sw_item i = {.rest = list}; sw_list_next(&i, ",");)
		if (i.length == item.length && memcmp(i.text, item.text, (size_t)i.length) == 0)
			return true;
	return false;
}

bool
sw_list_has(const char *list, const char *text)
{
	return list != NULL && text != NULL &&
	    sw_list_has_item(list, (struct sw_item){.text = text, .length = (int)strlen(text)});
}

bool
sw_list_has_blank(const char *list, const char *separators)
{
	for (const char *p = list;; p++) {
		size_t length = strcspn(p, separators);

		if (strspn(p, " ") == length)
			return true;
		if (*(p += length) == '\0')
			return false;
	}
}

const char *
sw_list_append(const char *list, const char *separator, const char *item, struct sw_arena *arena)
{
	return list == NULL ? item : sw_arena_printf(arena, "%s%s%s", list, separator, item);
}

size_t
sw_list_count(const char *const *texts)
{
	size_t count = 0;

	while (texts[count] != NULL)
		count++;
	return count;
}
