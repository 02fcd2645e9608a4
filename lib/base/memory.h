/*
 * Allocation. Running out of memory is the one failure that ends the program from inside the
 * library (status 1): no caller could do better, and files are only ever replaced whole.
 */
#ifndef SW_BASE_MEMORY_H
#define SW_BASE_MEMORY_H

#include <stddef.h>

#include "base/error.h"

#define SW_COUNT(array) (sizeof(array) / sizeof((array)[0]))

/* Notes how far the reading of a file has got, for the message when memory runs out. */
void sw_memory_note_input(const char *file, size_t line);

/* Returns count zeroed items, never NULL. Release them with free. */
void *sw_alloc(size_t count, size_t size);

/* Returns the array, moved if need be, with room for `count` items; *room is its capacity. */
void *sw_grow(void *array, size_t *room, size_t count, size_t size);

/* qsort, which here also accepts a null array of no items. */
void sw_sort(void *array, size_t count, size_t size, int (*order)(const void *, const void *));

/* Many small objects that are released together. A zeroed arena is empty. */
struct sw_arena {
	struct sw_arena_block *block;
};

/* The memory is zeroed, aligned for any type, and lives until sw_arena_free. */
void *sw_arena_alloc(struct sw_arena *arena, size_t size);
void *sw_arena_copy(struct sw_arena *arena, const void *data, size_t size);
char *sw_arena_bytes(struct sw_arena *arena, const char *bytes, size_t size); /* unaligned */
char *sw_arena_text(struct sw_arena *arena, const char *text);
char *sw_arena_printf(struct sw_arena *arena, const char *format, ...) SW_PRINTF(2, 3);

/* Leaves the arena empty and usable. */
void sw_arena_free(struct sw_arena *arena);

#endif
