/* An integer program, for GLPK and for LP files. Each objective has a file that builds one. */
#ifndef SW_SOLVE_MILP_H
#define SW_SOLVE_MILP_H

#include "solve/problem.h"

/* The letter that names a column or a row in an LP file. */
enum sw_milp_kind {
	SW_COLUMN_ROUND = 'x', /* the job runs in round `index` */
	SW_COLUMN_START = 's', /* it starts in round `index` and is never preempted */
	SW_ROW_CAPACITY = 'c', /* of pool `owner` in round `index` */
	SW_ROW_CHOICE = 'p',   /* the job picks one offer, count or start */

	/* The default objective's */
	SW_COLUMN_OFFER = 'o',  /* the job takes this offer */
	SW_COLUMN_STOP = 'd',   /* it ran before round `index`, and does not run in it */
	SW_COLUMN_FINISH = 'f', /* it ends before the window's last round */
	SW_ROW_COUNT = 'm',     /* it gets no more rounds than it needs */
	SW_ROW_OFFER = 'u',     /* it runs only on the offer that it takes */
	SW_ROW_STOP = 'q',
	SW_ROW_FINISH = 'g',
	SW_ROW_REFUND = 'r',

	/* The paper's */
	SW_COLUMN_COUNT = 'y', /* the job gets `index` rounds */
	SW_COLUMN_H = 'h',    /* H above its floor, in windows: the one column that is not binary */
	SW_ROW_LINK = 'n',    /* the job's rounds add up to its count */
	SW_ROW_LONGEST = 'l', /* H is at least what remains of the job */
};

struct sw_milp_column {
	enum sw_milp_kind kind;
	size_t bidder;
	int index;
	int count; /* the bidder's count if this is chosen; -1 if it does not tell */
	double cost;
	int offer;
};

/* The sum of the terms is equal to rhs, or at most rhs. */
struct sw_milp_row {
	enum sw_milp_kind kind;
	size_t owner;
	int index;
	bool equal;
	double rhs;
	size_t first, terms;
};

struct sw_milp_term {
	size_t row, column;
	double factor;
};

/* Maximise constant + the sum of the costs. */
struct sw_milp {
	struct sw_milp_column *column;
	struct sw_milp_row *row;
	struct sw_milp_term *term; /* by row */
	size_t columns, rows, terms;
	size_t column_room, row_room, term_room;
	double constant;
};

/* A program begins with its capacity rows, and can be read once it has been ended. */
void sw_milp_begin(struct sw_milp *m, const struct sw_problem *p);
void sw_milp_end(struct sw_milp *m);

/* These add to it. The first two return the number of what they added. */
size_t sw_milp_column(struct sw_milp *m, struct sw_milp_column column);
size_t sw_milp_row(struct sw_milp *m, enum sw_milp_kind kind, size_t owner, int index, double rhs);
void sw_milp_term(struct sw_milp *m, size_t row, size_t column, double factor);

/* Counts a column's GPUs against the capacity of so many rounds, from its `index` on. */
void sw_milp_occupy(struct sw_milp *m, const struct sw_problem *p, size_t column, int rounds);

/* Writes a schedule as values of the columns. */
void sw_milp_encode(const struct sw_milp *m, const struct sw_problem *p,
    const struct sw_schedule *s, double *value);

/* The reverse, without the objective. It is not checked. */
void sw_milp_decode(const struct sw_milp *m, const struct sw_problem *p, const double *value,
    struct sw_schedule *s);

void sw_milp_free(struct sw_milp *m);

#endif
