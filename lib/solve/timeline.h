/* How many of a pool's GPUs are free from round to round, beyond the window too. */
#ifndef SW_SOLVE_TIMELINE_H
#define SW_SOLVE_TIMELINE_H

#include <stdbool.h>
#include <stddef.h>

/* A zeroed timeline has no GPUs, ever. */
struct sw_timeline {
	struct sw_change *change;
	size_t count, room;
	bool sorted;
};

/* From this round on, that many more GPUs are free (or fewer, if negative). */
void sw_timeline_change(struct sw_timeline *line, double round, int gpus);

/* Takes GPUs for some rounds. */
void sw_timeline_book(struct sw_timeline *line, double start, double rounds, int gpus);

/* The first round at or after `from` that begins so long a stretch with so many free; or INFINITY.
 */
double sw_timeline_earliest(struct sw_timeline *line, double from, double rounds, int gpus);

/* Whether such a stretch begins at round 0. It stops at the first round that has too few. */
bool sw_timeline_fits(struct sw_timeline *line, double rounds, int gpus);

void sw_timeline_free(struct sw_timeline *line);

#endif
