#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void
sw_error_set(struct sw_error *e, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(e->text, sizeof e->text, format, args);
	va_end(args);
	for (char *p = e->text; *p != '\0'; p++)
		if ((unsigned char)*p < ' ' || *p == '\177')
			*p = '?';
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
