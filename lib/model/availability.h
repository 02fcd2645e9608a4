/*
 * How many GPUs of one node or pool are free over time. The solver counts time in rounds, and
 * backfill counts it in seconds.
 */
#ifndef SW_MODEL_AVAILABILITY_H
#define SW_MODEL_AVAILABILITY_H

#include <stdbool.h>
#include <stddef.h>

struct sw_availability {
	struct sw_availability_step *step;
	size_t steps, room;
	size_t cursor; /* the step found last, from which the next lookup goes on */
	bool sorted;   /* until the first query, step[] is an unsorted list of changes */
};

/* So many GPUs are free from `now` on. No later call may name an earlier time. */
void sw_availability_init(struct sw_availability *a, double now, int gpus);

/* Takes GPUs from start to end. Where fewer are free, it takes them all. */
void sw_availability_book(struct sw_availability *a, int gpus, double start, double end);

/* The GPUs that stay free from start to end. */
int sw_availability_gpus(struct sw_availability *a, double start, double end);

/* The first start from `earliest` to `latest` with so many GPUs free for so long, or INFINITY. */
double sw_availability_start(
    struct sw_availability *a, int gpus, double length, double earliest, double latest);

/* The GPU time that is left unused by waiting from now until so many GPUs are free. */
double sw_availability_idle(struct sw_availability *a, int gpus);

void sw_availability_free(struct sw_availability *a);

#endif
