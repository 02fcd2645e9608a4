#include "solve/best_response.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solve/market.h"

/* GLPK cannot see a job whose value is less than this part of the objective. */
#define INVISIBLE 1e-9

/* One offer at given prices, over the job's open rounds. */
struct row_problem {
	double gain[SW_MAX_WINDOW];
	int rounds, wanted;
	bool continues;
	double stop_cost;
};

void
sw_response_init(struct sw_response *r, const struct sw_problem *p)
{
	r->cheapest = NULL;
	r->offer = 0;
	r->came_from = sw_alloc((size_t)p->window * (p->window + 1), 2);
}

/* One unbroken run, to the job's end or the window's. */
static double
best_start(const struct row_problem *q, unsigned char *run)
{
	double best = 0;
	int start = q->rounds;

	for (int from = 0; from < q->rounds; from++) {
		double sum = 0;

		for (int t = from; t < q->rounds && t < from + q->wanted; t++)
			sum += q->gain[t];
		if (sum > best) {
			best = sum;
			start = from;
		}
	}
	for (int t = 0; t < q->rounds; t++)
		run[t] = t >= start && t < start + q->wanted;
	return best;
}

/*
 * Most jobs are far from the margin: their best rounds are adjacent, and need no preemption.
 * Returns the gain of those rounds if so, and otherwise NAN.
 */
static double
best_block(const struct row_problem *q, unsigned char *run)
{
	const double *gain = q->gain;
	double sum = 0, least = 0;
	int from = 0;

	for (int t = 1; t < q->rounds; t++)
		from = gain[t] > gain[from] ? t : from;

	int to = from;

	while (to - from < q->wanted) {
		double left = from > 0 ? gain[from - 1] : 0, right = to < q->rounds ? gain[to] : 0;
		double next = left > right ? left : right;

		if (next <= 0)
			break;
		least = to == from || next < least ? next : least;
		sum += next;
		*(left > right ? &from : &to) += left > right ? -1 : 1;
	}

	bool ends = to - from == q->wanted;

	if ((q->continues && (from > 0 || to == from)) || (to > from && !ends && to < q->rounds))
		return NAN;
	for (int t = 0; t < q->rounds; t++)
		if (!(run[t] = t >= from && t < to) && gain[t] > (ends ? least : 0))
			return NAN;
	return sum;
}

/*
 * A dynamic program over the round, the rounds had, and whether the job ran in the round before. A
 * job that cannot finish in the window need not count its rounds.
 */
static double
best_rounds(const struct row_problem *q, unsigned char *run, unsigned char *came_from)
{
	int step = q->wanted < q->rounds, most = step * q->wanted, count = 0;
	double on[SW_MAX_WINDOW + 1] = {0}, off[SW_MAX_WINDOW + 1] = {0};
	size_t stride = 2 * ((size_t)most + 1);

	for (int c = 0; c <= most; c++)
		on[c] = off[c] = -INFINITY;
	*(q->continues ? on : off) = 0;
	for (int t = 0; t < q->rounds; t++)
		for (int c = t < most ? t : most; c >= 0; c--) {
			bool finished = step && c == most, was_on = on[c] >= off[c];
			double stopped = on[c] - (finished ? 0 : q->stop_cost);
			double ran = (was_on ? on[c] : off[c]) + q->gain[t];

			if ((came_from[t * stride + 2 * c] = stopped > off[c]))
				off[c] = stopped;
			on[c] = -INFINITY;
			if (!finished) {
				on[c + step] = ran;
				came_from[t * stride + 2 * (c + step) + 1] = was_on;
			}
		}

	double best = -INFINITY;
	bool state = false;

	for (int i = 0; i < 2 * (most + 1); i++)
		if ((i % 2 ? on : off)[i / 2] > best) {
			best = (i % 2 ? on : off)[count = i / 2];
			state = i % 2;
		}
	for (int t = q->rounds; t-- > 0; count -= step * run[t]) {
		run[t] = state;
		state = came_from[t * stride + 2 * count + state];
	}
	return best;
}

/* What the offer would gain in its first open rounds if every price were at its cheapest. */
static double
most_surplus(const struct sw_problem *p, const struct row_problem *q, const struct sw_offer *o,
    double cheapest)
{
	double gain = o->value - cheapest * o->gpus;

	return gain > 0 ? gain * q->wanted * (q->rounds - (q->wanted - 1) / 2.0) / p->window : 0;
}

void
sw_response_find(struct sw_response *r, const struct sw_problem *p, const struct sw_bidder *b,
    const double *price, const int *idle)
{
	unsigned char run[SW_MAX_WINDOW] = {0};
	struct row_problem q = {.rounds = p->window - b->first, .stop_cost = b->stop_cost};

	r->surplus = -INFINITY;
	r->tried = 0;
	for (const struct sw_offer *o = b->offer; o < b->offer + b->offers; o++) {
		double unit = o->value / p->window, surplus = 0;
		int cell = o->pool * p->window + b->first;

		q.wanted = o->most - b->held;
		if (r->cheapest != NULL &&
		    most_surplus(p, &q, o, r->cheapest[o->pool]) <= r->surplus)
			continue;
		r->tried++;
		q.continues = sw_market_continues(b, o);
		for (int t = 0; t < q.rounds; t++, cell++)
			q.gain[t] = o->gpus > (idle != NULL ? idle : p->capacity)[cell]
			    ? -INFINITY
			    : unit * (q.rounds - t) - (price != NULL ? price[cell] * o->gpus : 0);
		if (q.wanted == 0 || q.rounds == 0)
			memset(run, 0, (size_t)q.rounds);
		else if (b->non_preemptible)
			surplus = best_start(&q, run);
		else if (isnan(surplus = best_block(&q, run)))
			surplus = best_rounds(&q, run, r->came_from);
		if ((surplus -= sw_market_entry_cost(b, o)) > r->surplus) {
			r->surplus = surplus;
			r->offer = (int)(o - b->offer);
			memcpy(r->run + b->first, run, (size_t)q.rounds);
		}
	}
	for (int t = 0; t < b->first; t++)
		r->run[t] = t < b->held;
}

void
sw_response_free(struct sw_response *r)
{
	free(r->came_from);
}

/* Takes a bidder's open rounds from the idle GPUs, or with a sign of -1 gives them back. */
static void
occupy(const struct sw_problem *p, struct sw_schedule *s, size_t j, int *idle, int sign)
{
	const struct sw_bidder *b = &p->bidder[j];
	const struct sw_offer *o = &b->offer[s->offer[j]];

	s->count[j] = b->held;
	for (int t = b->first; t < p->window; t++) {
		unsigned char *cell = &s->run[j * p->window + t];

		idle[o->pool * p->window + t] -= sign * *cell * o->gpus;
		*cell &= sign > 0;
		s->count[j] += *cell;
	}
}

void
sw_response_polish(const struct sw_problem *p, struct sw_schedule *s)
{
	double invisible = INVISIBLE * fabs(sw_market_value(p, s));
	int *idle = sw_schedule_idle(s, p);
	struct sw_response r;

	sw_response_init(&r, p);
	for (size_t j = 0; j < p->count; j++)
		if (p->bidder[j].offer[s->offer[j]].value < invisible)
			occupy(p, s, j, idle, -1);
	for (size_t j = 0; j < p->count; j++) {
		occupy(p, s, j, idle, -1);
		sw_response_find(&r, p, &p->bidder[j], NULL, idle);
		s->offer[j] = r.offer;
		memcpy(&s->run[j * p->window], r.run, (size_t)p->window);
		occupy(p, s, j, idle, 1);
	}
	s->objective = sw_market_value(p, s);
	sw_response_free(&r);
	free(idle);
}
