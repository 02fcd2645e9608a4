/* Gives one job at a time its GPUs, and gets other jobs out of its way. */
#ifndef SW_PLACE_PLACER_H
#define SW_PLACE_PLACER_H

#include "place/group_select.h"

/* A job's place as it was before a change that may be undone. */
struct sw_former_place {
	struct sw_job *job;
	struct sw_gpus place;
	enum sw_tenure tenure;
};

struct sw_placer {
	struct sw_jobs *jobs;
	const struct sw_cluster *cluster;
	const struct sw_settings *settings;
	struct sw_occupancy occupancy;
	struct sw_groups groups;
	struct sw_search search;
	double effort[SW_SELECT_MODES]; /* the nodes that may still be examined for clearing */

	struct sw_former_place *journal;
	size_t changes, room;
};

/* Starts with no job placed. Borrows the rest. The leases must be resolved. */
void sw_placer_init(struct sw_placer *p, struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const struct sw_settings *settings);

/* The search for a job in one pool, which is -1 for a job without GPUs. */
struct sw_node_request sw_placer_request(
    struct sw_placer *p, const struct sw_job *job, enum sw_select_mode mode, int pool);

/* Leaves its result in p->search, and returns whether there is one. */
bool sw_placer_search(struct sw_placer *p, const struct sw_node_request *request);

/* Lets a running job go on where it is. */
void sw_placer_keep(struct sw_placer *p, struct sw_job *job);

/* Whether all that a running job has is still free, though it was not kept. */
bool sw_placer_can_keep(struct sw_placer *p, const struct sw_job *job);

/*
 * Starts a job in a pool, and returns whether there was room. Narrower jobs move if that pays, but
 * each job that had a place still has one.
 */
bool sw_placer_start(struct sw_placer *p, struct sw_job *job, int pool);

/*
 * Starts a job in the place of less urgent ones, and returns whether that was possible. Those are
 * left without a place, and are listed in the journal up to p->changes.
 */
bool sw_placer_evict_for(struct sw_placer *p, struct sw_job *job, int pool);

void sw_placer_free(struct sw_placer *p);

#endif
