/* Names: their order, and an index from a name to a number. */
#ifndef SW_BASE_NAMES_H
#define SW_BASE_NAMES_H

#include <stddef.h>
#include <stdint.h>

#define SW_NONE SIZE_MAX

/* A total order in which node2 comes before node10. NULL counts as the empty name. */
int sw_name_order(const char *a, const char *b);

uint64_t sw_name_hash(const char *name);

/* A zeroed index is empty. It borrows its names. Its numbers lie within 2^31 of 0 or of SW_NONE. */
struct sw_index {
	struct sw_index_slot *slot;
	size_t count, room;
};

/* Returns the name's number, or SW_NONE. */
size_t sw_index_find(const struct sw_index *index, const char *name);

/* Adds the name unless it is there, and returns the number that it has now. */
size_t sw_index_add(struct sw_index *index, const char *name, size_t number);

/* Folds a number into a hash of several parts. */
static inline uint64_t
sw_key_mix(uint64_t key, uint64_t part)
{
	key = (key + 0x9e3779b97f4a7c15U) * 0xbf58476d1ce4e5b9U;
	key = (key ^ key >> 29 ^ part) * 0x94d049bb133111ebU;
	return key ^ key >> 32;
}

/* The same two for an index whose keys are such hashes. */
size_t sw_index_find_key(const struct sw_index *index, uint64_t key);
size_t sw_index_add_key(struct sw_index *index, uint64_t key, size_t number);

void sw_index_free(struct sw_index *index);

#endif
