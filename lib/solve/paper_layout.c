#include "solve/paper_layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solve/paper_value.h"

/* From the tidiest to the one most likely to fit. */
enum style { BY_RANK, RUNNING_THEN_WIDE, WIDE_FIRST, LEVELLED, STYLES };

struct turn {
	double key; /* the largest goes first */
	size_t bidder;
};

struct layout {
	const struct sw_problem *p;
	struct sw_schedule *s;
	int *vacant;    /* [pool * window + round] */
	double *demand; /* [pool * (window + 1) + n]: GPUs of the jobs still to lay out n rounds */
	int *scratch;   /* a window */
};

static int
by_key(const void *pa, const void *pb)
{
	const struct turn *a = pa, *b = pb;

	if (a->key != b->key)
		return a->key < b->key ? 1 : -1;
	return (a->bidder > b->bidder) - (a->bidder < b->bidder);
}

static int *
vacant_for(const struct layout *l, size_t j)
{
	return &l->vacant[l->p->bidder[j].pool * l->p->window];
}

static void
set_round(struct layout *l, size_t j, int t, bool runs)
{
	unsigned char *cell = &l->s->run[j * l->p->window + t];
	int change = runs - *cell;

	*cell = runs;
	l->s->count[j] += change;
	vacant_for(l, j)[t] -= change * l->p->bidder[j].gpus;
}

/* Sets n rounds from `start`, wrapping from the window's end to the bidder's first round. */
static void
set_run(struct layout *l, size_t j, int start, int n, bool runs)
{
	for (int t = start; n > 0; n--, t = t + 1 < l->p->window ? t + 1 : l->p->bidder[j].first)
		set_round(l, j, t, runs);
}

static bool
run_fits(const struct layout *l, size_t j, int start, int n)
{
	const struct sw_bidder *b = &l->p->bidder[j];
	const int *vacant = vacant_for(l, j);

	for (int t = start; n > 0; n--, t = t + 1 < l->p->window ? t + 1 : b->first)
		if (vacant[t] < b->gpus)
			return false;
	return true;
}

/*
 * Whether the jobs still to come could fit if their gangs could be split (Gale and Ryser): the k
 * fullest rounds must have room for what does not go into the others. Exact for one-GPU jobs.
 */
static bool
leaves_room(const struct layout *l, int pool)
{
	int window = l->p->window, *sorted = l->scratch;
	const double *demand = &l->demand[pool * (window + 1)];
	double gpus = 0, spill = 0;

	for (int t = 0; t < window; t++) {
		int v = l->vacant[pool * window + t], at = t;

		for (; at > 0 && sorted[at - 1] > v; at--)
			sorted[at] = sorted[at - 1];
		sorted[at] = v;
	}
	for (int k = 0; k < window; k++) {
		gpus += demand[window - k];
		if ((spill += gpus - sorted[k]) > 0)
			return false;
	}
	return true;
}

/* One run, as early as possible, or two if it must wrap. A running job would rather wrap than wait.
 */
static bool
lay_contiguous(struct layout *l, size_t j, int n)
{
	const struct sw_bidder *b = &l->p->bidder[j];
	int window = l->p->window, span = window - b->first;
	bool continues = b->first == b->held && (b->running || b->held > 0);

	for (int i = 0; i < span; i++) {
		int start = b->first + (!continues || i == 0 ? i : i < n ? span - i : i - n + 1);

		if (!run_fits(l, j, start, n))
			continue;
		set_run(l, j, start, n, true);
		if (leaves_room(l, b->pool))
			return true;
		set_run(l, j, start, n, false);
	}
	return false;
}

/* The emptiest rounds, which is the choice that leaves the most room. */
static void
lay_levelled(struct layout *l, size_t j, int n)
{
	const struct sw_bidder *b = &l->p->bidder[j];
	const unsigned char *run = &l->s->run[j * l->p->window];
	const int *vacant = vacant_for(l, j);

	for (; n > 0; n--) {
		int best = -1;

		for (int t = b->first; t < l->p->window; t++)
			if (!run[t] && vacant[t] >= b->gpus &&
			    (best == -1 || vacant[t] > vacant[best]))
				best = t;
		if (best == -1)
			return;
		set_round(l, j, best, true);
	}
}

/* The rounds that a job which cannot be preempted has, if it starts here. */
static int
run_length(const struct layout *l, size_t j, int start)
{
	int most = l->p->bidder[j].most;

	return most < l->p->window - start ? most : l->p->window - start;
}

/* A count short of the job's whole length means a start so late that the window ends first. */
static void
lay_non_preemptible(struct layout *l, size_t j, int n)
{
	const struct sw_bidder *b = &l->p->bidder[j];

	for (int start = n == b->most ? b->first : l->p->window - n; start < l->p->window; start++)
		if (run_fits(l, j, start, run_length(l, j, start))) {
			set_run(l, j, start, run_length(l, j, start), true);
			return;
		}
}

static double
turn_key(const struct sw_problem *p, const struct sw_bidder *b, enum style style)
{
	double continues = b->held > 0 || (b->running && b->first == 0);

	switch (style) {
	case BY_RANK:
		return p->ranked ? 0 : continues;
	case RUNNING_THEN_WIDE:
		return continues * SW_MAX_INT + b->gpus;
	default:
		return (double)b->non_preemptible * 4 * SW_MAX_INT + 2.0 * b->gpus + continues;
	}
}

static void
lay_all(struct layout *l, const int *count, enum style style, struct turn *turn)
{
	const struct sw_problem *p = l->p;
	size_t turns = 0;

	memcpy(l->vacant, p->capacity, (size_t)p->cluster->pools * p->window * sizeof *l->vacant);
	sw_schedule_clear(l->s, p);
	for (size_t j = 0; j < p->count; j++) {
		const struct sw_bidder *b = &p->bidder[j];

		if (count[j] > b->held) {
			l->demand[b->pool * (p->window + 1) + count[j] - b->held] += b->gpus;
			turn[turns++] = (struct turn){turn_key(p, b, style), j};
		}
	}
	sw_sort(turn, turns, sizeof *turn, by_key);
	for (size_t i = 0; i < turns; i++) {
		size_t j = turn[i].bidder;
		const struct sw_bidder *b = &p->bidder[j];
		int n = count[j] - b->held;

		l->demand[b->pool * (p->window + 1) + n] -= b->gpus;
		if (b->non_preemptible)
			lay_non_preemptible(l, j, n);
		else if (style == LEVELLED || !lay_contiguous(l, j, n))
			lay_levelled(l, j, n);
	}
}

/* The last round that the bidder has after round t, or -1. */
static int
last_after(const struct layout *l, size_t j, int t)
{
	int last = l->p->window - 1;

	while (last > t && !l->s->run[j * l->p->window + last])
		last--;
	return last > t ? last : -1;
}

/* Has a job that waits in round t run in it: one round more, or one round sooner. */
static void
advance(struct layout *l, size_t j, int t)
{
	const struct sw_bidder *b = &l->p->bidder[j];
	int last = last_after(l, j, t), count = l->s->count[j];

	if (b->non_preemptible && (count == 0 || last != -1)) {
		set_run(l, j, last - count + 1, count, false);
		if (run_fits(l, j, t, run_length(l, j, t)))
			set_run(l, j, t, run_length(l, j, t), true);
		else
			set_run(l, j, last - count + 1, count, true);
	} else if (!b->non_preemptible && (count < b->most || last != -1)) {
		if (count == b->most)
			set_round(l, j, last, false);
		set_round(l, j, t, true);
	}
}

static void
fill(struct layout *l, struct turn *turn)
{
	const struct sw_problem *p = l->p;
	struct sw_schedule *s = l->s;

	for (int t = 0; t < p->window; t++) {
		size_t turns = 0;

		for (size_t j = 0; j < p->count; j++) {
			const struct sw_bidder *b = &p->bidder[j];
			int c = s->count[j];

			if (vacant_for(l, j)[t] >= b->gpus && t >= b->first &&
			    !s->run[j * p->window + t])
				turn[turns++] = (struct turn){
				    c < b->most ? (b->value[c + 1] - b->value[c]) / b->gpus : 0, j};
		}
		sw_sort(turn, turns, sizeof *turn, by_key);
		for (size_t i = 0; i < turns; i++)
			if (vacant_for(l, turn[i].bidder)[t] >= p->bidder[turn[i].bidder].gpus)
				advance(l, turn[i].bidder, t);
	}
	s->objective = sw_paper_objective(p, s->count);
}

void
sw_paper_layout_fill(const struct sw_problem *p, struct sw_schedule *s)
{
	struct layout l = {.p = p, .s = s, .vacant = sw_schedule_idle(s, p)};
	struct turn *turn = sw_alloc(p->count, sizeof *turn);

	fill(&l, turn);
	free(l.vacant);
	free(turn);
}

void
sw_paper_layout(
    const struct sw_problem *p, const int *count, double bound, struct sw_schedule *best)
{
	size_t pools = (size_t)p->cluster->pools;
	struct sw_schedule trial;
	struct layout l = {.p = p,
	    .s = &trial,
	    .vacant = sw_alloc(pools * p->window, sizeof *l.vacant),
	    .demand = sw_alloc(pools * (p->window + 1), sizeof *l.demand),
	    .scratch = sw_alloc((size_t)p->window, sizeof *l.scratch)};
	struct turn *turn = sw_alloc(p->count, sizeof *turn);
	double ideal = sw_paper_objective(p, count);

	sw_schedule_init(&trial, p);
	for (enum style style = BY_RANK; style < STYLES; style++) {
		lay_all(&l, count, style, turn);
		fill(&l, turn);

		bool complete = trial.objective >= ideal;

		sw_schedule_improve(best, &trial);
		if (complete || sw_problem_gap(bound, best->objective) <= p->settings->gap)
			break;
	}
	sw_schedule_free(&trial);
	free(l.vacant);
	free(l.demand);
	free(l.scratch);
	free(turn);
}
