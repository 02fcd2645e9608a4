/* Where a job fits and what its lease allows. The stages share these rules, and so agree. */
#ifndef SW_MODEL_FIT_H
#define SW_MODEL_FIT_H

#include "model/jobs.h"

/* What a job's lease means for the next round. */
enum sw_lease_status {
	SW_WAITS,   /* it has no GPUs, or none that it can go on with */
	SW_STAYS,   /* it runs, and may go on where it is or be preempted */
	SW_PINNED,  /* it runs to its end where it is, and may not be preempted */
	SW_DRAINS,  /* it runs on a draining node, where nobody could take its place */
	SW_LEAVING, /* it is stopping: neither it nor its GPUs can be used this round */
};

/* Whether the job accepts GPUs of this type, which is NULL for those that name none. */
bool sw_fit_type(const struct sw_job *job, const char *type);

/* The part of a GPU of this pool that the job takes: 1, unless both state their memory. */
static inline double
sw_fit_share(const struct sw_job *job, const struct sw_pool *pool)
{
	return job->shape.gpu_mem_gib > 0 && pool->gpu_mem_gib > 0
	    ? job->shape.gpu_mem_gib / pool->gpu_mem_gib
	    : 1;
}

/* The same on its resolved `place`, and else the least among the pools that it fits. */
double sw_job_gpu_share(const struct sw_job *job, const struct sw_cluster *cluster);

/* Whether the job could run on so many GPUs of this pool if the pool were idle. */
bool sw_fit_width(const struct sw_job *job, const struct sw_pool *pool, int gpus);

/* The same at its `width` once that is chosen, and until then at any width that it allows. */
bool sw_fit_pool(const struct sw_job *job, const struct sw_pool *pool);

/* How fast a job's remaining_s passes on GPUs of this speed. A time limit passes alike on all. */
double sw_fit_speed(const struct sw_job *job, double speed);

/* The seconds that are left of the job's time limit; NAN if it has none. */
double sw_fit_allowed_s(const struct sw_job *job, double now);

/* Its pessimistic time at that speed, in seconds and within its limit. For a guess, the limit. */
double sw_fit_latest_s(const struct sw_job *job, double speed);

/* That speed in a pool, at the job's own width: its own for the type, else the cluster's. */
double sw_fit_pool_speed(const struct sw_job *job, const struct sw_pool *pool);

/* How fast the job works on so many GPUs of a pool. This is the `speed` of a lease there. */
double sw_fit_work_speed(const struct sw_job *job, const struct sw_pool *pool, int gpus);

/* The mean and best sw_fit_pool_speed of the GPUs that the job fits; 1 if there are none. */
struct sw_speed_range {
	double mean, best;
};

struct sw_speed_range sw_fit_speeds(const struct sw_job *job, const struct sw_cluster *cluster);

/* The noun for the job's GPUs in a message, such as "GPUs of one type". */
const char *sw_fit_unit(const struct sw_job *job, const struct sw_cluster *cluster);

/* NULL if the job fits some pool; otherwise why not, in the arena. */
const char *sw_fit_why_not(
    const struct sw_job *job, const struct sw_cluster *cluster, struct sw_arena *arena);

/* Resolves the leases' places, as the rest needs. Only parts may hold one GPU together. */
int sw_fit_leases(struct sw_jobs *jobs, const struct sw_cluster *cluster, struct sw_error *e);

/* Gives the leases that state no speed that of their place. */
void sw_fit_lease_speeds(struct sw_jobs *jobs, const struct sw_cluster *cluster);

/* Describes the first live lease that the cluster or its job contradicts, if there is one. */
void sw_fit_check_leases(
    struct sw_jobs *jobs, const struct sw_cluster *cluster, struct sw_error *warning);

enum sw_lease_status sw_fit_lease_status(
    const struct sw_job *job, const struct sw_cluster *cluster);

/*
 * The node of a resolved place's i-th GPU, or of a place without GPUs. NULL if the cluster has no
 * such GPU or node, or the place is nowhere.
 */
static inline const struct sw_node *
sw_fit_node(const struct sw_cluster *cluster, const struct sw_gpus *place, int i)
{
	if (place->count == 0)
		return place->text == NULL ? NULL : sw_gpus_host(place, cluster);
	return place->gpu[i] == -1 ? NULL : &cluster->node[cluster->node_of[place->gpu[i]]];
}

/*
 * Warns of the first job whose `speeds` has a type that the cluster spells in another case, and of
 * the first that asks for part of a GPU where no node states its memory.
 */
void sw_fit_name_ignored(const struct sw_jobs *jobs, const struct sw_cluster *cluster);

#endif
