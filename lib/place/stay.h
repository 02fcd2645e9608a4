/* What a job's lease and the solver's answer mean for its place. */
#ifndef SW_PLACE_STAY_H
#define SW_PLACE_STAY_H

#include "model/fit.h"

/* The pool of the job's lease, or -1. */
int sw_stay_former(const struct sw_job *job, const struct sw_cluster *cluster);

/* The pool that the solver gave it, else that of its lease; or -1. */
int sw_stay_pool(const struct sw_job *job, const struct sw_cluster *cluster);

/* Whether it goes on where it is. */
bool sw_stay_put(
    const struct sw_job *job, const struct sw_cluster *cluster, enum sw_lease_status lease_status);

#endif
