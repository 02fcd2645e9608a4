/* The policies that the simulator can run, and the queue that most of them share. */
#ifndef SW_SIM_POLICY_H
#define SW_SIM_POLICY_H

#include "sim/sim.h"

extern const struct sw_policy sw_policy_shockwave, sw_policy_paper, sw_policy_fifo, sw_policy_srpt,
    sw_policy_tiresias, sw_policy_qssf, sw_policy_pollux, sw_policy_slurm;
extern const struct sw_policy sw_policy_ossp, sw_policy_themis, sw_policy_gavel, sw_policy_allox,
    sw_policy_mst, sw_policy_gandiva_fair;

/* Runs the solver's command. It is not in sw_policy_list. */
extern const struct sw_policy sw_policy_command;

/* Ends with NULL. */
extern const struct sw_policy *const sw_policy_list[];

/* A job in a queue. The smallest key[0] goes first; ties go by later keys, then by submission. */
struct sw_queue_entry {
	double key[3];
	size_t job;
};

void sw_policy_sort(struct sw_queue_entry *queue, size_t count);

/*
 * Sorts the queue and ranks its jobs. Jobs that may not be preempted keep their GPUs, and each
 * other job runs if it fits. If `strict`, no job runs after the first that does not fit.
 */
void sw_policy_grant(struct sw_sim *sim, struct sw_queue_entry *queue, size_t count, bool strict);

#endif
