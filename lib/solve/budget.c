#include "solve/budget.h"

#include <math.h>

double
sw_budget_horizon_s(const struct sw_problem *p, const struct sw_bidder *b)
{
	(void)p;
	return fmax(b->job->remaining_s, 1e-3) * (b->running ? 0.7 : 1);
}

void
sw_budget_grant(struct sw_problem *p)
{
	double spread_s = 0, longest_s = 0;

	for (size_t j = 0; j < p->count; j++) {
		spread_s += p->bidder[j].gpus * p->bidder[j].job->remaining_s / p->gpus;
		longest_s = fmax(longest_s, p->bidder[j].job->remaining_s);
	}
	for (struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		const struct sw_job *job = b->job;
		double fair_s = fmax(job->attained_s + job->remaining_s, 1e-3) * job->contention;
		double reach = fmin((job->age_s + job->remaining_s) / fair_s, 100);
		double width = b->gpus / p->gpus;
		double slack_s =
		    fmax(spread_s, longest_s) - fmax(job->remaining_hi_s, job->remaining_s);

		b->budget = 1 + pow(reach, 10) * (1 + (b->gpus - 1) * width * width);
		if (p->settings->guard && slack_s < p->settings->round_s * (b->running ? 5 : 1))
			b->budget += 1000.0 * (double)p->count;
		b->budget *= sw_job_weight(job);
	}
}
