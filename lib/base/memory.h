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

/* A new last item, to be assigned to: *SW_PUSH(t->row, t->count, t->room) = row. */
#define SW_PUSH(array, count, room)                                                                \
	((array) = sw_grow(array, &(room), (size_t)(count) + 1, sizeof *(array)),                  \
	    &(array)[(count)++])

/* For comparators: -1, 0 or 1 as the number a is below, at or above b. */
#define SW_ORDER(a, b) (((a) > (b)) - ((a) < (b)))

/* qsort, which here also accepts a null array of no items. */
void sw_sort(void *array, size_t count, size_t size, int (*order)(const void *, const void *));
void sw_sort_ints(int *array, size_t count);
void sw_sort_doubles(double *array, size_t count);

/* Many small objects that are released together. A zeroed arena is empty. */
struct sw_arena {
	struct sw_arena_block *block;
};

/* The memory is zeroed, aligned for any type, and lives until sw_arena_free. */
void *sw_arena_alloc(struct sw_arena *arena, size_t size);
void *sw_arena_copy(struct sw_arena *arena, const void *data, size_t size);
char *sw_arena_bytes(struct sw_arena *arena, const char *bytes, size_t size); /* unaligned */
char *sw_arena_text(struct sw_arena *arena, const char *text);                /* NULL stays NULL */
char *sw_arena_span(struct sw_arena *arena, const char *text, size_t length); /* adds a NUL */
char *sw_arena_vprintf(struct sw_arena *arena, const char *format, va_list args) SW_PRINTF(2, 0);
char *sw_arena_printf(struct sw_arena *arena, const char *format, ...) SW_PRINTF(2, 3);

/* Returns the array, moved if need be, with room for an item after its `count`. NULL is empty. */
void *sw_arena_extend(struct sw_arena *arena, void *array, size_t count, size_t size);

/* As SW_PUSH for an array in an arena, which needs neither a capacity nor a free. */
#define SW_APPEND(array, count, arena)                                                             \
	((array) = sw_arena_extend(arena, array, (size_t)(count), sizeof *(array)),                \
	    &(array)[(count)++])

/* Leaves the arena empty and usable. */
void sw_arena_free(struct sw_arena *arena);

#endif
