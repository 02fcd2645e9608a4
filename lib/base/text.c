#include "base/text.h"

#include <string.h>

#include "base/memory.h"

bool
sw_text_same(const char *a, const char *b)
{
	return a == b || (a != NULL && b != NULL && strcmp(a, b) == 0);
}

const char *
sw_text_after(const char *text, const char *prefix)
{
	size_t length = strlen(prefix);

	return text != NULL && strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

bool
sw_text_ends(const char *text, const char *suffix)
{
	size_t length = strlen(text), tail = strlen(suffix);

	return length >= tail && strcmp(text + length - tail, suffix) == 0;
}

void
sw_text_add(struct sw_text *t, const char *data, size_t length)
{
	t->data = sw_grow(t->data, &t->room, t->length + length + 1, 1);
	memcpy(t->data + t->length, data, length);
	t->data[t->length += length] = '\0';
}

void
sw_text_addf(struct sw_text *t, const char *format, ...)
{
	struct sw_arena arena = {0};
	va_list args;

	va_start(args, format);
	const char *piece = sw_arena_vprintf(&arena, format, args);
	va_end(args);
	sw_text_add(t, piece, strlen(piece));
	sw_arena_free(&arena);
}
