/* The plan's order of waiting jobs, as SiteFactors. */
#include "exec-slurm/steer.h"

#include <math.h>

#include "exec-slurm/cluster_state.h"
#include "slurm-parse/access.h"

/* The least distance in priority between two jobs of the order: rounding cannot swap them. */
#define GAP 8

struct queue_order {
	const struct sw_slurm_job *job[SW_MAX_ADVISED_JOBS];
	double factor[SW_MAX_ADVISED_JOBS];
	size_t count;
	struct sw_index index;
	double range, step;
	struct sw_qos_list qos;
	struct sw_nodes nodes; /* empty unless the QOS have several levels */

	/* By job of the queue: the level of its QOS, and its base priority if we may order it. */
	int *level;
	double *base;
};

static bool
is_eligible(const struct sw_job_control *ctl, const struct sw_slurm_job *job)
{
	return job != NULL && job->phase == SW_SLURM_PENDING &&
	    !sw_squeue_blocked(job, ctl->queue.now) && !isnan(sw_job_control_factor(ctl, job));
}

static bool
is_orderable(const struct sw_job_control *ctl, const struct sw_slurm_job *job)
{
	return is_eligible(ctl, job) && job->gpus > 0 && sw_exec_config_covers(ctl->config, job);
}

/* Its priority without SiteFactor and Nice. Slurm shows no priority below 1. */
static double
base_priority(const struct sw_job_control *ctl, const struct sw_slurm_job *job)
{
	return job->priority > 1 ? job->priority - sw_job_control_factor(ctl, job) + job->nice : 0;
}

/* The priority that it would have without the planner. sprio does not list a job that is blocked.
 */
static double
own_priority(const struct sw_job_control *ctl, const struct sw_slurm_job *job)
{
	const struct sw_change *c = sw_changes_find(&ctl->changes, job->name);

	if (c == NULL || isnan(c->original))
		return job->priority;

	double factor = sw_job_control_factor(ctl, job);

	return job->priority - (isnan(factor) ? c->factor : factor) + c->original;
}

static int
level_of(
    const struct sw_job_control *ctl, const struct queue_order *o, const struct sw_slurm_job *job)
{
	return o->level[job - ctl->queue.job];
}

/*
 * The most that a job's base and factor may add up to. It must stay behind each job of another
 * class that Slurm has put before it, even one that waits for a dependency, a limit or a time.
 */
static double
ceiling(
    const struct sw_job_control *ctl, const struct queue_order *o, const struct sw_slurm_job *job)
{
	double own = own_priority(ctl, job), next = INFINITY;

	for (const struct sw_slurm_job *j = ctl->queue.job; j < ctl->queue.job + ctl->queue.count;
	     j++) {
		if (level_of(ctl, o, j) == level_of(ctl, o, job) || j->phase != SW_SLURM_PENDING)
			continue;

		double priority = own_priority(ctl, j);

		if (priority >= own && priority < next &&
		    sw_priority_decides(&o->nodes, &o->qos, &ctl->conf, j, job))
			next = priority;
	}
	return base_priority(ctl, job) + sw_job_control_factor(ctl, job) + next - GAP -
	    job->priority;
}

/*
 * The highest base priority below `most` among the jobs that we may order and have not. `peer`, if
 * it is not NULL, limits that to the jobs whose QOS is of its level.
 */
static double
highest_base(const struct sw_job_control *ctl, const struct queue_order *o,
    const struct sw_slurm_job *peer, double most)
{
	double best = 0;

	for (size_t i = 0; i < ctl->queue.count; i++)
		if (o->base[i] > best && o->base[i] < most &&
		    (peer == NULL || o->level[i] == level_of(ctl, o, peer)) &&
		    sw_index_find(&o->index, ctl->queue.job[i].name) == SW_NONE)
			best = o->base[i];
	return best;
}

/* Adds the jobs of one status whose base is at least `least`. */
static void
add_jobs(struct queue_order *o, const struct sw_job_control *ctl,
    const struct sw_planned_job *order, size_t count, enum sw_status status, double least)
{
	for (size_t i = 0; i < count && o->count < SW_MAX_ADVISED_JOBS; i++) {
		const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, order[i].job->name);

		if (order[i].job->status == (int)status && is_orderable(ctl, job) &&
		    base_priority(ctl, job) >= least) {
			sw_index_add(&o->index, job->name, o->count);
			o->job[o->count++] = job;
		}
	}
}

/*
 * Whether a raised job could overtake one that is not the planner's to order. With several levels
 * of QOS it could: a job of another one may be submitted before the next round.
 */
static bool
has_unmanaged_jobs(const struct sw_job_control *ctl, const struct queue_order *o)
{
	if (sw_exec_config_restricts(ctl->config->accounts) || o->qos.levels > 1)
		return true;
	for (const struct sw_slurm_job *j = ctl->queue.job; j < ctl->queue.job + ctl->queue.count;
	     j++) {
		if (!is_eligible(ctl, j) || is_orderable(ctl, j))
			continue;
		for (size_t i = 0; i < o->count; i++)
			if (j->gpus > 0 || sw_lists_overlap(j->partition, o->job[i]->partition))
				return true;
	}
	return false;
}

/* Raises each job only just above those that it should pass and may, so that it passes few others.
 */
static void
space_closely(const struct sw_job_control *ctl, struct queue_order *o)
{
	o->step = GAP;
	for (size_t i = o->count; i-- > 0;) {
		const struct sw_slurm_job *job = o->job[i];
		double most = ceiling(ctl, o, job), below = highest_base(ctl, o, job, most);

		for (size_t k = i + 1; k < o->count; k++) {
			double base = base_priority(ctl, o->job[k]);

			if (level_of(ctl, o, o->job[k]) == level_of(ctl, o, job) && base < most)
				below = fmax(below, base + o->factor[k]);
		}
		o->factor[i] = fmax(0, fmin(below + GAP, most) - base_priority(ctl, job));
	}
}

/*
 * Evenly spaced priorities above all the others keep their order while Slurm's own factors drift.
 * Returns false if the range has no room for that.
 */
static bool
space_widely(const struct sw_job_control *ctl, struct queue_order *o, double low)
{
	double high = INFINITY;

	for (size_t i = 0; i < o->count; i++)
		high = fmin(high, base_priority(ctl, o->job[i]) + o->range);
	o->step = (high - low) / ((double)o->count + 1);
	for (size_t i = 0; i < o->count; i++)
		o->factor[i] =
		    low + o->step * (double)(o->count - i) - base_priority(ctl, o->job[i]);
	return o->step >= GAP;
}

/* If every job has the same QOS and the highest class, Slurm need not be asked for the classes. */
static bool
may_have_classes(const struct sw_job_control *ctl, const struct sw_planned_job *order, size_t count)
{
	if (count == 0 || ctl->config->level == SW_LEVEL_REPORT ||
	    !sw_access_has_database(&ctl->conf))
		return false;
	for (size_t i = 1; i < ctl->queue.count; i++)
		if (sw_name_order(ctl->queue.job[i].qos, ctl->queue.job[0].qos) != 0)
			return true;
	return order[count - 1].job->priority_class < 0;
}

/* The plan has classes only for the jobs that it saw, and so none for a job without GPUs. */
static int
read_classes(const struct sw_job_control *ctl, struct queue_order *o, struct sw_error *e)
{
	if (sw_qos_query(&o->qos, ctl->config->call_timeout_s, e) == -1)
		return -1;
	sw_qos_classify(&o->qos, &ctl->conf, ctl->config->same_class);
	return o->qos.levels > 1 ? sw_nodes_query(&o->nodes, ctl->config->call_timeout_s, e) : 0;
}

static void
request_factors(struct sw_job_control *ctl, struct queue_order *o,
    const struct sw_planned_job *order, size_t count)
{
	o->level = sw_arena_alloc(&ctl->arena, ctl->queue.count * sizeof *o->level);
	o->base = sw_arena_alloc(&ctl->arena, ctl->queue.count * sizeof *o->base);
	for (size_t i = 0; i < ctl->queue.count; i++) {
		const struct sw_slurm_job *job = &ctl->queue.job[i];

		o->level[i] = sw_qos_class(&o->qos, job->qos, 0);
		o->base[i] = is_orderable(ctl, job) ? base_priority(ctl, job) : 0;
	}

	double top = highest_base(ctl, o, NULL, INFINITY);

	/* A job that only Slurm can place, as on two types of GPU, stays first if it is first. */
	add_jobs(o, ctl, order, count, SW_UNFIT, top);
	add_jobs(o, ctl, order, count, SW_ACTIVE, -INFINITY);
	for (size_t i = 0; i < ctl->changes.count; i++) {
		const struct sw_change *c = &ctl->changes.entry[i];
		const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, c->job);

		if (job != NULL && !isnan(c->original) &&
		    sw_index_find(&o->index, c->job) == SW_NONE)
			sw_job_control_request_factor(ctl, job, NAN);
	}
	if (has_unmanaged_jobs(ctl, o) || !space_widely(ctl, o, top))
		space_closely(ctl, o);
	for (size_t i = 0; i < o->count; i++) {
		double factor = floor(fmin(o->factor[i], o->range));
		double present = sw_job_control_factor(ctl, o->job[i]);

		/* Priorities drift with age, and a small drift is not worth a call. */
		if (fabs(factor - present) > o->step / 4 || present > ctl->config->site_factor)
			sw_job_control_request_factor(ctl, o->job[i], factor);
	}
}

int
sw_advise(struct sw_job_control *ctl, const struct sw_planned_job *order, size_t count,
    struct sw_error *e)
{
	struct queue_order o = {.range = floor(SW_ORDERING_SHARE * ctl->config->site_factor)};
	int status = may_have_classes(ctl, order, count) ? read_classes(ctl, &o, e) : 0;

	if (status == 0)
		request_factors(ctl, &o, order, count);
	sw_index_free(&o.index);
	sw_qos_free(&o.qos);
	sw_nodes_free(&o.nodes);
	return status == 0 ? sw_job_control_apply(ctl, e) : -1;
}
