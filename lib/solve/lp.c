#include "solve/lp.h"

#include <math.h>

#include "solve/milp.h"
#include "table/writer.h"

static void
write_name(struct sw_writer *w, const struct sw_milp_column *c)
{
	if (c->kind == SW_COLUMN_H)
		sw_writef(w, " h\n");
	else
		sw_writef(w, " %c_%zu_%d\n", c->kind, c->bidder + 1, c->index);
}

/* A term has a line to itself, since readers limit the length of a line. */
static void
write_factor(struct sw_writer *w, double factor)
{
	sw_write(w, factor < 0 ? " - " : " + ", 3);
	sw_write_number(w, fabs(factor));
}

static void
write_row(struct sw_writer *w, const struct sw_milp *m, const struct sw_milp_row *row)
{
	sw_writef(w, " %c_%zu_%d:", row->kind, row->owner + 1, row->index);
	for (size_t i = row->first; i < row->first + row->terms; i++) {
		write_factor(w, m->term[i].factor);
		write_name(w, &m->column[m->term[i].column]);
	}
	sw_writef(w, " %s ", row->equal ? "=" : "<=");
	sw_write_number(w, row->rhs);
	sw_put_end(w);
}

int
sw_lp_write(const struct sw_problem *p, const char *path, struct sw_error *e)
{
	struct sw_writer w;
	struct sw_milp m;

	if (sw_writer_open(&w, path, e) == -1)
		return -1;
	sw_milp_build(&m, p, NULL, NULL);
	/* Readers differ over a constant in the objective, so it is the cost of a variable fixed
	 * at 1. */
	sw_writef(&w, "\\ Written by sw-solve; its manual explains the names.\nMaximize\n value:");
	write_factor(&w, m.constant);
	sw_writef(&w, " one\n");
	for (size_t i = 0; i < m.columns; i++)
		if (m.column[i].cost != 0) {
			write_factor(&w, m.column[i].cost);
			write_name(&w, &m.column[i]);
		}
	sw_writef(&w, "Subject To\n constant: one = 1\n");
	for (size_t r = 0; r < m.rows; r++)
		if (m.row[r].terms > 0)
			write_row(&w, &m, &m.row[r]);
	sw_writef(&w, "Binary\n one\n");
	for (size_t i = 0; i < m.columns; i++)
		if (m.column[i].kind != SW_COLUMN_H)
			write_name(&w, &m.column[i]);
	sw_writef(&w, "End\n");
	sw_milp_free(&m);
	return sw_writer_close(&w, e);
}
