#include "exec-slurm/advise.h"

#include <math.h>

/* The top of the range is kept for a job that must start next, whatever else waits. */
#define ORDERING_SHARE 0.9

/* The least distance in priority between two jobs of the order: rounding cannot swap them. */
#define GAP 8

struct lineup {
	const struct sw_slurm_job *job[SW_ADVISED];
	double factor[SW_ADVISED];
	size_t count;
	struct sw_index index;
	double range, step;
};

static bool
waits(const struct sw_job_control *h, const struct sw_slurm_job *job)
{
	return job != NULL && job->phase == SW_SLURM_PENDING &&
	    !sw_squeue_barred(job, h->queue.now) && !isnan(sw_job_control_factor(h, job));
}

static bool
competes(const struct sw_job_control *h, const struct sw_slurm_job *job)
{
	return waits(h, job) && job->gpus > 0 && sw_exec_config_covers(h->mandate, job);
}

/* Its priority without SiteFactor and Nice. Slurm shows no priority below 1. */
static double
base_of(const struct sw_job_control *h, const struct sw_slurm_job *job)
{
	return job->priority > 1 ? job->priority - sw_job_control_factor(h, job) + job->nice : 0;
}

/* The highest base among the jobs that compete, but for those of this index. */
static double
best_base(const struct sw_job_control *h, const struct sw_index *except)
{
	double best = 0;

	for (const struct sw_slurm_job *j = h->queue.job; j < h->queue.job + h->queue.count; j++)
		if (competes(h, j) && sw_index_find(except, j->name) == SW_NONE)
			best = fmax(best, base_of(h, j));
	return best;
}

/* Adds the jobs of one status whose base is at least `least`. */
static void
line_up(struct lineup *l, const struct sw_job_control *h, const struct sw_intent *order,
    size_t count, enum sw_status status, double least)
{
	for (size_t i = 0; i < count && l->count < SW_ADVISED; i++) {
		const struct sw_slurm_job *job = sw_squeue_find(&h->queue, order[i].job->name);

		if (order[i].job->status == (int)status && competes(h, job) &&
		    base_of(h, job) >= least) {
			sw_index_add(&l->index, job->name, l->count);
			l->job[l->count++] = job;
		}
	}
}

/* Whether a raised job could overtake one that is not the planner's to order. */
static bool
has_bystanders(const struct sw_job_control *h, const struct lineup *l)
{
	if (sw_exec_config_limits(h->mandate->accounts))
		return true;
	for (const struct sw_slurm_job *j = h->queue.job; j < h->queue.job + h->queue.count; j++) {
		if (!waits(h, j) || competes(h, j))
			continue;
		for (size_t i = 0; i < l->count; i++)
			if (j->gpus > 0 || sw_lists_meet(j->partition, l->job[i]->partition))
				return true;
	}
	return false;
}

/* Raises each job just above the next, and so none far above where one of them stood anyway. */
static void
space_closely(const struct sw_job_control *h, struct lineup *l)
{
	double below = best_base(h, &l->index);

	l->step = GAP;
	for (size_t i = l->count; i-- > 0;) {
		below = fmax(base_of(h, l->job[i]), below + GAP);
		l->factor[i] = below - base_of(h, l->job[i]);
	}
}

/*
 * Evenly spaced priorities above all the others keep their order while Slurm's own factors drift.
 * Returns false if the range has no room for that.
 */
static bool
space_widely(const struct sw_job_control *h, struct lineup *l, double low)
{
	double high = INFINITY;

	for (size_t i = 0; i < l->count; i++)
		high = fmin(high, base_of(h, l->job[i]) + l->range);
	l->step = (high - low) / ((double)l->count + 1);
	for (size_t i = 0; i < l->count; i++)
		l->factor[i] = low + l->step * (double)(l->count - i) - base_of(h, l->job[i]);
	return l->step >= GAP;
}

int
sw_advise(struct sw_job_control *h, const struct sw_intent *order, size_t count, struct sw_error *e)
{
	struct lineup l = {.range = floor(ORDERING_SHARE * h->mandate->site_factor)};
	double top = best_base(h, &l.index);
	bool met;

	/* Slurm can run what the plan cannot, such as a gang of two types. It keeps a first place.
	 */
	line_up(&l, h, order, count, SW_UNFIT, top);
	line_up(&l, h, order, count, SW_ACTIVE, -INFINITY);
	for (size_t i = 0; i < h->changes.count; i++) {
		const struct sw_touch *t = &h->changes.entry[i];
		const struct sw_slurm_job *job = sw_squeue_find(&h->queue, t->job);

		if (job != NULL && !isnan(t->original) &&
		    sw_index_find(&l.index, t->job) == SW_NONE)
			sw_job_control_wish(h, job, NAN);
	}
	if (has_bystanders(h, &l) || !space_widely(h, &l, top))
		space_closely(h, &l);
	for (size_t i = 0; i < l.count; i++) {
		double factor = floor(fmin(l.factor[i], l.range));
		double present = sw_job_control_factor(h, l.job[i]);

		/* Priorities drift with age, and a small drift is not worth a call. */
		if (fabs(factor - present) > l.step / 4 || present > h->mandate->site_factor)
			sw_job_control_wish(h, l.job[i], factor);
	}
	sw_index_free(&l.index);
	return sw_job_control_apply(h, &met, e);
}
