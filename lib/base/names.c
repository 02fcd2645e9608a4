#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

struct sw_index_slot {
	const char *name;
	uint64_t hash;
	size_t number;
};

static const char no_name[] = "";

static size_t
count_digits(const char *p)
{
	size_t n = 0;

	while (p[n] >= '0' && p[n] <= '9')
		n++;
	return n;
}

int
sw_name_order(const char *a, const char *b)
{
	a = a == NULL ? "" : a;
	b = b == NULL ? "" : b;
	while (*a != '\0' || *b != '\0') {
		size_t in_a = count_digits(a), in_b = count_digits(b), step = 1;

		if (in_a != 0 && in_b != 0) {
			if (in_a != in_b)
				return in_a < in_b ? -1 : 1;
			step = in_a;
		}
		for (; step > 0; step--, a++, b++)
			if (*a != *b)
				return (unsigned char)*a < (unsigned char)*b ? -1 : 1;
	}
	return 0;
}

/* FNV-1a, with the high half folded in because the index uses the low bits. */
uint64_t
sw_name_hash(const char *name)
{
	uint64_t hash = 0xcbf29ce484222325U;

	for (; *name != '\0'; name++)
		hash = (hash ^ (unsigned char)*name) * 0x100000001b3U;
	return hash ^ hash >> 32;
}

/* The name's slot, or the empty one where it belongs. The index is never over half full. */
static struct sw_index_slot *
probe(const struct sw_index *index, const char *name, uint64_t hash)
{
	for (size_t i = hash;; i++) {
		struct sw_index_slot *s = &index->slot[i & (index->room - 1)];

		if (s->name == NULL ||
		    (s->hash == hash && (s->name == name || strcmp(s->name, name) == 0)))
			return s;
	}
}

static size_t
find(const struct sw_index *index, const char *name, uint64_t hash)
{
	const struct sw_index_slot *s = probe(index, name, hash);

	return s->name == NULL ? SW_NONE : s->number;
}

size_t
sw_index_find(const struct sw_index *index, const char *name)
{
	return index->count == 0 ? SW_NONE : find(index, name, sw_name_hash(name));
}

size_t
sw_index_find_key(const struct sw_index *index, uint64_t key)
{
	return index->count == 0 ? SW_NONE : find(index, no_name, key);
}

static void
enlarge(struct sw_index *index)
{
	struct sw_index old = *index;

	index->room = old.room == 0 ? 16 : 2 * old.room;
	index->slot = sw_alloc(index->room, sizeof *index->slot);
	for (size_t i = 0; i < old.room; i++)
		if (old.slot[i].name != NULL)
			*probe(index, old.slot[i].name, old.slot[i].hash) = old.slot[i];
	free(old.slot);
}

static size_t
add(struct sw_index *index, const char *name, uint64_t hash, size_t number)
{
	if (2 * (index->count + 1) > index->room)
		enlarge(index);

	struct sw_index_slot *s = probe(index, name, hash);

	if (s->name == NULL) {
		*s = (struct sw_index_slot){name, hash, number};
		index->count++;
	}
	return s->number;
}

size_t
sw_index_add(struct sw_index *index, const char *name, size_t number)
{
	return add(index, name, sw_name_hash(name), number);
}

size_t
sw_index_add_key(struct sw_index *index, uint64_t key, size_t number)
{
	return add(index, no_name, key, number);
}

void
sw_index_free(struct sw_index *index)
{
	free(index->slot);
	*index = (struct sw_index){0};
}
