/*
 * A guessed length is a mean, and run times have a long tail, so most jobs end well before it. The
 * policy wants the mean. Someone who asks when a job will start wants the median.
 */
#ifndef SW_PREDICT_TYPICAL_H
#define SW_PREDICT_TYPICAL_H

#include "predict/priors.h"

/* The median of the work left to a job whose forecast is a guess, within its time limit. */
double sw_typical_left_s(const struct sw_priors *priors, const struct sw_job *job, double now);

#endif
