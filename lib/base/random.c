#include "base/random.h"

#include "base/names.h"

static uint64_t
next_bits(struct sw_random *random)
{
	uint64_t z = random->state += 0x9e3779b97f4a7c15U;

	z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9U;
	z = (z ^ z >> 27) * 0x94d049bb133111ebU;
	return z ^ z >> 31;
}

struct sw_random
sw_random_named(int seed, const char *name, const char *purpose)
{
	struct sw_random mixer = {(uint64_t)seed ^ sw_name_hash(purpose)};

	return (struct sw_random){next_bits(&mixer) ^ sw_name_hash(name)};
}

double
sw_random_unit(struct sw_random *random)
{
	return (double)(next_bits(random) >> 11) * 0x1p-53;
}

int
sw_random_int(struct sw_random *random, int low, int high)
{
	return low + (int)(sw_random_unit(random) * ((double)high - low + 1));
}
