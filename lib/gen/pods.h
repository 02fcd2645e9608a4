/* The fleet's side of a trace: pods, gangs of pods, groups of replicas and deploy bursts. */
#ifndef SW_GEN_PODS_H
#define SW_GEN_PODS_H

#include "gen/draw.h"

/* A group that still takes replicas. */
struct sw_rollout {
	const char *name;
	int vacant;
};

struct sw_deployer {
	const struct sw_catalog *catalog;
	const struct sw_gen_options *options;
	double *weight, *replica_weight; /* by archetype: of a row, and of a row in a burst */
	struct sw_rollout *open;         /* by archetype, and whether the group is spread */
	size_t groups;

	struct {
		int size, done; /* rows */
		size_t archetype;
		struct sw_rollout group;
		bool spread;
	} burst;
};

/* Release it with sw_deployer_free, even after a failure. */
int sw_deployer_init(struct sw_deployer *d, const struct sw_catalog *catalog,
    const struct sw_gen_options *options, struct sw_error *e);

/* The next row's archetype: the one that was drawn for it, unless a burst is on or begins. */
size_t sw_deployer_choose(struct sw_deployer *d, const char *job, size_t drawn);

/* Gives a drawn row its shape, class and group, and its time within a burst. */
void sw_deployer_dress(
    struct sw_deployer *d, struct sw_drawn *row, size_t archetype, struct sw_arena *arena);

void sw_deployer_free(struct sw_deployer *d);

#endif
