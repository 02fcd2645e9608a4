/* Seeded random numbers (SplitMix64): the same on every machine, and not for secrets. */
#ifndef SW_BASE_RANDOM_H
#define SW_BASE_RANDOM_H

#include <stdint.h>

/* Any state is a good seed. */
struct sw_random {
	uint64_t state;
};

/* An independent stream for each combination of seed, name and purpose. */
struct sw_random sw_random_named(int seed, const char *name, const char *purpose);

/* Uniform in [0, 1). */
double sw_random_unit(struct sw_random *random);

/* Uniform from low to high, both included. */
int sw_random_int(struct sw_random *random, int low, int high);

#endif
