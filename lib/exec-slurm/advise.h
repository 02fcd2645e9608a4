/* The plan's order of waiting jobs, as SiteFactors. */
#ifndef SW_EXEC_SLURM_ADVISE_H
#define SW_EXEC_SLURM_ADVISE_H

#include "exec-slurm/job_control.h"
#include "model/jobs.h"

/* The most jobs that get a SiteFactor. This bounds a round's load on the controller. */
enum { SW_MAX_ADVISED_JOBS = 100 };

/* A job as the plan saw it. */
struct sw_planned_job {
	const struct sw_job *job;
	const char *create, *lapse; /* the places of its actions, or NULL */
};

/* Sets SiteFactors for the first waiting jobs of `order`, and restores those of all others. */
int sw_advise(struct sw_job_control *ctl, const struct sw_planned_job *order, size_t count,
    struct sw_error *e);

#endif
