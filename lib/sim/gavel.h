/* Gavel's max-min fairness on several types of GPU. On one type it is in sim/baselines.c. */
#ifndef SW_SIM_GAVEL_H
#define SW_SIM_GAVEL_H

#include "sim/policy.h"

#define SW_GAVEL_HEAD_START_S 60 /* added to the time run since a reallocation, which may be 0 */

/* A policy's `decide`. It keeps a state that is released with free. */
int sw_gavel_decide(struct sw_sim *sim, struct sw_error *e);

#endif
