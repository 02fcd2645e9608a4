/* Gavel's max-min fairness on several types of GPU, as a linear program. */
#ifndef SW_SIM_GAVEL_H
#define SW_SIM_GAVEL_H

#include "model/jobs.h"

/* Sets share[i * pools + pool], job i's part of the time there. Returns false if GLPK fails. */
bool sw_gavel_shares(
    double *share, const struct sw_job *const *job, size_t count, const struct sw_cluster *cluster);

#endif
