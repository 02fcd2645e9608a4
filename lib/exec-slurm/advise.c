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

/* The highest base priority among the jobs that we may order, leaving out `except`. */
static double
highest_base(const struct sw_job_control *ctl, const struct sw_index *except)
{
	double best = 0;

	for (const struct sw_slurm_job *j = ctl->queue.job; j < ctl->queue.job + ctl->queue.count;
	     j++)
		if (is_orderable(ctl, j) && sw_index_find(except, j->name) == SW_NONE)
			best = fmax(best, base_priority(ctl, j));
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

/* Whether a raised job could overtake one that is not the planner's to order. */
static bool
has_unmanaged_jobs(const struct sw_job_control *ctl, const struct queue_order *o)
{
	if (sw_exec_config_restricts(ctl->config->accounts))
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
	double below = highest_base(ctl, &o->index);

	o->step = GAP;
	for (size_t i = o->count; i-- > 0;) {
		below = fmax(base_priority(ctl, o->job[i]), below + GAP);
		o->factor[i] = below - base_priority(ctl, o->job[i]);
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
	double top = highest_base(ctl, &o.index);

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
