#include "solve/protect.h"

#include <math.h>

#include "model/leases.h"
#include "solve/constants.h"

/* An unknown time, which is NAN, gives no rounds. */
static double
rounds_of(const struct sw_problem *p, double seconds)
{
	return seconds > 0 ? ceil(seconds / p->settings->round_s) : 0;
}

double
sw_protected_rounds(const struct sw_problem *p, const struct sw_bidder *b)
{
	const struct sw_lease *lease = b->job->lease;
	bool runs = b->lease_status == SW_STAYS;
	double restart_s = sw_problem_restart_s(p, b);
	double run_s = runs ? b->job->now - lease->since : 0;
	const struct sw_protection *rule =
	    b->job->scaling.count > 0 ? &sw_constants.elastic : &sw_constants.rigid;
	double stops = (double)lease->starts + !runs; /* once this run has been stopped too */
	double repay_s = rule->shortest_run * restart_s;
	double earned_s =
	    rule->run_per_stop * restart_s * (stops - rule->free_stops) - lease->served_s;

	/* The paper protects no run. It has one type; on several, jobs would swap types for ever.
	 */
	if (p->paper && p->cluster->pools == 1)
		return 0;
	return rounds_of(p, (repay_s > earned_s ? repay_s : earned_s) - run_s);
}

double
sw_min_lease_rounds(const struct sw_problem *p, const struct sw_bidder *b)
{
	double min_lease_s = p->settings->min_lease_s;

	return min_lease_s > 0 ? rounds_of(p, b->job->lease->since + min_lease_s - b->job->now) : 0;
}
