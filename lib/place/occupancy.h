/* Which job is on which GPUs, while a round is being placed. */
#ifndef SW_PLACE_OCCUPANCY_H
#define SW_PLACE_OCCUPANCY_H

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
	size_t next; /* on the same node, or SW_NONE */
};

/* What may start on a node that is kept for a gang. */
enum sw_keeping { SW_OPEN, SW_FOR_MOVABLE_JOBS, SW_CLOSED };

struct sw_occupancy {
	struct sw_vacancy vacancy;
	bool *taken;              /* by GPU */
	size_t *first;            /* by node: its first occupant, or SW_NONE */
	enum sw_keeping *keeping; /* by node */
	struct sw_occupant *occupant;
	size_t occupants, room;
};

/* Starts with everything free. Borrows the cluster. */
void sw_occupancy_init(struct sw_occupancy *o, const struct sw_cluster *cluster);

/* Takes what is still free of a resolved place, and the CPUs and memory that go with it. */
void sw_occupancy_take(
    struct sw_occupancy *o, struct sw_job *job, const struct sw_gpus *place, enum sw_tenure tenure);

/* Gives back what a job took for its `place`. */
void sw_occupancy_release(struct sw_occupancy *o, const struct sw_job *job);

void sw_occupancy_free(struct sw_occupancy *o);

#endif
