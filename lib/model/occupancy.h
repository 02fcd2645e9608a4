/* Which job is on which GPUs, and where another would have room. */
#ifndef SW_MODEL_OCCUPANCY_H
#define SW_MODEL_OCCUPANCY_H

#include "model/vacancy.h"

/* How hard it is to get a job out of the way. */
enum sw_tenure {
	SW_STARTING, /* it starts in this round, so any place costs it the same */
	SW_MOVABLE,  /* it runs, and would lose its restart time */
	SW_FIRM,     /* it may not be moved yet, or is about to leave */
	SW_FIXED,    /* it may never be moved */
};

/* The part of a job that is on one node. */
struct sw_occupant {
	struct sw_job *job;
	int part;
	enum sw_tenure tenure;
	int shares;  /* the GPU of which it has only a part, or -1 */
	size_t next; /* on the same node, or SW_NONE */
};

/* What a waiting job needs of a node, and from which round on. Round 0 is for nobody. */
struct sw_kept {
	struct sw_resources use;
	int round;
};

struct sw_occupancy {
	struct sw_vacancy vacancy;
	bool *taken;          /* by GPU, wholly or in part */
	double *shared_gib;   /* by GPU: what its parts add up to; NULL until there is one */
	size_t *first;        /* by node: its first occupant, or SW_NONE */
	struct sw_kept *kept; /* by node */
	struct sw_occupant *occupant;
	size_t occupants, room;
	size_t releases; /* so far; while it stays the same, room only shrinks */
};

/* Starts with everything free. Borrows the cluster. */
void sw_occupancy_init(struct sw_occupancy *o, const struct sw_cluster *cluster, double now);

/* Takes what is still free of a resolved place, and the CPUs and memory that go with it. */
void sw_occupancy_take(
    struct sw_occupancy *o, struct sw_job *job, const struct sw_gpus *place, enum sw_tenure tenure);

/* Gives back what a job took for this place. */
void sw_occupancy_release(
    struct sw_occupancy *o, const struct sw_job *job, const struct sw_gpus *place);

/* The memory that is free on a GPU of which jobs have parts; 0 on any other. */
double sw_occupancy_shared_room(const struct sw_occupancy *o, int gpu);

/* How many of a node's GPUs are reserved against the run and are free, or with `all` taken too. */
int sw_occupancy_barred(const struct sw_occupancy *o, const struct sw_planned_run *run,
    const struct sw_node *node, bool all);

/* Whether the run's job has room on so many GPUs of a pool. If so, *parts are such nodes. */
bool sw_occupancy_fits(struct sw_occupancy *o, const struct sw_planned_run *run, int pool, int gpus,
    struct sw_node_parts *parts);

/* The first start up to `latest` at which the run has room on an idle pool, or INFINITY. */
double sw_occupancy_opening(
    const struct sw_cluster *cluster, struct sw_planned_run run, int pool, int gpus, double latest);

void sw_occupancy_free(struct sw_occupancy *o);

#endif
