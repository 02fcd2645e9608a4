/* What a job's speed is believed to be at each width and on each type. See sw-predict(1). */
#ifndef SW_PREDICT_WIDTHS_H
#define SW_PREDICT_WIDTHS_H

#include "predict/priors.h"

/*
 * Sets width_speeds and type_speeds of the jobs that give `scaling` or `speeds`, and restates their
 * logs' epoch times to agree. With NULL for the priors, a job learns only from its own epochs. The
 * cluster may be zeroed; then no speeds of types are learned.
 */
void sw_widths_predict(
    struct sw_jobs *jobs, const struct sw_priors *priors, const struct sw_cluster *cluster);

#endif
