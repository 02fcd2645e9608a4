/* Where reservations keep a job from starting. */
#ifndef SW_MODEL_RESERVED_H
#define SW_MODEL_RESERVED_H

#include "model/job.h"
#include "model/settings.h"

/* Where a job may not start. Jobs to which the same reservations apply share one. */
struct sw_reserved {
	bool *gpu;           /* by GPU */
	bool *node;          /* by location: the whole node */
	struct sw_pool rest; /* the pool without those; only if a pool was named */
	const char *terms;   /* a letter for each reservation */
};

/* A zeroed cache is empty. It serves one cluster. */
struct sw_reserved_cache {
	struct sw_reserved **entry;
	size_t count, room;
	char *key;
	struct sw_index index;
	struct sw_arena arena;
};

/*
 * Where the job may not start at its `now`, because a reservation for others holds, or would before
 * the job could end. NULL if that is nowhere. The pool decides the job's speed, and may be -1.
 */
const struct sw_reserved *sw_reserved_against(struct sw_reserved_cache *cache,
    const struct sw_cluster *cluster, const struct sw_job *job, int pool,
    const struct sw_settings *settings);

/* The same, and also all that is not reserved for the job now. NULL if nothing is. */
const struct sw_reserved *sw_reserved_for(struct sw_reserved_cache *cache,
    const struct sw_cluster *cluster, const struct sw_job *job, int pool,
    const struct sw_settings *settings);

/* Names a reservation that bars a part of the node at this location, or returns NULL. */
const char *sw_reserved_words(const struct sw_reserved *reserved, const struct sw_cluster *cluster,
    int at, struct sw_arena *arena);

/* NULL if the job could start on an idle cluster in spite of the reservations; otherwise why not.
 */
const char *sw_reserved_why_not(struct sw_reserved_cache *cache, const struct sw_cluster *cluster,
    const struct sw_job *job, const struct sw_settings *settings, struct sw_arena *arena);

void sw_reserved_cache_free(struct sw_reserved_cache *cache);

#endif
