#include "solve/problem.h"

#include <math.h>
#include <stdlib.h>

#define ROUNDING 1e-12

static double
lost_s(const struct sw_problem *p, const struct sw_bidder *b)
{
	return b->running ? 0 : sw_job_restart_s(b->job, p->settings->restart_s);
}

double
sw_problem_rounds(const struct sw_problem *p, const struct sw_bidder *b, double work_s)
{
	return fmax(1, ceil((work_s / b->speed + lost_s(p, b)) / p->settings->round_s - 1e-9));
}

double
sw_problem_work_s(const struct sw_problem *p, const struct sw_bidder *b, int count)
{
	double run_s = (count * p->settings->round_s - lost_s(p, b)) * b->speed;

	return run_s < 0 ? 0 : run_s < b->job->remaining_s ? run_s : b->job->remaining_s;
}

struct sw_makespan
sw_problem_makespan(const struct sw_problem *p, const int *count)
{
	struct sw_makespan h = {0};

	for (size_t j = 0; j < p->count; j++) {
		double left_s = p->bidder[j].left[count[j]];

		h.spread_s += p->bidder[j].gpus * left_s;
		if (left_s > h.longest_s)
			h.longest_s = left_s;
	}
	h.spread_s /= p->gpus;
	return h;
}

double
sw_problem_objective(const struct sw_problem *p, const int *count)
{
	struct sw_makespan h = sw_problem_makespan(p, count);
	long double sum = 0;

	for (size_t j = 0; j < p->count; j++)
		sum += p->bidder[j].value[count[j]];
	return (double)sum - p->mu * fmax(h.spread_s, h.longest_s);
}

double
sw_problem_gap(double bound, double objective)
{
	if (bound - objective <= ROUNDING * fabs(objective))
		return 0;
	return fmin((bound - objective) / fabs(objective), 1e300);
}

static bool
allows_row(const struct sw_bidder *b, const unsigned char *run, int window, int count)
{
	int sum = 0, runs = 0;

	for (int t = 0; t < window; t++) {
		if (t < b->first && run[t] != (t < b->held))
			return false;
		sum += run[t];
		runs += run[t] && (t == 0 || !run[t - 1]);
	}
	if (b->non_preemptible && sum > 0 && (runs > 1 || (sum < b->most && !run[window - 1])))
		return false;
	return sum == count && sum <= b->most;
}

bool
sw_problem_allows(const struct sw_problem *p, const struct sw_schedule *s)
{
	size_t cells = (size_t)p->cluster->pools * p->window;
	double *used = sw_alloc(cells, sizeof *used);
	bool allowed = true;

	for (size_t j = 0; j < p->count && allowed; j++) {
		const struct sw_bidder *b = &p->bidder[j];
		const unsigned char *run = &s->run[j * p->window];

		allowed = allows_row(b, run, p->window, s->count[j]);
		for (int t = b->held; t < p->window; t++)
			used[b->pool * p->window + t] += run[t] * b->gpus;
	}
	for (size_t i = 0; i < cells; i++)
		allowed &= used[i] <= p->capacity[i];
	free(used);
	return allowed;
}

void
sw_problem_free(struct sw_problem *p)
{
	free(p->bidder);
	free(p->capacity);
	free(p->tables);
	*p = (struct sw_problem){0};
}

void
sw_schedule_init(struct sw_schedule *s, const struct sw_problem *p)
{
	s->count = sw_alloc(p->count, sizeof *s->count);
	s->run = sw_alloc(p->count, (size_t)p->window);
	s->objective = -INFINITY;
}

bool
sw_schedule_improve(struct sw_schedule *best, struct sw_schedule *challenger)
{
	struct sw_schedule old = *best;

	if (!(challenger->objective > best->objective))
		return false;
	*best = *challenger;
	*challenger = old;
	return true;
}

void
sw_schedule_free(struct sw_schedule *s)
{
	free(s->count);
	free(s->run);
	*s = (struct sw_schedule){0};
}
