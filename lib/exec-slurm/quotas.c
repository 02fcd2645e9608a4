/* Slurm's limits on running jobs as `quotas`: of arrays, QOS and associations. */
#include "exec-slurm/constraints.h"

#include <math.h>
#include <string.h>

struct quota_list {
	struct sw_constraints *x;
	const struct sw_slurm_job *job;
	bool counts; /* add the job to what is used */
	const char *text;
	bool full;
};

/* What a partition has, or for NULL the cluster. */
static double
gpus_of(const struct sw_nodes *nodes, const char *partition)
{
	double gpus = 0;

	for (const struct sw_node_gres *g = nodes->gres; g < nodes->gres + nodes->gres_count; g++)
		if (partition == NULL || sw_list_has(nodes->node[g->node].partitions, partition))
			gpus += g->gpus;
	return gpus;
}

/* Limits on anything but jobs and GPUs are left to Slurm. */
static void
add(void *context, const struct sw_limit *limit)
{
	struct quota_list *q = context;
	struct sw_constraints *x = q->x;
	struct sw_arena *arena = x->arena;

	if (sw_limit_unit(limit) == NULL)
		return;

	const char *key = sw_arena_printf(arena, "%s:%s", limit->scope, sw_limit_unit(limit));
	double wanted = limit->tres == NULL ? 1 : q->job->gpus;
	double most = limit->percent
	    ? floor(limit->most * gpus_of(&x->slurm->nodes, limit->partition) / 100)
	    : limit->most;
	size_t count = x->quotas.count, i = sw_index_add(&x->quotas, key, count);

	if (i == count)
		*SW_APPEND(x->used, count, arena) = 0;
	q->full |= x->used[i] + wanted > most;
	x->used[i] += q->counts ? wanted : 0;
	q->text = sw_list_append(q->text, ",", sw_arena_printf(arena, "%s=%.0f", key, most), arena);
}

static void
list_quotas(struct quota_list *q)
{
	struct sw_cluster_state *slurm = q->x->slurm;
	const struct sw_partition *partition = sw_slurm_partition(&slurm->conf, q->job->partition);
	struct sw_arena arena = {0};
	const char *id = sw_slurm_array_id(q->job->name, &arena);
	size_t throttle = sw_index_find(&slurm->runs.throttles, id);

	if (throttle != SW_NONE && strchr(q->job->name, '_') != NULL)
		add(q,
		    &(struct sw_limit){
			sw_arena_printf(&arena, "array/%s", id), NULL, (double)throttle});
	if (sw_limits_are_enforced(&slurm->conf))
		sw_limits_find(&(struct sw_limit_search){&slurm->qos, &slurm->limits,
				   &slurm->shares, &arena, add, q},
		    q->job, partition != NULL ? partition->qos : NULL);
	sw_arena_free(&arena);
}

const char *
sw_quotas_of(struct sw_constraints *x, const struct sw_slurm_job *job, bool *full)
{
	struct quota_list q = {x, job};

	list_quotas(&q);
	*full = q.full;
	return q.text;
}

static bool
has_gpus(const struct sw_slurm_job *job)
{
	return job->gpus > 0 && job->phase != SW_SLURM_PENDING && job->phase != SW_SLURM_ENDED;
}

/* Slurm shows no throttle for an array's last task. If that stops it, the others just fill it. */
static void
infer_throttle(struct sw_cluster_state *slurm, const struct sw_slurm_job *task)
{
	const struct sw_squeue *q = &slurm->queue;
	const char *id = sw_slurm_array_id(task->name, &slurm->arena);
	size_t running = 0;

	if (sw_index_find(&slurm->runs.throttles, id) != SW_NONE)
		return;
	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count; job++)
		running += has_gpus(job) && strncmp(job->name, task->name, strlen(id) + 1) == 0;
	if (running > 0)
		sw_index_add(&slurm->runs.throttles, id, running);
}

void
sw_constraints_begin(struct sw_constraints *x)
{
	struct sw_cluster_state *slurm = x->slurm;
	const struct sw_squeue *queue = &slurm->queue;

	for (const struct sw_slurm_job *job = queue->job; job < queue->job + queue->count; job++)
		if (strcmp(job->reason, "JobArrayTaskLimit") == 0)
			infer_throttle(slurm, job);
	for (const struct sw_slurm_job *job = queue->job; job < queue->job + queue->count; job++)
		if (has_gpus(job))
			list_quotas(&(struct quota_list){x, job, true});
}
