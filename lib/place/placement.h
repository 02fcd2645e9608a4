/* A round's placement in progress: the pools that are open to a job, and why none has room. */
#ifndef SW_PLACE_PLACEMENT_H
#define SW_PLACE_PLACEMENT_H

#include "place/placer.h"

struct sw_pool_choice {
	int pool, key;
};

/* Jobs are placed one by one, the most urgent first. */
struct sw_placement {
	struct sw_jobs *jobs;
	const struct sw_cluster *cluster;
	struct sw_job **queue;
	size_t count;
	bool *stays;  /* by job: it stays put, though it has no request or one for more GPUs */
	int *asked;   /* by job: the `width` that it came with */
	bool overrun; /* a job could not grow, and its GPUs were given away before that was known */

	struct sw_placer placer;
	struct sw_pool_choice *pool; /* those of the job in hand, the best first */
	int pools;
	const struct sw_job **waiting; /* by pool: the gang for which nodes are kept */
	double spare;                  /* the GPUs that were requested and not given */
};

/* The pool of the job's lease, or -1. */
int sw_placement_former_pool(const struct sw_job *job, const struct sw_cluster *cluster);

/* Lists the pools that the job fits: the solver's, its former one, then the fullest. */
void sw_placement_list_pools(struct sw_placement *p, const struct sw_job *job);

/* The most GPUs of one type that are free and that the job accepts. */
int sw_placement_most_free(const struct sw_placement *p, const struct sw_job *job);

/* Why the job could not start. */
const char *sw_placement_why_not(struct sw_placement *p, const struct sw_job *job);

#endif
