#include "solve/milp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solve/cuts.h"

struct builder {
	struct sw_milp *m;
	const struct sw_problem *p;
	const struct sw_schedule *known;
	const struct sw_prices *prices;
	size_t h, spread; /* the column of H, and the row of its first term */
};

static size_t
add_column(struct sw_milp *m, struct sw_milp_column column)
{
	m->column = sw_grow(m->column, &m->column_room, m->columns + 1, sizeof *m->column);
	m->column[m->columns] = column;
	return m->columns++;
}

static size_t
add_row(struct sw_milp *m, enum sw_milp_kind kind, size_t owner, int index, double rhs)
{
	m->row = sw_grow(m->row, &m->row_room, m->rows + 1, sizeof *m->row);
	m->row[m->rows] = (struct sw_milp_row){.kind = kind,
	    .owner = owner,
	    .index = index,
	    .equal = kind == SW_ROW_CHOICE || kind == SW_ROW_LINK,
	    .rhs = rhs};
	return m->rows++;
}

static void
add_term(struct sw_milp *m, size_t row, size_t column, double factor)
{
	if (factor == 0)
		return;
	m->term = sw_grow(m->term, &m->term_room, m->terms + 1, sizeof *m->term);
	m->term[m->terms++] = (struct sw_milp_term){row, column, factor};
	m->row[row].terms++;
}

/* The capacity rows come first, so their numbers are known. */
static void
occupy(const struct builder *k, size_t column, const struct sw_bidder *b, int start, int rounds)
{
	for (int t = start; t < start + rounds; t++)
		add_term(k->m, (size_t)b->pool * k->p->window + t, column, b->gpus);
}

/*
 * The least surplus that a count must have to be part of a plan as good as the known one: the
 * bound falls by whatever a job gives up against its best count.
 */
static double
least_surplus(const struct builder *k, const struct sw_bidder *b)
{
	double best = -INFINITY;

	if (k->known == NULL)
		return -INFINITY;
	for (int c = b->held; c <= b->most; c++)
		best = fmax(best, sw_price_surplus(k->p, k->prices, b, c));
	return best - (k->prices->bound - k->known->objective) -
	    1e-11 * (fabs(best) + fabs(k->prices->bound));
}

static bool
is_kept(const struct builder *k, size_t j, int count, double least)
{
	return k->known == NULL || count == k->known->count[j] ||
	    sw_price_surplus(k->p, k->prices, &k->p->bidder[j], count) >= least;
}

/* Adds the columns among which a bidder picks one, and returns the largest count among them. */
static int
add_choices(const struct builder *k, size_t j)
{
	const struct sw_bidder *b = &k->p->bidder[j];
	double base = k->known == NULL ? 0 : b->value[k->known->count[j]],
	       least = least_surplus(k, b);
	int largest = 0;

	k->m->constant += base;
	for (int c = b->held; c <= (b->non_preemptible ? 0 : b->most); c++)
		if (is_kept(k, j, c, least)) {
			add_column(k->m,
			    (struct sw_milp_column){SW_COLUMN_COUNT, j, c, c, b->value[c] - base});
			largest = c;
		}
	for (int t = b->first; b->non_preemptible && t < k->p->window; t++) {
		int c = b->most < k->p->window - t ? b->most : k->p->window - t;
		struct sw_milp_column start = {SW_COLUMN_START, j, t, c, b->value[c] - base};

		if (is_kept(k, j, c, least))
			occupy(k, add_column(k->m, start), b, t, c);
	}
	return largest;
}

static void
add_makespan(const struct builder *k, size_t j, size_t first, size_t end)
{
	struct sw_milp *m = k->m;
	const struct sw_bidder *b = &k->p->bidder[j];
	size_t longest = SW_NONE;

	if (b->left[b->held] > m->floor_s) {
		longest = add_row(m, SW_ROW_LONGEST, j, 0, 0);
		add_term(m, longest, k->h, -1);
	}
	for (size_t i = first; i < end; i++) {
		double left_s = b->left[m->column[i].count];

		add_term(m, k->spread, i,
		    (left_s - b->left[b->held]) * b->gpus / k->p->gpus / m->unit_s);
		if (longest != SW_NONE)
			add_term(m, longest, i, fmax(0, left_s - m->floor_s) / m->unit_s);
	}
}

static void
add_bidder(const struct builder *k, size_t j)
{
	struct sw_milp *m = k->m;
	const struct sw_bidder *b = &k->p->bidder[j];
	size_t first = m->columns, choice = add_row(m, SW_ROW_CHOICE, j, 0, 1);
	int largest = add_choices(k, j);
	size_t end = m->columns;

	for (size_t i = first; i < end; i++)
		add_term(m, choice, i, 1);
	if (k->p->mu > 0)
		add_makespan(k, j, first, end);
	if (largest <= b->held)
		return;

	size_t link = add_row(m, SW_ROW_LINK, j, 0, 0);

	for (size_t i = first; i < end; i++)
		add_term(m, link, i, b->held - m->column[i].count);
	for (int t = b->first; t < k->p->window; t++) {
		size_t x = add_column(m, (struct sw_milp_column){SW_COLUMN_ROUND, j, t, -1, 0});

		add_term(m, link, x, 1);
		occupy(k, x, b, t, 1);
	}
}

/* H is measured from a floor and in windows, which keeps every factor near 1. */
static void
add_h(struct builder *k)
{
	const struct sw_problem *p = k->p;
	struct sw_milp *m = k->m;
	double spread_s = 0;

	m->unit_s = p->window * p->settings->round_s;
	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++) {
		spread_s += b->gpus * b->left[b->held] / p->gpus;
		m->floor_s = fmax(m->floor_s, b->left[b->most]);
	}
	m->floor_s = fmax(m->floor_s, spread_s - m->unit_s);
	m->constant = -p->mu * m->floor_s;
	k->h = add_column(m, (struct sw_milp_column){SW_COLUMN_H, 0, 0, -1, -p->mu * m->unit_s});
	k->spread = add_row(m, SW_ROW_SPREAD, 0, 0, (m->floor_s - spread_s) / m->unit_s);
	add_term(m, k->spread, k->h, -1);
}

static void
add_cut(void *context, const struct sw_cut *cut)
{
	const struct builder *k = context;
	size_t row = add_row(k->m, SW_ROW_CUT, k->m->rows, 0, cut->most);

	for (size_t i = 0; i < k->m->columns; i++) {
		const struct sw_milp_column *c = &k->m->column[i];

		if (c->count != -1)
			add_term(k->m, row, i,
			    (double)cut->factor[c->bidder] *
				(c->count - k->p->bidder[c->bidder].held));
	}
}

static void
group_terms(struct sw_milp *m)
{
	struct sw_milp_term *grouped = sw_alloc(m->terms, sizeof *grouped);
	size_t end = 0;

	for (size_t r = 0; r < m->rows; r++)
		m->row[r].first = end += m->row[r].terms;
	for (size_t i = m->terms; i-- > 0;)
		grouped[--m->row[m->term[i].row].first] = m->term[i];
	free(m->term);
	m->term = grouped;
	m->term_room = m->terms;
}

void
sw_milp_build(struct sw_milp *m, const struct sw_problem *p, const struct sw_schedule *known,
    const struct sw_prices *prices)
{
	struct builder k = {.m = m, .p = p, .known = known, .prices = prices};

	*m = (struct sw_milp){0};
	for (int i = 0; i < p->cluster->pools * p->window; i++)
		add_row(m, SW_ROW_CAPACITY, (size_t)(i / p->window), i % p->window, p->capacity[i]);
	if (p->mu > 0)
		add_h(&k);
	for (size_t j = 0; j < p->count; j++)
		add_bidder(&k, j);
	for (int pool = 0; known != NULL && pool < p->cluster->pools; pool++)
		sw_cuts_find(p, pool, add_cut, &k);
	group_terms(m);
}

bool
sw_milp_encode(
    const struct sw_milp *m, const struct sw_problem *p, const struct sw_schedule *s, double *value)
{
	struct sw_makespan h = sw_problem_makespan(p, s->count);
	size_t chosen = 0;

	for (size_t i = 0; i < m->columns; i++) {
		const struct sw_milp_column *c = &m->column[i];
		const unsigned char *run = &s->run[c->bidder * p->window];

		if (c->kind == SW_COLUMN_H)
			value[i] = fmax(0, fmax(h.spread_s, h.longest_s) - m->floor_s) / m->unit_s;
		else if (c->kind == SW_COLUMN_ROUND)
			value[i] = run[c->index];
		else if (c->kind == SW_COLUMN_START)
			value[i] = run[c->index] && (c->index == 0 || !run[c->index - 1]);
		else
			value[i] = s->count[c->bidder] == c->count;
		chosen += c->count != -1 && value[i] == 1;
	}
	return chosen == p->count;
}

void
sw_milp_decode(
    const struct sw_milp *m, const struct sw_problem *p, const double *value, struct sw_schedule *s)
{
	memset(s->run, 0, p->count * p->window);
	for (size_t j = 0; j < p->count; j++) {
		memset(&s->run[j * p->window], 1, (size_t)p->bidder[j].held);
		s->count[j] = -1;
	}
	for (size_t i = 0; i < m->columns; i++) {
		const struct sw_milp_column *c = &m->column[i];

		if (c->kind == SW_COLUMN_H || value[i] < 0.5)
			continue;
		if (c->kind != SW_COLUMN_ROUND)
			s->count[c->bidder] = c->count;
		if (c->kind != SW_COLUMN_COUNT)
			memset(&s->run[c->bidder * p->window + c->index], 1,
			    c->kind == SW_COLUMN_START ? (size_t)c->count : 1);
	}
}

void
sw_milp_free(struct sw_milp *m)
{
	free(m->column);
	free(m->row);
	free(m->term);
	*m = (struct sw_milp){0};
}
