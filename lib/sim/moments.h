/* When the policy decides: the two clocks, and the rounds that can be skipped. */
#ifndef SW_SIM_MOMENTS_H
#define SW_SIM_MOMENTS_H

#include "sim/sim.h"

/* A moment of the run, and the round in which it lies. */
struct sw_moment {
	double time;
	long long round;
};

double sw_sim_round_start(const struct sw_sim *sim, long long round);

/* Whether any job runs or could run. The others wait for a dependency or a quota. */
bool sw_sim_has_work(const struct sw_sim *sim);

/* Whether the last decision stays although jobs have arrived or ended. */
bool sw_sim_can_keep_decision(struct sw_sim *sim);

struct sw_moment sw_sim_next_decision(const struct sw_sim *sim);

#endif
