/* The jobs that are drawn from a catalog, and a cluster that suits them. */
#ifndef SW_GEN_DRAW_H
#define SW_GEN_DRAW_H

#include "gen/gen.h"
#include "model/job.h"

struct sw_drawn {
	struct sw_job job; /* first, so that the job columns can write it */
	double delay_s;    /* to add to its submit time, within a burst */
	struct sw_pairs regimes;
};

/* The job's run time if it never waits. */
double sw_drawn_s(const struct sw_drawn *row);

/* Fills o->count zeroed rows. Their submit times are in mean gaps, for the caller to scale. */
int sw_draw_jobs(struct sw_drawn *row, const struct sw_catalog *catalog,
    const struct sw_gen_options *o, struct sw_arena *arena, struct sw_error *e);

/* Writes sw-cluster(5) with `nodes` nodes, or for 0 with as many as the jobs need. */
int sw_nodes_write(
    const struct sw_drawn *row, size_t count, int nodes, const char *path, struct sw_error *e);

#endif
