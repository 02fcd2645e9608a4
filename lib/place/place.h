/* The fourth stage: from the requests of round 0 to GPUs. See sw-place(1). */
#ifndef SW_PLACE_PLACE_H
#define SW_PLACE_PLACE_H

#include "model/jobs.h"

/* Sets each job's place, the width of one that it narrows, and the reason of one that it turns
 * down. */
int sw_place(struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const struct sw_settings *settings, struct sw_error *e);

#endif
