/* When GLPK fails from within, the plan and the bound of the price method stand. */
#include <glpk.h>

#include "world.h"

int
main(void)
{
	struct sw_snapshot s;

	random_world(&s, 2, &(struct world_size){400, 200, 20, true});
	s.settings.solver = SW_SOLVER_PRICE;
	s.settings.gap = 0;

	struct sw_plan priced = must_plan(&s, 2);

	/* GLPK treats running into this limit, of one megabyte, as a fatal error. */
	glp_mem_limit(1);
	glp_alloc(1, 1000000);
	s.settings.solver = SW_SOLVER_GLPK;

	struct sw_plan failed = must_plan(&s, 2);

	CHECK(priced.stats.gap > 0, "the problem is too easy");
	CHECK(failed.stats.stopped == SW_STOP_ERROR, "%d", failed.stats.stopped);
	CHECK(failed.stats.objective == priced.stats.objective, "%g", failed.stats.objective);
	CHECK(failed.stats.bound == priced.stats.bound, "%g", failed.stats.bound);
	sw_actions_free(&priced.actions);
	sw_actions_free(&failed.actions);
	sw_snapshot_free(&s);
	return 0;
}
