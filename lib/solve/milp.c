#include "solve/milp.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "solve/market.h"

size_t
sw_milp_column(struct sw_milp *m, struct sw_milp_column column)
{
	*SW_PUSH(m->column, m->columns, m->column_room) = column;
	return m->columns - 1;
}

size_t
sw_milp_row(struct sw_milp *m, enum sw_milp_kind kind, size_t owner, int index, double rhs)
{
	*SW_PUSH(m->row, m->rows, m->row_room) = (struct sw_milp_row){
	    kind, owner, index, kind == SW_ROW_CHOICE || kind == SW_ROW_LINK, rhs};
	return m->rows - 1;
}

void
sw_milp_term(struct sw_milp *m, size_t row, size_t column, double factor)
{
	if (factor == 0)
		return;
	*SW_PUSH(m->term, m->terms, m->term_room) = (struct sw_milp_term){row, column, factor};
	m->row[row].terms++;
}

void
sw_milp_begin(struct sw_milp *m, const struct sw_problem *p)
{
	*m = (struct sw_milp){0};
	for (int i = 0; i < p->cluster->pools * p->window; i++)
		sw_milp_row(
		    m, SW_ROW_CAPACITY, (size_t)(i / p->window), i % p->window, p->capacity[i]);
}

void
sw_milp_occupy(struct sw_milp *m, const struct sw_problem *p, size_t column, int rounds)
{
	const struct sw_milp_column *c = &m->column[column];
	const struct sw_offer *o = &p->bidder[c->bidder].offer[c->offer];

	for (int t = c->index; t < c->index + rounds; t++)
		sw_milp_term(m, (size_t)o->pool * p->window + t, column, o->gpus);
}

void
sw_milp_end(struct sw_milp *m)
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

static double
column_value(
    const struct sw_milp_column *c, const struct sw_problem *p, const struct sw_schedule *s)
{
	const struct sw_bidder *b = &p->bidder[c->bidder];
	const struct sw_offer *o = &b->offer[c->offer];
	const unsigned char *run = &s->run[c->bidder * p->window];
	bool chosen = s->offer[c->bidder] == c->offer;
	int t = c->index;

	switch (c->kind) {
	case SW_COLUMN_ROUND:
		return chosen && run[t];
	case SW_COLUMN_START:
		return run[t] && (t == 0 || !run[t - 1]);
	case SW_COLUMN_OFFER:
		return chosen;
	case SW_COLUMN_STOP:
		return (t == b->first ? sw_market_continues(b, o) : chosen && run[t - 1]) &&
		    !(chosen && run[t]);
	case SW_COLUMN_FINISH:
		return chosen && s->count[c->bidder] == o->most && !run[p->window - 1];
	default:
		return s->count[c->bidder] == c->count;
	}
}

void
sw_milp_encode(
    const struct sw_milp *m, const struct sw_problem *p, const struct sw_schedule *s, double *value)
{
	for (size_t i = 0; i < m->columns; i++)
		value[i] = m->column[i].kind == SW_COLUMN_H ? 0 : column_value(&m->column[i], p, s);
	/* H is the first term of each of its rows, and the least that satisfies them. */
	for (const struct sw_milp_row *row = m->row; row < m->row + m->rows; row++) {
		const struct sw_milp_term *term = &m->term[row->first];
		double sum = 0;

		for (size_t k = 1; row->kind == SW_ROW_LONGEST && k < row->terms; k++)
			sum += term[k].factor * value[term[k].column];
		if (sum > 0)
			value[term->column] = fmax(value[term->column], sum);
	}
}

void
sw_milp_decode(
    const struct sw_milp *m, const struct sw_problem *p, const double *value, struct sw_schedule *s)
{
	sw_schedule_clear(s, p);
	for (size_t i = 0; i < m->columns; i++) {
		const struct sw_milp_column *c = &m->column[i];
		int rounds = c->kind == SW_COLUMN_START ? c->count : 1;

		if (value[i] < 0.5 || (c->kind != SW_COLUMN_START && c->kind != SW_COLUMN_ROUND))
			continue;
		memset(&s->run[c->bidder * p->window + c->index], 1, (size_t)rounds);
		s->offer[c->bidder] = c->offer;
		s->count[c->bidder] += rounds;
	}
}

void
sw_milp_free(struct sw_milp *m)
{
	free(m->column);
	free(m->row);
	free(m->term);
}
