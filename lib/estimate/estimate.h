/* The second stage: status, contention, finish-time fairness and makespan. See sw-estimate(1). */
#ifndef SW_ESTIMATE_ESTIMATE_H
#define SW_ESTIMATE_ESTIMATE_H

#include "model/jobs.h"

void sw_estimate(
    struct sw_jobs *jobs, const struct sw_cluster *cluster, const struct sw_settings *settings);

#endif
