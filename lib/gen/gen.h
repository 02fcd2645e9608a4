/* Seeded traces, drawn from a catalog. See sw-gen(1). */
#ifndef SW_GEN_GEN_H
#define SW_GEN_GEN_H

#include "gen/catalog.h"

enum { SW_MAX_GENERATED = 4000000, SW_MAX_NODES = 1000000 };
enum sw_weights { SW_BY_PODS, SW_BY_MACHINES };

struct sw_gen_options {
	int count, seed, users;
	double jitter; /* the epochs at which batch sizes change vary by a factor of 1 +- this */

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

extern const struct sw_gen_options sw_gen_defaults;

/* Writes a trace, sw-trace(5). */
int sw_gen_write(const struct sw_catalog *catalog, const struct sw_gen_options *options,
    const char *path, struct sw_error *e);

#endif
