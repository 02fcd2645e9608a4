/*
 * The five models of the Shockwave authors' workloads, and how each changes its batch size there
 * (Zheng et al., NSDI 2023).
 */
#ifndef SW_MODEL_ZOO_H
#define SW_MODEL_ZOO_H

#include "model/job.h"

struct sw_zoo_model {
	const char *name;
	int samples; /* in an epoch */
	int cap;     /* the largest batch size to which it scales */
};

/* The model with this name, or NULL. */
const struct sw_zoo_model *sw_zoo_find(const char *name);

/* Adds each batch size that the mode may use, the initial one first, with a time of 0. */
void sw_zoo_sizes(
    struct sw_pairs *profile, const struct sw_zoo_model *model, enum sw_mode mode, int batch);

/* Adds the regimes that such a job goes through. */
void sw_zoo_regimes(struct sw_pairs *regimes, const struct sw_zoo_model *model, enum sw_mode mode,
    int batch, int gpus, int epochs);

#endif
