#include "solve/branch.h"

#include <glpk.h>
#include <limits.h>
#include <math.h>
#include <setjmp.h>
#include <stdlib.h>

#include "os/clock.h"
#include "solve/objective.h"

/*
 * Work is counted in simplex steps, each weighted by the size of the program, so that a search
 * ends at the same point on any machine. A node counts as several steps.
 */
#define WORK_PER_EFFORT 3e7
#define EFFORT_ON_REQUEST 30  /* for --gap 0 and --solver glpk */
#define EFFORT_TO_CERTIFY 0.1 /* when round 0 cannot change */
enum { STEPS_PER_NODE = 20, STEP_OVERHEAD = 500 };

/* GLPK overlooks costs that are tiny, absolutely or beside the largest, so that is made this. */
#define LARGEST_COST 1e5
#define TOLERANCE 1e-7 /* of that, by which its bounds may be too low */

struct search {
	const struct sw_problem *p;
	struct sw_milp m;
	struct sw_schedule *best, trial;
	double *bound;
	double scale;    /* GLPK's costs over ours */
	double steps;    /* that remain, besides those that GLPK counts */
	double deadline; /* on the stopwatch */
	double offered;  /* the objective of the last plan that GLPK was given */
	double found;    /* and of the best that it has found, adopted or not */
	enum sw_stop stop;
	double *value; /* from index 1, as GLPK counts */
	int *index;
	jmp_buf escape;
};

static int
swallow_output(void *info, const char *text)
{
	(void)info;
	(void)text;
	return 1;
}

/* GLPK aborts the program if this returns. */
static void
escape(void *info)
{
	longjmp(((struct search *)info)->escape, 1);
}

static glp_prob *
load(struct search *s)
{
	const struct sw_milp *m = &s->m;
	glp_prob *lp = glp_create_prob();

	glp_set_obj_dir(lp, GLP_MAX);
	glp_add_cols(lp, (int)m->columns);
	for (int i = 1; i <= (int)m->columns; i++) {
		if (m->column[i - 1].kind == SW_COLUMN_H)
			glp_set_col_bnds(lp, i, GLP_LO, 0, 0);
		else
			glp_set_col_kind(lp, i, GLP_BV);
		glp_set_obj_coef(lp, i, m->column[i - 1].cost * s->scale);
	}
	glp_add_rows(lp, (int)m->rows);
	for (int r = 1; r <= (int)m->rows; r++) {
		const struct sw_milp_row *row = &m->row[r - 1];

		for (size_t k = 0; k < row->terms; k++) {
			s->index[k + 1] = (int)m->term[row->first + k].column + 1;
			s->value[k + 1] = m->term[row->first + k].factor;
		}
		glp_set_row_bnds(lp, r, row->equal ? GLP_FX : GLP_UP, row->rhs, row->rhs);
		glp_set_mat_row(lp, r, (int)row->terms, s->index, s->value);
	}
	return lp;
}

static bool
close_enough(const struct search *s)
{
	return sw_problem_gap(*s->bound, fmax(s->found, s->best->objective)) <= s->p->settings->gap;
}

/* Takes a bound in GLPK's units. */
static void
tighten(struct search *s, double bound)
{
	*s->bound =
	    fmax(fmin(*s->bound, s->m.constant + (bound + TOLERANCE * LARGEST_COST) / s->scale),
		fmax(s->found, s->best->objective));
}

/* Adopts GLPK's plan if it is valid and better. Returns whether it is valid. */
static bool
adopt(struct search *s, glp_prob *lp)
{
	for (int i = 1; i <= (int)s->m.columns; i++)
		s->value[i] = glp_mip_col_val(lp, i);
	sw_milp_decode(&s->m, s->p, s->value + 1, &s->trial);
	if (!sw_problem_allows(s->p, &s->trial))
		return false;
	s->p->objective->polish(s->p, &s->trial);
	s->found = fmax(s->found, s->trial.objective);
	if (sw_branch_decides(s->p->settings) || sw_schedule_same_start(&s->trial, s->best, s->p))
		sw_schedule_improve(s->best, &s->trial);
	return true;
}

/* Offers GLPK the best plan so far. */
static void
suggest(struct search *s, glp_tree *tree)
{
	if (s->best->objective > s->offered) {
		sw_milp_encode(&s->m, s->p, s->best, s->value + 1);
		glp_ios_heur_sol(tree, s->value);
	}
	s->offered = s->best->objective;
}

/* The order in which to branch: counts, offers, and the earliest rounds. GLPK is left the stops. */
static double
branch_order(const struct sw_milp_column *c)
{
	return c->kind == SW_COLUMN_STOP ? INFINITY : c->kind == SW_COLUMN_COUNT ? -1 : c->index;
}

/* Of the first columns in that order, takes the most fractional. */
static void
choose_branch(const struct search *s, glp_tree *tree)
{
	glp_prob *lp = glp_ios_get_prob(tree);
	double nearest = INFINITY;
	int column = 0;

	for (int i = 1; i <= (int)s->m.columns; i++) {
		double key =
		    branch_order(&s->m.column[i - 1]) + fabs(glp_get_col_prim(lp, i) - 0.5);

		if (key < nearest && glp_ios_can_branch(tree, i)) {
			nearest = key;
			column = i;
		}
	}
	if (column != 0)
		glp_ios_branch_upon(tree, column, GLP_NO_BRNCH);
}

static void
on_event(glp_tree *tree, void *info)
{
	struct search *s = info;
	glp_prob *lp = glp_ios_get_prob(tree);

	switch (glp_ios_reason(tree)) {
	case GLP_IHEUR:
		suggest(s, tree);
		return;
	case GLP_IBRANCH:
		choose_branch(s, tree);
		return;
	case GLP_IBINGO:
		if (!adopt(s, lp))
			s->stop = SW_STOP_ERROR;
		break;
	case GLP_ISELECT:
		tighten(s, glp_ios_node_bound(tree, glp_ios_best_node(tree)));
		if ((s->steps -= STEPS_PER_NODE) < glp_get_it_cnt(lp))
			s->stop = SW_STOP_EFFORT;
		break;
	default:
		return;
	}
	if (s->stop != SW_STOP_GAP || close_enough(s))
		glp_ios_terminate(tree);
}

static int
milliseconds_left(const struct search *s)
{
	return (int)fmax(0, (s->deadline - sw_clock_seconds()) * 1000);
}

static enum sw_stop
stop_for(int code)
{
	return code == GLP_ETMLIM ? SW_STOP_TIME
	    : code == GLP_EITLIM  ? SW_STOP_EFFORT
				  : SW_STOP_ERROR;
}

static void
run(struct search *s)
{
	glp_prob *lp = load(s);
	glp_smcp simplex;
	glp_iocp tree;

	/* Presolve stays off, or the callback would see another program than ours. */
	glp_init_smcp(&simplex);
	simplex.msg_lev = GLP_MSG_OFF;
	simplex.it_lim = (int)fmin(s->steps, INT_MAX - 1);
	simplex.tm_lim = milliseconds_left(s);
	glp_adv_basis(lp, 0);

	int code = glp_simplex(lp, &simplex);

	if (code != 0 || glp_get_status(lp) != GLP_OPT) {
		s->stop = stop_for(code);
		return;
	}
	glp_init_iocp(&tree);
	tree.msg_lev = GLP_MSG_OFF;
	tree.tm_lim = milliseconds_left(s);
	tree.tol_obj = 1e-10;
	tree.tol_int = 1e-7;
	tree.sr_heur = GLP_OFF;
	tree.mir_cuts = GLP_ON; /* or its relaxation fills each round, however the gangs pack */
	tree.cb_func = on_event;
	tree.cb_info = s;
	code = glp_intopt(lp, &tree);
	if (code == 0 && s->stop == SW_STOP_GAP && glp_mip_status(lp) == GLP_OPT && adopt(s, lp))
		*s->bound = fmax(s->found, s->best->objective);
	else if (code != GLP_ESTOP)
		s->stop = stop_for(code);
}

/* Runs GLPK so that its errors come back here and its messages go nowhere. */
static void
run_guarded(struct search *s)
{
	glp_term_hook(swallow_output, NULL);
	glp_error_hook(escape, s);
	if (setjmp(s->escape) == 0)
		run(s);
	else
		s->stop = SW_STOP_ERROR;
	glp_free_env();
}

/*
 * A column that loses more than the known plan could ever gain is in no better plan. Its loss is
 * cut to twice that, or it would hide the other costs from GLPK.
 */
static void
cut_losses(struct sw_milp *m, double known)
{
	double room = m->constant - known;

	for (size_t i = 0; i < m->columns; i++)
		room += fmax(m->column[i].cost, 0);
	for (size_t i = 0; i < m->columns && room > 0; i++)
		if (m->column[i].kind != SW_COLUMN_H)
			m->column[i].cost = fmax(m->column[i].cost, -2 * room);
}

/* Sets the scale, and returns false if some number is not fit for GLPK. */
static bool
choose_scale(struct search *s)
{
	double largest = 0, sum = s->m.constant;

	for (size_t i = 0; i < s->m.columns; i++) {
		largest = fmax(largest, fabs(s->m.column[i].cost));
		sum += s->m.column[i].cost;
	}
	for (size_t i = 0; i < s->m.terms; i++)
		sum += s->m.term[i].factor;
	s->scale = largest > 0 ? LARGEST_COST / largest : 1;
	return isfinite(sum) && isfinite(s->scale) && s->m.columns > 0 && s->m.rows > 0;
}

bool
sw_branch_decides(const struct sw_settings *settings)
{
	return settings->solver == SW_SOLVER_GLPK ||
	    (settings->solver == SW_SOLVER_AUTO && settings->gap < sw_settings_default.gap);
}

static double
allowed_work(const struct sw_settings *settings)
{
	double factor = settings->gap == 0 || settings->solver == SW_SOLVER_GLPK ? EFFORT_ON_REQUEST
	    : sw_branch_decides(settings)                                        ? 1
					  : EFFORT_TO_CERTIFY;

	return settings->effort * factor * WORK_PER_EFFORT;
}

/* The program has at least so many rows, and as many terms. */
static double
least_size(const struct sw_problem *p)
{
	double size = 0;

	for (const struct sw_bidder *b = p->bidder; b < p->bidder + p->count; b++)
		size += b->most == b->held ? 1 : b->offers * (p->window - b->first + 1);
	return size;
}

enum sw_stop
sw_branch(const struct sw_problem *p, struct sw_schedule *best, double *bound)
{
	const struct sw_settings *settings = p->settings;
	struct search s = {.p = p,
	    .best = best,
	    .bound = bound,
	    .deadline = sw_clock_seconds() + settings->time_limit_s,
	    .offered = -INFINITY,
	    .found = -INFINITY};
	double size = least_size(p);

	/* A program that is too large to begin on is not worth its memory either. */
	if (size * size > allowed_work(settings))
		return close_enough(&s) ? SW_STOP_GAP : SW_STOP_EFFORT;
	p->objective->program(&s.m, p);
	cut_losses(&s.m, best->objective);
	s.steps = allowed_work(settings) / (double)(s.m.terms + STEP_OVERHEAD);
	/* The first relaxation alone takes about a step for each row. */
	if (s.steps < (double)s.m.rows || s.m.terms > INT_MAX / 2) {
		s.stop = SW_STOP_EFFORT;
	} else if (!choose_scale(&s)) {
		s.stop = SW_STOP_ERROR;
	} else {
		s.value = sw_alloc(s.m.columns + 1, sizeof *s.value);
		s.index = sw_alloc(s.m.columns + 1, sizeof *s.index);
		sw_schedule_init(&s.trial, p);
		run_guarded(&s);
	}
	*bound = fmax(*bound, best->objective);
	free(s.value);
	free(s.index);
	sw_schedule_free(&s.trial);
	sw_milp_free(&s.m);
	if (s.stop == SW_STOP_TIME || !close_enough(&s))
		return s.stop;
	return sw_problem_gap(*bound, best->objective) <= settings->gap ? SW_STOP_GAP
									: SW_STOP_PRICE;
}
