/* The jobs that are drawn from a catalog, and a cluster that suits them. */
#ifndef SW_GEN_DRAW_H
#define SW_GEN_DRAW_H

#include "gen/catalog.h"
#include "model/job.h"

enum { SW_MAX_GENERATED = 4000000, SW_MAX_NODES = 1000000 };
enum sw_weights { SW_BY_PODS, SW_BY_MACHINES };

struct sw_gen_options {
	int count, seed, users;
	double jitter; /* the epochs at which batch sizes change vary by a factor of 1 +- this */

	double elastic; /* the fraction of jobs that may run on any width in their `speedup` */

	/* Where given, these replace the catalog's for every row. */
	struct sw_pairs gangs, sizes;
	double min_s, mode_weight[3];

	/* The first of these that is not NAN sets the arrivals; the first two need gpus. */
	double contention, load, jobs_per_hour;
	int gpus;

	int weights;         /* enum sw_weights */
	double bursts;       /* the fraction of rows that come in deploy bursts */
	const char *cluster; /* a file for nodes that suit the trace, or NULL */
	int nodes;           /* how many; 0 for as many as it needs */
};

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
