#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/names.h"

static const char *warning_tool;
static struct sw_index warned; /* a tool may read a file many times */
static void (*collector)(void *context, const char *text);
static void *collection;

void
sw_text_disarm(char *text)
{
	for (char *p = text; (p = strchr(p, '\xc2')) != NULL; p++)
		if ((p[1] & 0xe0) == 0x80)
			p[0] = p[1] = '?';
}

void
sw_error_vset(struct sw_error *e, const char *format, va_list args)
{
	vsnprintf(e->text, sizeof e->text, format, args);
	for (char *p = e->text; *p != '\0'; p++)
		if ((unsigned char)*p < ' ' || *p == '\177')
			*p = '?';
	sw_text_disarm(e->text);
}

void
sw_error_set(struct sw_error *e, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	sw_error_vset(e, format, args);
	va_end(args);
}

void
sw_error_prefix(struct sw_error *e, const char *format, ...)
{
	struct sw_error place, cause = *e;
	va_list args;

	va_start(args, format);
	vsnprintf(place.text, sizeof place.text, format, args);
	va_end(args);
	sw_error_set(e, "%s: %s", place.text, cause.text);
}

void
sw_warn_as(const char *tool)
{
	warning_tool = tool;
}

void
sw_warn_into(void (*collect)(void *context, const char *text), void *context)
{
	collector = collect;
	collection = context;
}

void
sw_warn(const char *format, ...)
{
	struct sw_error safe;
	size_t count = warned.count;
	va_list args;

	va_start(args, format);
	sw_error_vset(&safe, format, args);
	va_end(args);
	if (collector != NULL)
		collector(collection, safe.text);
	else if (warning_tool != NULL &&
	    sw_index_add_key(&warned, sw_name_hash(safe.text), count) == count)
		fprintf(stderr, "%s: %s\n", warning_tool, safe.text);
}
