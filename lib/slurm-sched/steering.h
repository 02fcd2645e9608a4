/* The bounds on one round's changes to Slurm. The executor and the simulator both keep to them. */
#ifndef SW_SLURM_SCHED_STEERING_H
#define SW_SLURM_SCHED_STEERING_H

enum {
	SW_MAX_ADVISED_JOBS = 100, /* get a SiteFactor. This bounds the load on the controller */
	SW_MAX_PREEMPTIONS = 16,   /* jobs are started in the place of others */
};

#endif
