/* The plan's order of waiting jobs, as SiteFactors. */
#include "exec-slurm/steer.h"

#include <math.h>

/* Ordering uses this part of the SiteFactor range. The rest lets a preemptor pass every job. */
#define ORDERING_SHARE 0.9

/* The least distance in priority between two jobs of the order: rounding cannot swap them. */
#define GAP 8

struct queue_order {
	const struct sw_slurm_job *job[SW_MAX_ADVISED_JOBS];
	double factor[SW_MAX_ADVISED_JOBS];
	size_t count;
	struct sw_index index;
	double range, step;
	int *class; /* by job of the queue; one that the plan has not seen is of the highest, 0 */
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

static int
class_of(
    const struct sw_job_control *ctl, const struct queue_order *o, const struct sw_slurm_job *job)
{
	return o->class[job - ctl->queue.job];
}

/* The highest base priority among the jobs up to a class that we may order and have not. */
static double
highest_base(const struct sw_job_control *ctl, const struct queue_order *o, int class)
{
	double best = 0;

	for (const struct sw_slurm_job *j = ctl->queue.job; j < ctl->queue.job + ctl->queue.count;
	     j++)
		if (class_of(ctl, o, j) <= class && is_orderable(ctl, j) &&
		    sw_index_find(&o->index, j->name) == SW_NONE)
			best = fmax(best, base_priority(ctl, j));
	return best;
}

/* The most that a job may get without passing one of a higher class that is not being raised. */
static double
ceiling(
    const struct sw_job_control *ctl, const struct queue_order *o, const struct sw_slurm_job *job)
{
	double base = base_priority(ctl, job), most = INFINITY;

	for (const struct sw_slurm_job *j = ctl->queue.job; j < ctl->queue.job + ctl->queue.count;
	     j++) {
		if (class_of(ctl, o, j) <= class_of(ctl, o, job) || !is_eligible(ctl, j) ||
		    sw_index_find(&o->index, j->name) != SW_NONE)
			continue;

		double priority = base_priority(ctl, j) - j->nice;

		if (priority > base &&
		    (j->gpus > 0 || sw_lists_overlap(j->partition, job->partition)))
			most = fmin(most, priority - GAP);
	}
	return most;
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
 * Whether a raised job could overtake one that is not the planner's to order. Below the highest
 * class it could: a job of a higher one may be submitted before the next round.
 */
static bool
has_unmanaged_jobs(const struct sw_job_control *ctl, const struct queue_order *o)
{
	if (sw_exec_config_restricts(ctl->config->accounts))
		return true;
	for (size_t i = 0; i < o->count; i++)
		if (class_of(ctl, o, o->job[i]) < 0)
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

/* Raises each job only just above the next, so that the group overtakes few other jobs. */
static void
space_closely(const struct sw_job_control *ctl, struct queue_order *o)
{
	double below = 0;

	o->step = GAP;
	for (size_t i = o->count; i-- > 0;) {
		const struct sw_slurm_job *job = o->job[i];
		int class = class_of(ctl, o, job);

		if (i + 1 == o->count || class != class_of(ctl, o, o->job[i + 1]))
			below = fmax(below, highest_base(ctl, o, class));
		below = fmax(base_priority(ctl, job), fmin(below + GAP, ceiling(ctl, o, job)));
		o->factor[i] = below - base_priority(ctl, job);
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

int
sw_advise(struct sw_job_control *ctl, const struct sw_planned_job *order, size_t count,
    struct sw_error *e)
{
	struct queue_order o = {.range = floor(ORDERING_SHARE * ctl->config->site_factor)};

	o.class = sw_arena_alloc(&ctl->arena, ctl->queue.count * sizeof *o.class);
	for (size_t i = 0; i < count; i++) {
		const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, order[i].job->name);

		if (job != NULL)
			o.class[job - ctl->queue.job] = order[i].job->priority_class;
	}

	double top = highest_base(ctl, &o, 0);

	/* A job that only Slurm can place, as on two types of GPU, stays first if it is first. */
	add_jobs(&o, ctl, order, count, SW_UNFIT, top);
	add_jobs(&o, ctl, order, count, SW_ACTIVE, -INFINITY);
	for (size_t i = 0; i < ctl->changes.count; i++) {
		const struct sw_change *c = &ctl->changes.entry[i];
		const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, c->job);

		if (job != NULL && !isnan(c->original) &&
		    sw_index_find(&o.index, c->job) == SW_NONE)
			sw_job_control_request_factor(ctl, job, NAN);
	}
	if (has_unmanaged_jobs(ctl, &o) || !space_widely(ctl, &o, top))
		space_closely(ctl, &o);
	for (size_t i = 0; i < o.count; i++) {
		double factor = floor(fmin(o.factor[i], o.range));
		double present = sw_job_control_factor(ctl, o.job[i]);

		/* Priorities drift with age, and a small drift is not worth a call. */
		if (fabs(factor - present) > o.step / 4 || present > ctl->config->site_factor)
			sw_job_control_request_factor(ctl, o.job[i], factor);
	}
	sw_index_free(&o.index);
	return sw_job_control_apply(ctl, e);
}
