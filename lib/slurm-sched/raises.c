#include "slurm-sched/raises.h"

#include <math.h>
#include <stdlib.h>

#include "base/memory.h"

/* The most that ordering may bring the job's base and factor to. */
static double
reach(const struct sw_waiting_job *job)
{
	return job->base + floor(SW_ORDERING_SHARE * job->most);
}

/* The same, but it also stays behind each job of a lower class that Slurm has put before it. */
static double
ceiling(const struct sw_raises *r, size_t i)
{
	const struct sw_waiting_job *job = &r->job[i];
	double next = INFINITY;

	for (size_t k = 0; k < r->count; k++)
		if (r->job[k].level != job->level && r->job[k].own >= job->own &&
		    r->job[k].own < next && (r->compete == NULL || r->compete(r->context, k, i)))
			next = r->job[k].own;
	return fmin(reach(job), next - SW_ORDERING_GAP + job->nice);
}

/*
 * The ceiling of each job of the order. One with less room than others must not lose by that, so no
 * job is raised past a more urgent one of its level.
 */
static double *
list_ceilings(const struct sw_raises *r)
{
	double *most = sw_alloc(r->ordered, sizeof *most);

	for (size_t i = 0; i < r->ordered; i++) {
		const struct sw_waiting_job *job = &r->job[r->order[i]];

		most[i] = ceiling(r, r->order[i]);
		for (size_t k = 0; k < i; k++) {
			const struct sw_waiting_job *urgent = &r->job[r->order[k]];
			double top = fmax(most[k], urgent->base);

			if (urgent->level == job->level && top >= job->base)
				most[i] = fmin(most[i], top - SW_ORDERING_GAP);
		}
	}
	return most;
}

/*
 * Raises each job only just above those that it should pass and may, so that it passes few others.
 * Those are the jobs of its level that come later in the order, or that are not in it.
 */
static void
space_closely(const struct sw_raises *r)
{
	double *ceilings = list_ceilings(r);

	for (size_t i = r->ordered; i-- > 0;) {
		struct sw_waiting_job *job = &r->job[r->order[i]];
		double most = ceilings[i], below = 0;

		for (const struct sw_waiting_job *j = r->job; j < r->job + r->count; j++)
			if (j->orderable && isnan(j->factor) && j->level == job->level &&
			    j->base < most)
				below = fmax(below, j->base);
		for (size_t k = i + 1; k < r->ordered; k++) {
			const struct sw_waiting_job *j = &r->job[r->order[k]];

			if (j->level == job->level && j->base < most)
				below = fmax(below, j->base + j->factor);
		}
		job->factor = floor(fmax(0, fmin(below + SW_ORDERING_GAP, most) - job->base));
	}
	free(ceilings);
}

/*
 * Evenly spaced priorities above all the others keep their order while Slurm's own factors drift.
 * Returns their distance.
 */
static double
space_widely(const struct sw_raises *r)
{
	double low = 0, high = INFINITY;

	for (size_t i = 0; i < r->count; i++)
		low = fmax(low, r->job[i].orderable ? r->job[i].base : 0);
	for (size_t i = 0; i < r->ordered; i++)
		high = fmin(high, reach(&r->job[r->order[i]]));

	double step = (high - low) / ((double)r->ordered + 1);

	for (size_t i = 0; i < r->ordered; i++) {
		struct sw_waiting_job *job = &r->job[r->order[i]];

		job->factor = floor(low + step * (double)(r->ordered - i) - job->base);
	}
	return step;
}

double
sw_raises_set(const struct sw_raises *r)
{
	bool alone = !r->unmanaged;

	for (size_t i = 0; i < r->count; i++) {
		r->job[i].factor = NAN;
		alone &= r->job[i].level == r->job[0].level;
	}

	double step = space_widely(r);

	if (alone && step >= SW_ORDERING_GAP)
		return step;
	space_closely(r);
	return SW_ORDERING_GAP;
}
