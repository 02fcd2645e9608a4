#include "solve/paper_milp.h"

#include <math.h>

#include "solve/cuts.h"
#include "solve/paper_value.h"

struct paper_builder {
	struct sw_milp *m;
	const struct sw_problem *p;
	const struct sw_schedule *known;
	const struct sw_paper_prices *prices;
	size_t h, spread; /* the column of H, and the row of its first term */
};

/*
 * The least surplus that a count must have to be part of a plan as good as the known one: the
 * bound falls by whatever a job gives up against its best count.
 */
static double
least_surplus(const struct paper_builder *k, const struct sw_bidder *b)
{
	double best = -INFINITY;

	if (k->known == NULL)
		return -INFINITY;
	for (int c = b->held; c <= b->most; c++)
		best = fmax(best, sw_paper_surplus(k->p, k->prices, b, c));
	return best - (k->prices->bound - k->known->objective) -
	    1e-11 * (fabs(best) + fabs(k->prices->bound));
}

static bool
is_kept(const struct paper_builder *k, size_t j, int count, double least)
{
	return k->known == NULL || count == k->known->count[j] ||
	    sw_paper_surplus(k->p, k->prices, &k->p->bidder[j], count) >= least;
}

/* Adds the columns among which a bidder picks one, and returns the largest count among them. */
static int
add_choices(const struct paper_builder *k, size_t j)
{
	const struct sw_bidder *b = &k->p->bidder[j];
	double base = k->known == NULL ? 0 : b->value[k->known->count[j]],
	       least = least_surplus(k, b);
	int largest = 0;

	k->m->constant += base;
	for (int c = b->held; c <= (b->non_preemptible ? 0 : b->most); c++)
		if (is_kept(k, j, c, least)) {
			sw_milp_column(k->m,
			    (struct sw_milp_column){SW_COLUMN_COUNT, j, c, c, b->value[c] - base});
			largest = c;
		}
	for (int t = b->first; b->non_preemptible && t < k->p->window; t++) {
		int c = b->most < k->p->window - t ? b->most : k->p->window - t;
		struct sw_milp_column start = {SW_COLUMN_START, j, t, c, b->value[c] - base};

		if (is_kept(k, j, c, least))
			sw_milp_occupy(k->m, k->p, sw_milp_column(k->m, start), c);
	}
	return largest;
}

static void
add_makespan(const struct paper_builder *k, size_t j, size_t first, size_t end)
{
	struct sw_milp *m = k->m;
	const struct sw_bidder *b = &k->p->bidder[j];
	size_t longest = SW_NONE;

	if (sw_paper_left_s(b, b->held) > m->floor_s) {
		longest = sw_milp_row(m, SW_ROW_LONGEST, j, 0, 0);
		sw_milp_term(m, longest, k->h, -1);
	}
	for (size_t i = first; i < end; i++) {
		double left_s = sw_paper_left_s(b, m->column[i].count);

		sw_milp_term(m, k->spread, i,
		    (left_s - sw_paper_left_s(b, b->held)) * b->gpus / k->p->gpus / m->unit_s);
		if (longest != SW_NONE)
			sw_milp_term(m, longest, i, fmax(0, left_s - m->floor_s) / m->unit_s);
	}
}

static void
add_bidder(const struct paper_builder *k, size_t j)
{
	struct sw_milp *m = k->m;
	const struct sw_bidder *b = &k->p->bidder[j];
	size_t first = m->columns, choice = sw_milp_row(m, SW_ROW_CHOICE, j, 0, 1);
	int largest = add_choices(k, j);
	size_t end = m->columns;

	for (size_t i = first; i < end; i++)
		sw_milp_term(m, choice, i, 1);
	if (k->p->mu > 0)
		add_makespan(k, j, first, end);
	if (largest <= b->held)
		return;

	size_t link = sw_milp_row(m, SW_ROW_LINK, j, 0, 0);

	for (size_t i = first; i < end; i++)
		sw_milp_term(m, link, i, b->held - m->column[i].count);
	for (int t = b->first; t < k->p->window; t++) {
		size_t x = sw_milp_column(m, (struct sw_milp_column){SW_COLUMN_ROUND, j, t, -1, 0});

		sw_milp_term(m, link, x, 1);
		sw_milp_occupy(m, k->p, x, 1);
	}
}

/* H is measured from a floor and in windows, which keeps every factor near 1. */
static void
add_h(struct paper_builder *k)
{
	const struct sw_problem *p = k->p;
	struct sw_milp *m = k->m;
	double spread_s = 0;

	m->unit_s = p->window * p->settings->round_s;
	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		spread_s += b->gpus * sw_paper_left_s(b, b->held) / p->gpus;
		m->floor_s = fmax(m->floor_s, sw_paper_left_s(b, b->most));
	}
	m->floor_s = fmax(m->floor_s, spread_s - m->unit_s);
	m->constant = -p->mu * m->floor_s;
	k->h =
	    sw_milp_column(m, (struct sw_milp_column){SW_COLUMN_H, 0, 0, -1, -p->mu * m->unit_s});
	k->spread = sw_milp_row(m, SW_ROW_SPREAD, 0, 0, (m->floor_s - spread_s) / m->unit_s);
	sw_milp_term(m, k->spread, k->h, -1);
}

static void
add_cut(void *context, const struct sw_cut *cut)
{
	const struct paper_builder *k = context;
	size_t row = sw_milp_row(k->m, SW_ROW_CUT, k->m->rows, 0, cut->in_window);

	for (size_t i = 0; i < k->m->columns; i++) {
		const struct sw_milp_column *c = &k->m->column[i];

		if (c->count != -1)
			sw_milp_term(k->m, row, i,
			    (double)cut->factor[c->bidder] *
				(c->count - k->p->bidder[c->bidder].held));
	}
}

void
sw_paper_milp_build(struct sw_milp *m, const struct sw_problem *p, const struct sw_schedule *known,
    const struct sw_paper_prices *prices)
{
	struct paper_builder k = {.m = m, .p = p, .known = known, .prices = prices};

	sw_milp_begin(m, p);
	if (p->mu > 0)
		add_h(&k);
	for (size_t j = 0; j < p->count; j++)
		add_bidder(&k, j);
	for (int pool = 0; known != NULL && pool < p->cluster->pools; pool++)
		sw_cuts_find(p, pool, add_cut, &k);
	sw_milp_end(m);
}
