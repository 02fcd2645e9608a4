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
sw_problem_rounds(const struct sw_problem *p, const struct sw_bidder *b, double work_s)
{
	double lost_s = b->running ? 0 : sw_problem_restart_s(p, b);
	double rounds = ceil((work_s / b->speed + lost_s) / p->settings->round_s - 1e-9);

	return rounds > 1 ? rounds : 1;
}

int
sw_problem_most(const struct sw_problem *p, const struct sw_bidder *b)
{
	double rounds = sw_problem_rounds(p, b, b->job->remaining_s);
	int open = p->window - b->first + b->held;

	return rounds < open ? (int)rounds : open;
}

size_t
sw_problem_class_end(const struct sw_problem *p, size_t first)
{
	int class = p->bidder[first].job->priority_class;
	size_t end = first + 1;

	if (p->bidder[p->count - 1].job->priority_class == class)
		return p->count;
	while (p->bidder[end].job->priority_class == class)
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
	free(p->tables);
	*p = (struct sw_problem){0};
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
sw_schedule_keep(
    struct sw_schedule *to, const struct sw_schedule *from, int rounds, const struct sw_problem *p)
{
	if (rounds == 0) {
		sw_schedule_clear(to, p);
		return;
	}
	memcpy(to->offer, from->offer, p->count * sizeof *to->offer);
	memcpy(to->count, from->count, p->count * sizeof *to->count);
	memcpy(to->run, from->run, p->count * p->window);
	for (size_t j = 0; j < p->count && rounds < p->window; j++) {
		for (int t = p->window; t-- > rounds && to->count[j] > p->bidder[j].held;) {
			to->count[j] -= to->run[j * p->window + t];
			to->run[j * p->window + t] = 0;
		}
	}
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
	free(s->offer);
	free(s->count);
	free(s->run);
	*s = (struct sw_schedule){0};
}
