/* The GPUs that are still free, with each pool's nodes in buckets by their free GPUs. */
#ifndef SW_PLACE_VACANCY_H
#define SW_PLACE_VACANCY_H

#include "model/gpus.h"

struct sw_vacancy {
	const struct sw_cluster *cluster;
	bool *taken;    /* by GPU; those of nodes that are not up are taken from the start */
	int *free;      /* by node */
	int *pool_free; /* by pool */
	int largest;    /* the most GPUs on a node */
	int *head,
	    *bucket_size; /* by pool and free count: the first such node or -1, and their number */
	int *next, *previous; /* by node */
};

/* Starts with every GPU free that is up. Borrows the cluster. */
void sw_vacancy_init(struct sw_vacancy *v, const struct sw_cluster *cluster);

/* Takes the GPUs of a resolved place, where they are free. */
void sw_vacancy_take(struct sw_vacancy *v, const struct sw_gpus *place);

/* Takes `count` GPUs of a pool that has them, on the fewest nodes, and lists them in gpu[]. */
void sw_vacancy_pack(struct sw_vacancy *v, int pool, int count, int *gpu);

/* The same on the nodes of a former place, if they have the room and no fewer nodes would do. */
bool sw_vacancy_return(struct sw_vacancy *v, int pool, const struct sw_gpus *former, int *gpu);

void sw_vacancy_free(struct sw_vacancy *v);

#endif
