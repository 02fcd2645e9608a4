#include "solve/problem.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define ROUNDING 1e-12

double
sw_problem_restart_s(const struct sw_problem *p, const struct sw_bidder *b)
{
	return sw_job_restart_s(b->job, p->settings->restart_s);
}

double
sw_problem_span_s(const struct sw_problem *p, const struct sw_bidder *b, double work_s)
{
	return work_s / b->speed + (b->running ? 0 : sw_problem_restart_s(p, b));
}

double
sw_problem_rounds(const struct sw_problem *p, const struct sw_bidder *b, double work_s)
{
	double rounds = ceil(sw_problem_span_s(p, b, work_s) / p->settings->round_s - 1e-9);

	return rounds > 1 ? rounds : 1;
}

int
sw_problem_most(const struct sw_problem *p, const struct sw_bidder *b)
{
	double rounds = sw_problem_rounds(p, b, b->job->forecast.remaining_s);
	int open = p->window - b->first + b->held;

	return rounds < open ? (int)rounds : open;
}

size_t
sw_problem_class_end(const struct sw_problem *p, size_t first)
{
	int class = p->bidder[first].priority_class;
	size_t end = first + 1;

	if (p->bidder[p->count - 1].priority_class == class)
		return p->count;
	while (p->bidder[end].priority_class == class)
		end++;
	return end;
}

double
sw_problem_gap(double bound, double objective)
{
	if (bound - objective <= ROUNDING * fabs(objective))
		return 0;
	return fmin((bound - objective) / fabs(objective), 1e300);
}

static bool
allows_row(const struct sw_bidder *b, int most, const unsigned char *run, int window, int count)
{
	int sum = 0, runs = 0;

	for (int t = 0; t < window; t++) {
		if (t < b->first && run[t] != (t < b->held))
			return false;
		sum += run[t];
		runs += run[t] && (t == 0 || !run[t - 1]);
	}
	if (b->non_preemptible && sum > 0 && (runs > 1 || (sum < most && !run[window - 1])))
		return false;
	return sum == count && sum <= most;
}

bool
sw_problem_allows(const struct sw_problem *p, const struct sw_schedule *s)
{
	int *idle = sw_schedule_idle(s, p);
	bool allowed = true;

	for (size_t j = 0; j < p->count && allowed; j++)
		allowed = allows_row(&p->bidder[j], p->bidder[j].offer[s->offer[j]].most,
		    &s->run[j * p->window], p->window, s->count[j]);
	for (int i = 0; i < p->cluster->pools * p->window; i++)
		allowed &= idle[i] >= 0;
	free(idle);
	return allowed;
}

void
sw_problem_free(struct sw_problem *p)
{
	free(p->bidder);
	free(p->capacity);
	free(p->offers);
}

void
sw_schedule_init(struct sw_schedule *s, const struct sw_problem *p)
{
	s->offer = sw_alloc(p->count, sizeof *s->offer);
	s->count = sw_alloc(p->count, sizeof *s->count);
	s->run = sw_alloc(p->count, (size_t)p->window);
	s->objective = -INFINITY;
}

void
sw_schedule_clear(struct sw_schedule *s, const struct sw_problem *p)
{
	memset(s->run, 0, p->count * p->window);
	for (size_t j = 0; j < p->count; j++) {
		s->offer[j] = 0;
		if ((s->count[j] = p->bidder[j].held) > 0)
			memset(&s->run[j * p->window], 1, (size_t)s->count[j]);
	}
}

void
sw_schedule_keep_start(
    struct sw_schedule *to, const struct sw_schedule *from, const struct sw_problem *p)
{
	sw_schedule_clear(to, p);
	for (size_t j = 0; j < p->count; j++)
		if (from->run[j * p->window] && to->count[j] == 0) {
			to->offer[j] = from->offer[j];
			to->count[j] = to->run[j * p->window] = 1;
		}
}

bool
sw_schedule_same_start(
    const struct sw_schedule *a, const struct sw_schedule *b, const struct sw_problem *p)
{
	for (size_t j = 0; j < p->count; j++)
		if (a->run[j * p->window] != b->run[j * p->window] ||
		    (a->run[j * p->window] && a->offer[j] != b->offer[j]))
			return false;
	return true;
}

int *
sw_schedule_idle(const struct sw_schedule *s, const struct sw_problem *p)
{
	size_t cells = (size_t)p->cluster->pools * p->window;
	int *idle = memcpy(sw_alloc(cells, sizeof *idle), p->capacity, cells * sizeof *idle);

	for (size_t j = 0; j < p->count; j++) {
		const struct sw_offer *o = &p->bidder[j].offer[s->offer[j]];

		for (int t = p->bidder[j].held; t < p->window; t++)
			if (s->run[j * p->window + t] && idle[o->pool * p->window + t] >= 0)
				idle[o->pool * p->window + t] -= o->gpus;
	}
	return idle;
}

void
sw_schedule_improve(struct sw_schedule *best, struct sw_schedule *challenger)
{
	struct sw_schedule old = *best;

	if (sw_problem_gap(challenger->objective, best->objective) > 0) {
		*best = *challenger;
		*challenger = old;
	}
}

void
sw_schedule_free(struct sw_schedule *s)
{
	free(s->offer);
	free(s->count);
	free(s->run);
}
