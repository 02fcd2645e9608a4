/* Names: their order, and an index from a name to a number. */
#ifndef SW_BASE_NAMES_H
#define SW_BASE_NAMES_H

#include <stddef.h>
#include <stdint.h>

#define SW_NONE SIZE_MAX

/* A total order in which node2 comes before node10. NULL counts as the empty name. */
int sw_name_order(const char *a, const char *b);

uint64_t sw_name_hash(const char *name);

/* A zeroed index is empty. It borrows its names, which must outlive it. */
struct sw_index {
	struct sw_index_slot *slot;
	size_t count, room;
};

/* Returns the name's number, or SW_NONE. */
size_t sw_index_find(const struct sw_index *index, const char *name);

/* Adds the name unless it is there, and returns the number that it has now. */
size_t sw_index_add(struct sw_index *index, const char *name, size_t number);

void sw_index_free(struct sw_index *index);

#endif
