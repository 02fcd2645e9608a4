/*
 * Dependencies and quotas in a simulation. model/eligible.h knows only the jobs that are present.
 * This adds those that have yet to arrive, and those that have left without being done.
 */
#ifndef SW_SIM_HOLD_H
#define SW_SIM_HOLD_H

#include "sim/sim.h"

/* While loading: whether a held job of the snapshot may be released during the run. */
bool sw_sim_hold_may_end(const struct sw_sim *sim, const struct sw_job *job);

/* While loading: remembers a job of the snapshot that has ended, and so has no id. */
void sw_sim_hold_note_ended(struct sw_sim *sim, const struct sw_job *job);

/* Call it when every job has its id. */
void sw_sim_hold_prepare(struct sw_sim *sim);

/*
 * Sets `held` for each job that needs one that has not arrived, and marks as dropped each job that
 * needs one that will never be done.
 */
void sw_sim_hold_dependents(struct sw_sim *sim);

/* Sets the jobs' status as sw_estimate would, for a policy that does not call that. */
void sw_sim_hold_ineligible(struct sw_sim *sim);

#endif
