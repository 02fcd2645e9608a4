#include "report/judge.h"

#include <math.h>

#define TOO_FAR 2.0       /* the factor between real and simulated waits that voids a comparison */
#define MISSED 2.0        /* the same for one group */
#define LEAST_CHANGE 0.05 /* of the average wait; less is called no change */
#define ERROR_MARGIN 2.0  /* a change is sure only if it is this many times the model's error */

double
sw_judge_wait_s(const struct sw_comparison *c, int run)
{
	return sw_group_wait_s(&c->cluster->all, run);
}

/*
 * How far the real waits lie outside the range of the simulated Slurm's, as a mean over the jobs:
 * by width or by user, whichever is larger. Errors in opposite directions do not cancel.
 */
static double
group_error_s(const struct sw_comparison *c)
{
	double most_s = 0;

	for (int kind = SW_WIDTHS; kind <= SW_USERS; kind++) {
		double sum_s = 0;

		for (const struct sw_job_group *g = c->group[kind]; g->name != NULL; g++) {
			struct sw_repeat_range s = g->run[SW_RUN_SLURM].avg_wait_s;
			double real_s = sw_group_wait_s(g, SW_RUN_REAL);

			sum_s += g->jobs * fmax(0, fmax(real_s - s.high, s.low - real_s));
		}
		most_s = fmax(most_s, sum_s / c->cluster->all.jobs);
	}
	return most_s;
}

bool
sw_judge_too_far(const struct sw_comparison *c)
{
	double real_s = sw_judge_wait_s(c, SW_RUN_REAL), slurm_s = sw_judge_wait_s(c, SW_RUN_SLURM);

	return fmax(fabs(real_s - slurm_s), group_error_s(c)) >
	    fmax(c->in.planner.round_s, fmax(real_s, slurm_s) * (1 - 1 / TOO_FAR));
}

bool
sw_judge_missed(const struct sw_comparison *c, const struct sw_job_group *g)
{
	struct sw_repeat_range s = g->run[SW_RUN_SLURM].avg_wait_s;
	double real_s = sw_group_wait_s(g, SW_RUN_REAL), margin_s = sw_compare_margin_s(c);

	return real_s > fmax(MISSED * s.high, s.high + margin_s) ||
	    s.low > fmax(MISSED * real_s, real_s + margin_s);
}

bool
sw_judge_mostly(
    const struct sw_comparison *c, const struct sw_job_group *g, int run, enum sw_verdict verdict)
{
	return 2 * g->run[run].repeats[verdict] > c->repeats && !sw_judge_missed(c, g);
}

enum sw_trend
sw_judge_trend(const struct sw_compared_cluster *cluster, int run)
{
	struct sw_repeat_range change = cluster->all.run[run].change_s;

	if (fmax(-change.low, change.high) <=
	    fmax(1, LEAST_CHANGE * cluster->all.run[SW_RUN_SLURM].metrics.avg_wait_s))
		return SW_TREND_UNCHANGED;
	return change.high <= -1 ? SW_TREND_SHORTER
	    : change.low >= 1    ? SW_TREND_LONGER
				 : SW_TREND_UNSURE;
}

double
sw_judge_error_s(const struct sw_comparison *c)
{
	struct sw_repeat_range range = c->cluster->all.run[SW_RUN_SLURM].avg_wait_s;
	double real_s = sw_judge_wait_s(c, SW_RUN_REAL);

	return fmax(group_error_s(c), fmax(fabs(range.low - real_s), fabs(range.high - real_s)));
}

bool
sw_judge_within_error(const struct sw_comparison *c, int run)
{
	struct sw_repeat_range change = c->cluster->all.run[run].change_s;

	return fmin(fabs(change.low), fabs(change.high)) < ERROR_MARGIN * sw_judge_error_s(c);
}

int
sw_judge_best_change(const struct sw_comparison *c)
{
	const struct sw_replay_inputs *in = &c->in;

	if (in->can_be_quicker &&
	    !(in->short_weight > 0 &&
		sw_judge_wait_s(c, SW_RUN_SHORT) < sw_judge_wait_s(c, SW_RUN_QUICK)))
		return SW_RUN_QUICK;
	return in->short_weight > 0 ? SW_RUN_SHORT : -1;
}

bool
sw_judge_change_does_as_well(const struct sw_comparison *c)
{
	int run = sw_judge_best_change(c);

	return run != -1 && sw_judge_trend(c->cluster, run) == SW_TREND_SHORTER &&
	    sw_judge_wait_s(c, run) <= sw_judge_wait_s(c, SW_RUN_ADVISORY) +
		2 * LEAST_CHANGE * sw_judge_wait_s(c, SW_RUN_SLURM);
}

bool
sw_judge_within_a_round(const struct sw_comparison *c)
{
	const struct sw_metrics *real = &c->cluster->all.run[SW_RUN_REAL].metrics;

	return real->median_wait_s > 1 && real->avg_wait_s < c->in.planner.round_s;
}
