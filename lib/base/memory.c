#include "base/memory.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_BLOCK = 1 << 10, LARGEST_BLOCK = 1 << 20, LARGE_ARRAY = 1 << 28 };

struct sw_arena_block {
	struct sw_arena_block *next;
	size_t used, size;
	max_align_t data[];
};

/* The longest input so far, which is the likeliest cause. */
static struct sw_error input_place;
static size_t input_lines;

void
sw_memory_note_input(const char *file, size_t line)
{
	if (line > input_lines)
		sw_error_set(&input_place, "%s:%zu: ", file, input_lines = line);
}

static _Noreturn void
out_of_memory(void)
{
	fprintf(stderr, "shockwave: %sout of memory%s\n", input_place.text,
	    input_lines > 0 ? ", with this many lines read" : "");
	exit(1);
}

void *
sw_alloc(size_t count, size_t size)
{
	void *p = calloc(count ? count : 1, size ? size : 1);

	if (p == NULL)
		out_of_memory();
	return p;
}

void *
sw_grow(void *array, size_t *room, size_t count, size_t size)
{
	if (array != NULL && count <= *room)
		return array;
	if (count > SIZE_MAX / 4 / size)
		out_of_memory();
	/* Room to spare counts against a cap on memory, so a large array gets little. */
	*room += *room * size < LARGE_ARRAY ? *room : *room / 64;
	if (*room < count)
		*room = count;
	if (*room < 2)
		*room = 2;
	if ((array = realloc(array, *room * size)) == NULL)
		out_of_memory();
	return array;
}

void
sw_sort(void *array, size_t count, size_t size, int (*order)(const void *, const void *))
{
	const char *item = array;
	size_t i = 1;

	/* Tables mostly arrive in order from the stage before. */
	while (i < count && order(item + (i - 1) * size, item + i * size) <= 0)
		i++;
	if (i < count)
		qsort(array, count, size, order);
}

static int
by_int(const void *a, const void *b)
{
	return SW_ORDER(*(const int *)a, *(const int *)b);
}

void
sw_sort_ints(int *array, size_t count)
{
	sw_sort(array, count, sizeof *array, by_int);
}

static int
by_double(const void *a, const void *b)
{
	return SW_ORDER(*(const double *)a, *(const double *)b);
}

void
sw_sort_doubles(double *array, size_t count)
{
	sw_sort(array, count, sizeof *array, by_double);
}

static void *
take(struct sw_arena *arena, size_t size, size_t alignment)
{
	struct sw_arena_block *b = arena->block;
	size_t at = b == NULL ? 0 : (b->used + alignment - 1) / alignment * alignment;

	if (b == NULL || at > b->size || b->size - at < size) {
		size_t room = b == NULL ? FIRST_BLOCK : 2 * b->size;

		if (room > LARGEST_BLOCK)
			room = LARGEST_BLOCK;
		if (room < size)
			room = size;
		b = sw_alloc(1, sizeof *b + room);
		b->next = arena->block;
		b->size = room;
		arena->block = b;
		at = 0;
	}
	b->used = at + size;
	return (char *)b->data + at;
}

void *
sw_arena_alloc(struct sw_arena *arena, size_t size)
{
	return take(arena, size, alignof(max_align_t));
}

void *
sw_arena_copy(struct sw_arena *arena, const void *data, size_t size)
{
	void *copy = sw_arena_alloc(arena, size);

	return size == 0 ? copy : memcpy(copy, data, size);
}

char *
sw_arena_bytes(struct sw_arena *arena, const char *bytes, size_t size)
{
	return memcpy(take(arena, size, 1), bytes, size);
}

char *
sw_arena_text(struct sw_arena *arena, const char *text)
{
	return text != NULL ? sw_arena_bytes(arena, text, strlen(text) + 1) : NULL;
}

char *
sw_arena_span(struct sw_arena *arena, const char *text, size_t length)
{
	return memcpy(take(arena, length + 1, 1), text, length);
}

char *
sw_arena_vprintf(struct sw_arena *arena, const char *format, va_list args)
{
	va_list again;

	va_copy(again, args);
	int length = vsnprintf(NULL, 0, format, again);
	va_end(again);
	if (length < 0)
		out_of_memory();

	char *text = take(arena, (size_t)length + 1, 1);

	vsnprintf(text, (size_t)length + 1, format, args);
	return text;
}

char *
sw_arena_printf(struct sw_arena *arena, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	char *text = sw_arena_vprintf(arena, format, args);
	va_end(args);
	return text;
}

/* An array is moved when its count is 0 or a power of two. Doubling it lasts until the next. */
void *
sw_arena_extend(struct sw_arena *arena, void *array, size_t count, size_t size)
{
	if ((count & (count - 1)) != 0)
		return array;

	void *copy = sw_arena_alloc(arena, (2 * count + 1) * size);

	return count > 0 ? memcpy(copy, array, count * size) : copy;
}

void
sw_arena_free(struct sw_arena *arena)
{
	while (arena->block != NULL) {
		struct sw_arena_block *next = arena->block->next;

		free(arena->block);
		arena->block = next;
	}
}
