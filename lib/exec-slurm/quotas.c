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

/* `kind` and `name` are ours and the admin's, and `owner` may be NULL. A NAN is no limit. */
static void
add(struct quota_list *q, const char *kind, const char *name, const char *owner, const char *unit,
    double most)
{
	struct sw_constraints *x = q->x;
	struct sw_arena *arena = x->arena;

	if (isnan(most))
		return;

	const char *key = sw_arena_printf(arena, "%s/%s%s%s:%s", kind, name,
	    owner != NULL ? "/" : "", owner != NULL ? owner : "", unit);
	double wanted = strcmp(unit, "jobs") == 0 ? 1 : q->job->gpus;
	size_t count = x->quotas.count, i = sw_index_add(&x->quotas, key, count);

	if (i == count) {
		x->used = sw_grow(x->used, &x->used_room, count + 1, sizeof *x->used);
		x->used[i] = 0;
	}
	q->full |= x->used[i] + wanted > most;
	x->used[i] += q->counts ? wanted : 0;
	q->text = sw_arena_printf(
	    arena, "%s%s%s=%.0f", q->text ? q->text : "", q->text ? "," : "", key, most);
}

/* Where the partition's QOS has a limit, that of the job's QOS does not apply. */
static void
add_qos(struct quota_list *q, const struct sw_qos *qos, const struct sw_qos *partition)
{
#define LIMIT(member) (partition == NULL || isnan(partition->member) ? qos->member : NAN)
	add(q, "qos", qos->name, q->job->user, "gpus", LIMIT(user_gpus));
	add(q, "qos", qos->name, q->job->user, "jobs", LIMIT(user_jobs));
	add(q, "qos-account", qos->name, q->job->account, "gpus", LIMIT(account_gpus));
	add(q, "qos", qos->name, NULL, "gpus", LIMIT(gpus));
	add(q, "qos", qos->name, NULL, "jobs", LIMIT(jobs));
#undef LIMIT
}

static void
add_array(struct quota_list *q)
{
	struct sw_constraints *x = q->x;
	int length = (int)strcspn(q->job->name, "_");

	if (q->job->name[length] == '\0')
		return;

	const char *id = sw_arena_printf(x->arena, "%.*s", length, q->job->name);
	size_t most = sw_index_find(&x->slurm->runs.throttles, id);

	add(q, "array", id, NULL, "jobs", most == SW_NONE ? NAN : (double)most);
}

/* The GrpTRES of the job's account, or with a user of that association. */
static void
add_association(struct quota_list *q, const char *user)
{
	struct sw_constraints *x = q->x;
	const char *account = q->job->account;

	if (account == NULL || x->slurm->gpu_limits.count == 0)
		return;

	size_t most = sw_index_find(&x->slurm->gpu_limits,
	    sw_arena_printf(x->arena, "%s|%s", account, user != NULL ? user : ""));

	add(q, "account", account, user, "gpus", most == SW_NONE ? NAN : (double)most);
}

static void
list_quotas(struct quota_list *q)
{
	const struct sw_cluster_state *slurm = q->x->slurm;
	const struct sw_slurm_job *job = q->job;

	add_array(q);
	if (!sw_slurm_config_contains(&slurm->conf, "AccountingStorageEnforce", "limits"))
		return;

	size_t own = sw_index_find(&slurm->qos.index, job->qos != NULL ? job->qos : "");
	size_t shared = sw_index_find(&q->x->partition_qos, job->partition ? job->partition : "");

	if (shared != SW_NONE)
		add_qos(q, &slurm->qos.qos[shared], NULL);
	if (own != SW_NONE)
		add_qos(
		    q, &slurm->qos.qos[own], shared != SW_NONE ? &slurm->qos.qos[shared] : NULL);
	add_association(q, NULL);
	if (job->user != NULL)
		add_association(q, job->user);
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
	int length = (int)strcspn(task->name, "_"), running = 0;
	const char *id = sw_arena_printf(&slurm->arena, "%.*s", length, task->name);

	if (sw_index_find(&slurm->runs.throttles, id) != SW_NONE)
		return;
	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count; job++)
		running += has_gpus(job) && strncmp(job->name, task->name, (size_t)length + 1) == 0;
	if (running > 0)
		sw_index_add(&slurm->runs.throttles, id, (size_t)running);
}

void
sw_constraints_begin(struct sw_constraints *x)
{
	struct sw_cluster_state *slurm = x->slurm;
	const struct sw_squeue *queue = &slurm->queue;

	for (size_t i = 0; i < slurm->partitions.count; i++) {
		const char *line = slurm->partitions.line[i];
		const char *name = sw_scontrol_value(line, "PartitionName", &slurm->arena);
		const char *qos = sw_scontrol_value(line, "QoS", &slurm->arena);

		if (name != NULL && qos != NULL)
			sw_index_add(
			    &x->partition_qos, name, sw_index_find(&slurm->qos.index, qos));
	}
	for (const struct sw_slurm_job *job = queue->job; job < queue->job + queue->count; job++)
		if (strcmp(job->reason, "JobArrayTaskLimit") == 0)
			infer_throttle(slurm, job);
	for (const struct sw_slurm_job *job = queue->job; job < queue->job + queue->count; job++)
		if (has_gpus(job))
			list_quotas(&(struct quota_list){x, job, true});
}
