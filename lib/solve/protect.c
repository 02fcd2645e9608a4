#include "solve/protect.h"

#include <math.h>

#include "model/constants.h"
#include "model/leases.h"
#include "solve/objective.h"

double
sw_protected_rounds(const struct sw_problem *p, const struct sw_bidder *b)
{
	const struct sw_lease *lease = b->job->lease;
	bool runs = b->lease_status == SW_STAYS;
	double restart_s = sw_problem_restart_s(p, b);
	double run_s = runs ? b->job->now - lease->since : 0;
	double widths = b->job->scaling.count > 1 ? (double)b->job->scaling.count : 1;
	double stops = (double)lease->starts + !runs; /* once this run has been stopped too */
	double repay_s = sw_constants.shortest_run * restart_s;
	/* An elastic job gains by being resized, so it may be stopped once for each width. */
	double earned_s =
	    sw_constants.run_per_stop * restart_s * (stops - widths) / widths - lease->served_s;
	double safe_s = !p->objective->protects ? 0 : repay_s > earned_s ? repay_s : earned_s;
	double left_s = fmax(safe_s, p->settings->min_lease_s) - run_s; /* NAN if not known */

	return left_s > 0 ? ceil(left_s / p->settings->round_s) : 0;
}
