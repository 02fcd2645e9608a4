/* What a job asks of its nodes beyond a number of GPUs: CPUs, memory, pods, features, a rack. */
#ifndef SW_MODEL_SHAPE_H
#define SW_MODEL_SHAPE_H

#include "model/job.h"

/* Ten pods of 0.1 CPUs fit one CPU, whatever the rounding of their sum. */
#define SW_SHAPE_SLACK 1e-6

/* Whether it matters to the job which GPUs of a type it gets, or it needs none. */
static inline bool
sw_shape_matters(const struct sw_job *job)
{
	return job->gpus == 0 || job->shape.cpus > 0 || job->shape.mem_gib > 0 ||
	    job->shape.pod_gpus > 1 || job->shape.same_rack || job->shape.spread != SW_ANYWHERE ||
	    job->shape.max_nodes > 0 || job->shape.min_nodes > 1 || job->shape.exclusive ||
	    job->shape.features != NULL || job->shape.gpu_mem_gib > 0;
}

/*
 * A job's size is its width, or 1 if it has no GPUs. CPUs and memory go with the GPUs, in
 * proportion. This is the whole size, and what a part of it uses.
 */
int sw_shape_size(const struct sw_job *job);
struct sw_resources sw_shape_use(const struct sw_job *job, int part);

/* The part that cannot be divided among nodes. */
int sw_shape_pod(const struct sw_job *job);

/* The limits on its number of nodes: from 1 to INT_MAX unless it gives others. */
int sw_shape_min_nodes(const struct sw_job *job);
int sw_shape_max_nodes(const struct sw_job *job);

/* On more nodes of the pool than this, the job counts as split. */
int sw_shape_fewest_nodes(const struct sw_job *job, const struct sw_pool *pool);

/* How much of `rest` may go on one more node, leaving a pod for each node still needed. */
int sw_shape_next_part(const struct sw_job *job, int rest, int nodes);

/* Whether a node with this list of features, which may be NULL, has what the job needs. */
bool sw_shape_has_features(const struct sw_job *job, const char *features);

/* The largest part of the job that fits in these resources: whole pods, up to its size. */
int sw_shape_part_that_fits(const struct sw_job *job, struct sw_resources resources);

/* Whether the job's shape fits the pool when that is idle: as it is, or with every node up. */
bool sw_shape_fits(const struct sw_job *job, const struct sw_pool *pool, bool all_up);

/* The job's needs in words, to follow "needs". */
const char *sw_shape_words(const struct sw_job *job, struct sw_arena *arena);

/* Checks that these columns agree. A failure gives column and cause. */
int sw_shape_check(const struct sw_job *job, struct sw_error *e);

#endif
