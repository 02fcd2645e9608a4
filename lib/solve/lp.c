#include "solve/lp.h"

#include <math.h>

#include "solve/objective.h"
#include "table/writer.h"

static void
write_name(struct sw_writer *w, const struct sw_milp_column *c)
{
	if (c->kind == SW_COLUMN_H)
		sw_writef(w, " h");
	else
		sw_writef(w, " %c_%zu_%d", c->kind, c->bidder + 1, c->index);
	if (c->offer > 0)
		sw_writef(w, "_%d", c->offer);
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
		sw_put_end(w);
	}
	sw_writef(w, " %s ", row->equal ? "=" : "<=");
	sw_write_number(w, row->rhs);
	sw_put_end(w);
}

/*
 * Says who each job is, and what each variable of round 0 stands for. A name holds no line end, so
 * it cannot leave its comment. It is cut short, because readers limit the length of a line.
 */
static void
write_legend(struct sw_writer *w, const struct sw_problem *p, const struct sw_milp *m)
{
	const struct sw_milp_column *c = m->column, *end = c + m->columns;

	sw_writef(w, "\\ Written by sw-solve; its manual explains the names.\n");
	for (size_t j = 0; j < p->count; j++) {
		sw_writef(w, "\\ job %zu is %.200s\n", j + 1, p->bidder[j].job->name);
		for (; c < end && c->bidder == j; c++) {
			const struct sw_offer *o = &p->bidder[j].offer[c->offer];
			const char *type = sw_cluster_pool_name(p->cluster, o->pool);

			if (c->index != 0 ||
			    (c->kind != SW_COLUMN_ROUND && c->kind != SW_COLUMN_START))
				continue;
			sw_writef(w, "\\");
			write_name(w, c);
			sw_writef(w, " runs it now with width %d%s%.200s\n", o->width,
			    type != NULL ? " on type " : "", type != NULL ? type : "");
		}
	}
}

int
sw_lp_write(const struct sw_problem *p, const char *path, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(path);
	struct sw_milp m;

	p->objective->program(&m, p);
	write_legend(&w, p, &m);
	/* Readers differ over a constant in the objective, so a fixed variable carries it. */
	sw_writef(&w, "Maximize\n value:");
	write_factor(&w, m.constant);
	sw_writef(&w, " one\n");
	for (size_t i = 0; i < m.columns; i++)
		if (m.column[i].cost != 0) {
			write_factor(&w, m.column[i].cost);
			write_name(&w, &m.column[i]);
			sw_put_end(&w);
		}
	sw_writef(&w, "Subject To\n constant: one = 1\n");
	for (size_t r = 0; r < m.rows; r++)
		if (m.row[r].terms > 0)
			write_row(&w, &m, &m.row[r]);
	sw_writef(&w, "Binary\n one\n");
	for (size_t i = 0; i < m.columns; i++)
		if (m.column[i].kind != SW_COLUMN_H) {
			write_name(&w, &m.column[i]);
			sw_put_end(&w);
		}
	sw_writef(&w, "End\n");
	sw_milp_free(&m);
	return sw_writer_close(&w, e);
}
