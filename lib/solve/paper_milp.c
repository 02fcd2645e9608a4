/* The paper's integer program. It has a binary for each job and count. */
#include "solve/paper.h"

struct paper_builder {
	struct sw_milp *m;
	const struct sw_problem *p;
	size_t h; /* H is floor_s + unit_s times this column, which keeps its factors near 1 */
	double floor_s, unit_s;
};

/* Adds the columns among which a bidder picks one: its counts, or its starts. */
static void
add_choices(const struct paper_builder *k, size_t j)
{
	const struct sw_problem *p = k->p;
	const struct sw_bidder *b = &p->bidder[j];
	double best = sw_paper_value(p, b, b->most); /* GLPK's tolerances grow with the objective */

	k->m->constant += best;
	for (int c = b->held; c <= (b->non_preemptible ? 0 : b->most); c++)
		sw_milp_column(k->m,
		    (struct sw_milp_column){
			SW_COLUMN_COUNT, j, c, c, sw_paper_value(p, b, c) - best});
	for (int t = b->first; b->non_preemptible && t < p->window; t++) {
		int c = b->most < p->window - t ? b->most : p->window - t;
		struct sw_milp_column start = {
		    SW_COLUMN_START, j, t, c, sw_paper_value(p, b, c) - best};

		sw_milp_occupy(k->m, p, sw_milp_column(k->m, start), c);
	}
}

static void
add_bidder(const struct paper_builder *k, size_t j)
{
	struct sw_milp *m = k->m;
	const struct sw_bidder *b = &k->p->bidder[j];
	size_t first = m->columns, choice = sw_milp_row(m, SW_ROW_CHOICE, j, 0, 1);

	add_choices(k, j);

	size_t end = m->columns;

	for (size_t i = first; i < end; i++)
		sw_milp_term(m, choice, i, 1);
	if (sw_paper_left_s(k->p, b, b->held) > k->floor_s) {
		size_t longest = sw_milp_row(m, SW_ROW_LONGEST, j, 0, 0);

		sw_milp_term(m, longest, k->h, -1);
		for (size_t i = first; i < end; i++)
			sw_milp_term(m, longest, i,
			    fmax(0, sw_paper_left_s(k->p, b, m->column[i].count) - k->floor_s) /
				k->unit_s);
	}
	if (b->non_preemptible || b->most == b->held)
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

void
sw_paper_milp_build(struct sw_milp *m, const struct sw_problem *p)
{
	struct paper_builder k = {.m = m,
	    .p = p,
	    .floor_s = sw_paper_least_h_s(p),
	    .unit_s = p->window * p->settings->round_s};

	sw_milp_begin(m, p);
	m->constant = -p->settings->lambda * k.floor_s;
	if (p->count > 0)
		k.h = sw_milp_column(m,
		    (struct sw_milp_column){
			SW_COLUMN_H, 0, 0, -1, -p->settings->lambda * k.unit_s});
	for (size_t j = 0; j < p->count; j++)
		add_bidder(&k, j);
	sw_milp_end(m);
}
