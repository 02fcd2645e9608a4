/* The plan's order of waiting jobs, as SiteFactors. */
#ifndef SW_EXEC_SLURM_ADVISE_H
#define SW_EXEC_SLURM_ADVISE_H

#include "exec-slurm/job_control.h"
#include "model/jobs.h"

/* Only so many jobs get a factor, which bounds the work that a round gives the controller. */
enum { SW_ADVISED = 100 };

/* A job as the plan saw it. */
struct sw_intent {
	const struct sw_job *job;
	const char *create, *lapse; /* the places of its actions, or NULL */
};

/* Gives the first waiting jobs of `order` their factors, and every other job its own back. */
int sw_advise(
    struct sw_job_control *h, const struct sw_intent *order, size_t count, struct sw_error *e);

#endif
