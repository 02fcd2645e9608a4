/* The default objective as an integer program. */
#include "solve/market.h"
#include "solve/milp.h"

struct market_builder {
	struct sw_milp *m;
	const struct sw_problem *p;
	size_t j; /* the bidder and the offer that are being added */
	int k;
};

static size_t
add_column(const struct market_builder *x, enum sw_milp_kind kind, int t, int count, double cost)
{
	return sw_milp_column(x->m, (struct sw_milp_column){kind, x->j, t, count, cost, x->k});
}

static size_t
add_row(const struct market_builder *x, enum sw_milp_kind kind, int t, double rhs)
{
	return sw_milp_row(x->m, kind, x->j, x->k * x->p->window + t, rhs);
}

/* A job that may not be preempted has at most one start. */
static void
add_starts(const struct market_builder *x, const struct sw_bidder *b)
{
	const struct sw_problem *p = x->p;
	size_t once = add_row(x, SW_ROW_COUNT, 0, 1);

	for (int start = b->first; start < p->window; start++) {
		int count = b->most < p->window - start ? b->most : p->window - start;
		double value = 0;

		for (int t = start; t < start + count; t++)
			value += b->offer->value * sw_market_weight(p, t);

		size_t column = add_column(x, SW_COLUMN_START, start, count, value);

		sw_milp_term(x->m, once, column, 1);
		sw_milp_occupy(x->m, p, column, count);
	}
}

/*
 * Each fall of x from 1 to 0 costs a stop. The fall after a job's last round is no preemption, so a
 * job that has all of its rounds before the window's last gets that cost back.
 */
static void
add_stops(const struct market_builder *x, const struct sw_bidder *b, size_t first_x)
{
	struct sw_milp *m = x->m;
	const struct sw_offer *o = &b->offer[x->k];
	int rounds = x->p->window - b->first, wanted = o->most - b->held;
	size_t first_stop = m->columns;

	for (int i = !sw_market_continues(b, o); i < rounds; i++) {
		size_t row = add_row(x, SW_ROW_STOP, b->first + i, i == 0 ? -1 : 0);

		if (i > 0)
			sw_milp_term(m, row, first_x + i - 1, 1);
		sw_milp_term(m, row, first_x + i, -1);
		sw_milp_term(
		    m, row, add_column(x, SW_COLUMN_STOP, b->first + i, -1, -b->stop_cost), -1);
	}
	if (wanted >= rounds)
		return;

	size_t finish = add_column(x, SW_COLUMN_FINISH, 0, -1, b->stop_cost);
	size_t done = add_row(x, SW_ROW_FINISH, 0, 0), refund = add_row(x, SW_ROW_REFUND, 0, 0);

	sw_milp_term(m, done, finish, wanted);
	for (int i = 0; i + 1 < rounds; i++)
		sw_milp_term(m, done, first_x + i, -1);
	sw_milp_term(m, refund, finish, 1);
	for (size_t stop = first_stop; stop < finish; stop++)
		sw_milp_term(m, refund, stop, -1);
}

/* `choice` is the row in which the job picks one of several offers, or SW_NONE. */
static void
add_offer(const struct market_builder *x, const struct sw_bidder *b, size_t choice)
{
	struct sw_milp *m = x->m;
	const struct sw_offer *o = &b->offer[x->k];
	int wanted = o->most - b->held;
	size_t chosen = choice == SW_NONE ? SW_NONE : add_column(x, SW_COLUMN_OFFER, 0, -1, 0);
	size_t count = add_row(x, SW_ROW_COUNT, 0, chosen == SW_NONE ? wanted : 0);
	size_t first_x = m->columns;

	if (chosen != SW_NONE) {
		sw_milp_term(m, choice, chosen, 1);
		sw_milp_term(m, count, chosen, -wanted);
	}
	for (int t = b->first; t < x->p->window; t++) {
		size_t column =
		    add_column(x, SW_COLUMN_ROUND, t, -1, o->value * sw_market_weight(x->p, t));

		sw_milp_occupy(m, x->p, column, 1);
		sw_milp_term(m, count, column, 1);
		if (chosen != SW_NONE) {
			size_t row = add_row(x, SW_ROW_OFFER, t, 0);

			sw_milp_term(m, row, column, 1);
			sw_milp_term(m, row, chosen, -1);
		}
	}
	if (b->stop_cost > 0)
		add_stops(x, b, first_x);
}

static void
add_bidder(struct market_builder *x, const struct sw_bidder *b)
{
	size_t choice = b->offers > 1 ? sw_milp_row(x->m, SW_ROW_CHOICE, x->j, 0, 1) : SW_NONE;
	bool continues = false;

	for (x->k = 0; x->k < b->offers; x->k++) {
		continues |= sw_market_continues(b, &b->offer[x->k]);
		if (b->offer[x->k].most == b->held)
			continue;
		if (b->non_preemptible)
			add_starts(x, b);
		else
			add_offer(x, b, choice);
	}
	/* Otherwise the stop columns of the offer that it runs on charge for leaving that. */
	if (!continues)
		x->m->constant -= sw_market_entry_cost(b, b->offer);
}

void
sw_market_milp_build(struct sw_milp *m, const struct sw_problem *p)
{
	struct market_builder x = {m, p};

	sw_milp_begin(m, p);
	for (; x.j < p->count; x.j++)
		add_bidder(&x, &p->bidder[x.j]);
	sw_milp_end(m);
}
