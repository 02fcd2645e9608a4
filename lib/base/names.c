#include "base/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"

#define NAMED 0x80000000U
#define KEYED 0x40000000U

struct sw_index_slot {
	union {
		const char *name;
		uint64_t key;
	};
	uint32_t hash;  /* with NAMED or KEYED set; 0 in an empty slot */
	int32_t number; /* signed, so that SW_NONE survives */
};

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

static struct sw_index_slot
of_name(const char *name)
{
	return (struct sw_index_slot){.name = name, .hash = (uint32_t)sw_name_hash(name) | NAMED};
}

static struct sw_index_slot
of_key(uint64_t key)
{
	return (struct sw_index_slot){.key = key, .hash = ((uint32_t)key & ~NAMED) | KEYED};
}

/* The slot that is like x, or the empty one where x belongs. The index is never over half full. */
static struct sw_index_slot *
probe(const struct sw_index *index, struct sw_index_slot x)
{
	for (size_t i = x.hash;; i++) {
		struct sw_index_slot *s = &index->slot[i & (index->room - 1)];

		if (s->hash == 0 ||
		    (s->hash == x.hash &&
			(x.hash & NAMED ? s->name == x.name || strcmp(s->name, x.name) == 0
					: s->key == x.key)))
			return s;
	}
}

static size_t
find(const struct sw_index *index, struct sw_index_slot x)
{
	const struct sw_index_slot *s = probe(index, x);

	return s->hash == 0 ? SW_NONE : (size_t)s->number;
}

size_t
sw_index_find(const struct sw_index *index, const char *name)
{
	return index->count == 0 ? SW_NONE : find(index, of_name(name));
}

size_t
sw_index_find_key(const struct sw_index *index, uint64_t key)
{
	return index->count == 0 ? SW_NONE : find(index, of_key(key));
}

static void
enlarge(struct sw_index *index)
{
	struct sw_index old = *index;

	index->room = old.room == 0 ? 16 : 2 * old.room;
	index->slot = sw_alloc(index->room, sizeof *index->slot);
	for (size_t i = 0; i < old.room; i++)
		if (old.slot[i].hash != 0)
			*probe(index, old.slot[i]) = old.slot[i];
	free(old.slot);
}

static size_t
add(struct sw_index *index, struct sw_index_slot x, size_t number)
{
	if (2 * (index->count + 1) > index->room)
		enlarge(index);

	struct sw_index_slot *s = probe(index, x);

	if (s->hash == 0) {
		*s = x;
		s->number = (int32_t)number;
		index->count++;
	}
	return (size_t)s->number;
}

size_t
sw_index_add(struct sw_index *index, const char *name, size_t number)
{
	return add(index, of_name(name), number);
}

size_t
sw_index_add_key(struct sw_index *index, uint64_t key, size_t number)
{
	return add(index, of_key(key), number);
}

void
sw_index_free(struct sw_index *index)
{
	free(index->slot);
	*index = (struct sw_index){0};
}
