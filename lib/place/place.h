/* The fourth stage: from the requests of round 0 to GPUs. See sw-place(1). */
#ifndef SW_PLACE_PLACE_H
#define SW_PLACE_PLACE_H

#include "model/jobs.h"

/* Sets each job's place. It may narrow a job's width, or turn it down with a reason. */
int sw_place(struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const struct sw_settings *settings, struct sw_error *e);

/* Sets the columns that go with a job's resolved place. */
void sw_place_describe(struct sw_job *job, const struct sw_cluster *cluster);

#endif
