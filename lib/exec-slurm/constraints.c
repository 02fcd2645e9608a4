#include "exec-slurm/constraints.h"

#include <math.h>
#include <string.h>

/* A job that waits for more jobs than this is left to Slurm. */
enum { MAX_AFTER = 256 };

const char *
sw_constraints_features(const char *constraint, struct sw_arena *arena)
{
	bool several = strpbrk(constraint, "&,") != NULL;
	const char *features = NULL;

	for (char *term; (term = sw_list_take(&constraint, "&,", arena)) != NULL;) {
		size_t length = strlen(term);

		/* Slurm reads a&b|c from left to right, so an "or" needs its parentheses. */
		if (term[0] == '(' && term[length - 1] == ')') {
			term[length - 1] = '\0';
			term++;
		} else if (several && strchr(term, '|') != NULL) {
			return NULL;
		}
		if (term[0] == '\0' || strpbrk(term, "()[]* \t\n") != NULL)
			return NULL;
		features = sw_list_append(features, ",", term, arena);
	}
	return features;
}

const char *
sw_constraints_partitions(const char *partitions, const char *separator, struct sw_arena *arena)
{
	const char *features = NULL;

	for (struct sw_item p = {.rest = partitions}; sw_list_next(&p, ",");)
		features = sw_list_append(features, separator,
		    sw_arena_printf(arena, "partition=%.*s", p.length, p.text), arena);
	return features;
}

/*
 * Those of a waiting job's partitions whose state and limits let it start, or NULL. A flag of its
 * QOS may lift a limit. It also keeps the job's max_nodes within theirs.
 */
static const char *
open_partitions(struct sw_constraints *x, struct sw_captured_job *row)
{
	const struct sw_slurm_job *job = row->source;
	const char *open = NULL;
	double widest = 0;
	struct sw_error ignored;
	struct sw_qos qos;

	sw_qos_find(&x->slurm->qos, job->qos, &qos, &ignored);
	for (const char *rest = job->partition, *name;
	     (name = sw_list_take(&rest, ",", x->arena)) != NULL;) {
		const struct sw_gpu_partition *state = sw_nodes_partition(&x->slurm->nodes, name);
		const struct sw_partition *p = sw_slurm_partition(&x->slurm->conf, name);
		double most = p == NULL || sw_list_has(qos.flags, "PartitionMaxNodes")
		    ? INFINITY
		    : p->max_nodes;
		double least =
		    p == NULL || sw_list_has(qos.flags, "PartitionMinNodes") ? 0 : p->min_nodes;
		double max_s =
		    p == NULL || sw_list_has(qos.flags, "PartitionTimeLimit") ? INFINITY : p->max_s;

		if ((state != NULL && !state->open) || job->min_nodes > most ||
		    (job->max_nodes > 0 && job->max_nodes < least) ||
		    (isfinite(job->limit_s) && job->limit_s > max_s))
			continue;
		open = sw_list_append(open, ",", name, x->arena);
		widest = fmax(widest, most);
	}
	if (open != NULL && widest >= row->job.shape.min_nodes &&
	    widest < (row->job.shape.max_nodes > 0 ? row->job.shape.max_nodes : job->gpus))
		row->job.shape.max_nodes = (int)widest;
	return open;
}

static void
set_features(struct sw_constraints *x, struct sw_captured_job *row, const char *names)
{
	const struct sw_slurm_job *job = row->source;
	const char *partitions = sw_constraints_partitions(names, "|", x->arena);

	if (job->features != NULL &&
	    (row->job.shape.features = sw_constraints_features(job->features, x->arena)) == NULL)
		row->unmodelled = "its constraint has counts, brackets or nested terms";
	if (partitions != NULL)
		row->job.shape.features =
		    sw_list_append(row->job.shape.features, ",", partitions, x->arena);
}

void
sw_constraints_set_resources(const struct sw_cluster_state *slurm, const struct sw_slurm_job *from,
    double part, struct sw_job *job)
{
	if (from->cpus > 0)
		job->shape.cpus = from->cpus * part;
	if (from->memory_mb > 0 && sw_cluster_counts_memory(&slurm->conf))
		job->shape.mem_gib = from->memory_mb / 1024 * part;
}

/* The most GPUs that one node could give to the job. */
static int
largest_offer(const struct sw_nodes *nodes, const struct sw_slurm_job *job)
{
	int most = 0;

	for (size_t g = 0; g < nodes->gres_count; g++)
		if (nodes->gres[g].gpus > most && sw_nodes_usable_by(nodes, g, job))
			most = nodes->gres[g].gpus;
	return most;
}

static void
set_node_counts(const struct sw_nodes *nodes, struct sw_captured_job *row)
{
	const struct sw_slurm_job *job = row->source;
	int most = job->max_nodes > job->nodes ? job->max_nodes : job->nodes;

	if (job->gpus_per_node > 0 && job->gpus % job->gpus_per_node == 0 &&
	    job->gpus / job->gpus_per_node == job->nodes) {
		row->job.shape.pod_gpus = job->gpus_per_node;
		row->job.shape.min_nodes = row->job.shape.max_nodes = job->nodes;
		return;
	}
	if (job->gpus_per_task > 0 && job->gpus % job->gpus_per_task == 0)
		row->job.shape.pod_gpus = job->gpus_per_task;
	if (job->phase != SW_SLURM_PENDING)
		return;
	if (job->min_nodes > 1 && job->min_nodes <= job->gpus / fmax(1, row->job.shape.pod_gpus))
		row->job.shape.min_nodes = job->min_nodes;
	/* Without -N, squeue shows Slurm's guess as the limit, and 1 until there is a guess. */
	if (most >= row->job.shape.min_nodes &&
	    (double)most * largest_offer(nodes, job) >= job->gpus)
		row->job.shape.max_nodes = most;
}

/* The jobs of one term of a Dependency, such as afterok:7(unfulfilled) or aftercorr:8_*. */
struct dependency {
	struct sw_constraints *x;
	struct sw_predecessors jobs;
	int count;
	bool any_outcome;
};

static bool
add_predecessor(struct dependency *d, const struct sw_slurm_job *job)
{
	if (job == NULL)
		return false;
	if (job->phase == SW_SLURM_ENDED)
		return d->any_outcome || job->outcome == SW_DONE;
	d->jobs.after = sw_list_append(d->jobs.after, ",", job->name, d->x->arena);
	if (d->any_outcome)
		d->jobs.may_fail = sw_list_append(d->jobs.may_fail, ",", job->name, d->x->arena);
	return job->gpus > 0 && ++d->count <= MAX_AFTER;
}

static bool
add_term(struct dependency *d, char *term, const char *name)
{
	const struct sw_squeue *q = &d->x->slurm->queue;
	char *id = strchr(term, ':'), *state = strchr(term, '(');

	if (id == NULL || (state != NULL && strcmp(state, "(unfulfilled)") != 0))
		return false;
	*id++ = '\0';
	id[strcspn(id, "(")] = '\0';
	if (!sw_list_has("afterok,afterany,aftercorr", term))
		return false;
	d->any_outcome = strcmp(term, "afterany") == 0;

	size_t length = strcspn(id, "*");
	const char *task = strchr(name, '_');

	if (id[length] == '\0')
		return add_predecessor(d, sw_squeue_find(q, id));
	id[length] = '\0';
	if (strcmp(term, "aftercorr") == 0 && task != NULL)
		return add_predecessor(
		    d, sw_squeue_find(q, sw_arena_printf(d->x->arena, "%s%s", id, task + 1)));
	for (const struct sw_slurm_job *job = q->job; job < q->job + q->count; job++)
		if (strncmp(job->name, id, length) == 0 && !add_predecessor(d, job))
			return false;
	return true;
}

/* They are NULL if they cannot express the job's Dependency. */
static struct sw_predecessors
list_predecessors(struct sw_constraints *x, const struct sw_captured_job *row)
{
	const struct sw_slurm_job *job = row->source;
	size_t count = x->afters.count, i = sw_index_add(&x->afters, job->dependency, count);
	struct dependency d = {x};
	const char *rest = job->dependency;

	if (i < count && strstr(job->dependency, "aftercorr") == NULL)
		return x->after[i];
	if (i == count)
		*SW_APPEND(x->after, count, x->arena) = (struct sw_predecessors){0};
	for (char *term; (term = sw_list_take(&rest, ",", x->arena)) != NULL;)
		if (strchr(term, '?') != NULL || !add_term(&d, term, job->name))
			return (struct sw_predecessors){0};
	return x->after[i] = d.jobs;
}

/* Each job gets a warning, and the admin one for each word. */
static void
report_unknown(struct sw_constraints *x, struct sw_captured_job *row)
{
	const struct sw_slurm_job *job = row->source;
	const char *what = job->unknown_state ? "state" : "reason";

	row->unmodelled = sw_arena_printf(
	    x->arena, "its %s, '%.80s', is unknown to the planner", what, job->reason);
	if (sw_index_find(&x->unknown, job->reason) == SW_NONE)
		sw_notes_add(x->notes, NULL, SW_WARNING,
		    "Slurm gives the unknown %s '%.80s', first for job %s: such jobs are left to Slurm",
		    what, job->reason, job->name);
	sw_index_add(&x->unknown, job->reason, 0);
}

static const char *
why_unmodelled(struct sw_constraints *x, const struct sw_captured_job *row)
{
	const struct sw_slurm_job *job = row->source;

	if (job->other_needs != NULL)
		return job->other_needs;
	if (sw_nodes_needs_several_pools(&x->slurm->nodes, job))
		return "it needs GPUs of several types";
	if (job->dependency != NULL && row->job.after == NULL)
		return "its dependency is more than a wait for some GPU jobs to end";
	if (fabs(job->nice) > 0)
		return "a Nice changes its place in the queue";
	return row->unmodelled;
}

/* A job is `held` only if no other column explains why Slurm would not start it. */
static int
set_held(struct sw_constraints *x, struct sw_captured_job *row, bool over_quota, struct sw_error *e)
{
	const struct sw_cluster_state *slurm = x->slurm;
	const struct sw_slurm_job *job = row->source;
	enum sw_reason_kind kind = sw_squeue_reason(job->reason);
	struct sw_slurm_job rest = *job;
	const struct sw_sinfo_node *const *node =
	    sw_nodes_list(&slurm->nodes, job->required_nodes, x->arena, e);

	if (node == NULL)
		return sw_fail_in(e, "squeue: job %s: ReqNodes", job->name);
	if (row->job.after != NULL)
		rest.dependency = NULL;
	if (kind == SW_REASON_DEPENDENCY ? row->job.after != NULL
					 : kind == SW_REASON_LIMIT && over_quota)
		rest.reason = "None";
	row->job.held |= sw_squeue_blocked(&rest, slurm->queue.now);
	for (; *node != NULL; node++)
		row->job.held |= (*node)->state != SW_UP;
	if (row->job.held && kind == SW_REASON_LIMIT && row->unmodelled == NULL)
		row->unmodelled = "a limit stops it that the planner does not follow";
	if (kind == SW_REASON_UNKNOWN && job->priority > 0)
		report_unknown(x, row);
	return 0;
}

int
sw_constraints_set(struct sw_constraints *x, struct sw_captured_job *row, struct sw_error *e)
{
	const struct sw_slurm_job *job = row->source;
	bool over_quota;

	set_node_counts(&x->slurm->nodes, row);

	const char *open = job->phase == SW_SLURM_PENDING ? open_partitions(x, row) : NULL;

	set_features(x, row, open != NULL ? open : job->partition);
	sw_constraints_set_resources(x->slurm, job, 1, &row->job);
	row->job.shape.exclusive = job->exclusive;
	row->job.priority_class = sw_cluster_class(&x->slurm->nodes, &x->slurm->qos, job);
	row->job.quotas = sw_quotas_of(x, job, &over_quota);
	if (job->phase != SW_SLURM_PENDING) {
		row->unmodelled = NULL;
		if (job->unknown_state)
			report_unknown(x, row);
		return 0;
	}
	if (job->dependency != NULL) {
		struct sw_predecessors jobs = list_predecessors(x, row);

		row->job.after = jobs.after;
		row->job.may_fail = jobs.may_fail;
	}
	row->unmodelled = why_unmodelled(x, row);
	row->job.held = open == NULL && job->partition != NULL;
	return set_held(x, row, over_quota, e);
}

void
sw_constraints_free(struct sw_constraints *x)
{
	sw_index_free(&x->quotas);
	sw_index_free(&x->afters);
	sw_index_free(&x->unknown);
}
