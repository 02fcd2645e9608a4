/* One row of a trace, and the ways to draw it. */
#ifndef SW_GEN_DRAW_H
#define SW_GEN_DRAW_H

#include "base/random.h"
#include "gen/gen.h"
#include "model/job.h"

struct sw_drawn {
	/* It comes first, so that its columns apply. Its submit counts mean gaps until those are
	 * known. */
	struct sw_job job;
	double delay_s; /* after that moment, within a burst */
	struct sw_pairs regimes;
};

/* Draws an index by weight. The weights are `stride` bytes apart. With none above 0 it is 0. */
size_t sw_draw_index(struct sw_random *random, const double *weight, size_t count, size_t stride);

/* A row's time alone. */
double sw_drawn_s(const struct sw_drawn *row);

/* Draws a named job of an archetype from its stream: all but its place in a fleet. */
void sw_draw_job(struct sw_drawn *row, const struct sw_archetype *a, const struct sw_gen_options *o,
    struct sw_random *random, struct sw_arena *arena);

#endif
