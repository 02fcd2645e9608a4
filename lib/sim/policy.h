/* A policy plays sw-solve: it sets each job's request and rank. Placement is the same for all. */
#ifndef SW_SIM_POLICY_H
#define SW_SIM_POLICY_H

#include "sim/sim.h"

struct sw_policy {
	const char *name;
	int (*decide)(struct sw_sim *sim, struct sw_error *e);
	void (*release)(void *state); /* needed if decide sets sim->state */
	bool forecasts;               /* it reads the columns of sw-predict and sw-estimate */
	enum sw_rule rule;            /* its forecast, unless the user gives one */
	/* It need not be asked while nobody waits, or while no waiting job could get GPUs. */
	bool steady;
	/* If above 0, it need be asked only so often, and when a job comes or goes. */
	double period_s;
};

extern const struct sw_policy sw_policy_shockwave, sw_policy_paper, sw_policy_fifo, sw_policy_srpt,
    sw_policy_tiresias, sw_policy_slurm;
extern const struct sw_policy sw_policy_ossp, sw_policy_themis, sw_policy_gavel, sw_policy_allox,
    sw_policy_mst, sw_policy_gandiva_fair;

/* Runs options.command each round. It has no place in the list. */
extern const struct sw_policy sw_policy_command;

/* Ends with NULL. */
extern const struct sw_policy *const sw_policy_list[];

/* A job's place in a queue: by the keys in turn, the least first, and then by submission. */
struct sw_claim {
	double key[3];
	size_t job;
};

void sw_policy_sort(struct sw_claim *claim, size_t count);

/*
 * Sorts the claims, ranks their jobs, and grants each that fits beside the jobs that cannot be
 * preempted. If `strict`, none is granted after the first that does not fit.
 */
void sw_policy_grant(struct sw_sim *sim, struct sw_claim *claim, size_t count, bool strict);

#endif
