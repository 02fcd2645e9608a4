/* What a schedule is worth, and how to find a good one. The setting `objective` chooses one. */
#ifndef SW_SOLVE_OBJECTIVE_H
#define SW_SOLVE_OBJECTIVE_H

#include "solve/milp.h"

struct sw_objective {
	bool protects; /* runs that have not repaid their restart */
	bool chooses;  /* among each job's types and widths; otherwise admission does */

	void (*bid)(struct sw_problem *p);          /* sets each bidder's bid */
	void (*value_offers)(struct sw_problem *p); /* once they are listed */
	double (*value)(const struct sw_problem *p, const struct sw_schedule *s);

	/*
	 * Finds a good schedule and, unless `bound` is NULL, a value that no schedule exceeds.
	 * Without a bound only round 0 need be right; it is the same either way.
	 */
	void (*search)(const struct sw_problem *p, struct sw_schedule *best, double *bound);

	/* Builds the integer program. */
	void (*program)(struct sw_milp *m, const struct sw_problem *p);

	/* Gives out the GPUs that one of GLPK's schedules leaves idle, and sets its objective. */
	void (*polish)(const struct sw_problem *p, struct sw_schedule *s);
};

extern const struct sw_objective sw_market_objective, sw_paper_objective;

#endif
