/*
 * The problem as an integer program, for GLPK and for LP files. Value need not be concave in the
 * count, so there is one binary for each job and count, which is exact.
 */
#ifndef SW_SOLVE_MILP_H
#define SW_SOLVE_MILP_H

#include "solve/price.h"

/* The letter that names a column or a row in an LP file. */
enum sw_milp_kind {
	SW_COLUMN_COUNT = 'y', /* binary: the job gets `index` rounds */
	SW_COLUMN_ROUND = 'x', /* binary: it runs in round `index` */
	SW_COLUMN_START = 's', /* binary: it starts in round `index` and is never preempted */
	SW_COLUMN_H = 'h',     /* continuous: H above its floor, in windows */
	SW_ROW_CHOICE = 'p',   /* the job picks one count or start */
	SW_ROW_LINK = 'n',     /* its rounds add up to its count */
	SW_ROW_CAPACITY = 'c', /* of pool `owner` in round `index` */
	SW_ROW_LONGEST = 'l',  /* H is at least what remains of the job */
	SW_ROW_SPREAD = 'w',   /* H is at least the work that remains, over M */
	SW_ROW_CUT = 'k',      /* implied by the others; see solve/cuts.h */
};

struct sw_milp_column {
	enum sw_milp_kind kind;
	size_t bidder;
	int index;
	int count; /* the bidder's count if this is chosen; -1 for a round and for H */
	double cost;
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
	double floor_s, unit_s; /* H = floor_s + unit_s x h */
};

/*
 * Builds the whole program if `known` is NULL. Otherwise it leaves out the counts that the prices
 * prove worse than that schedule, adds cuts, and counts costs from it, so that `constant` is about
 * its value.
 */
void sw_milp_build(struct sw_milp *m, const struct sw_problem *p, const struct sw_schedule *known,
    const struct sw_prices *prices);

/* Writes a schedule as values of the columns. Fails if it uses a count that was left out. */
bool sw_milp_encode(const struct sw_milp *m, const struct sw_problem *p,
    const struct sw_schedule *s, double *value);

/* The reverse, without the objective. It is not checked. */
void sw_milp_decode(const struct sw_milp *m, const struct sw_problem *p, const double *value,
    struct sw_schedule *s);

void sw_milp_free(struct sw_milp *m);

#endif
