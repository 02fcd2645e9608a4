/* When a kind of job changes its batch size. Both sw-gen and sw-import use these rules. */
#ifndef SW_GEN_RULES_H
#define SW_GEN_RULES_H

#include "gen/catalog.h"
#include "model/job.h"

/* The first row of this model that begins with this batch size, or NULL. */
const struct sw_job_kind *sw_rules_find(
    const struct sw_catalog *catalog, const char *model, int batch);

/* Adds each size that the mode may use, the initial one first, with its epoch time on one GPU. */
void sw_rules_profile(struct sw_pairs *profile, const struct sw_job_kind *a, enum sw_mode mode);

struct sw_rules_job {
	enum sw_mode mode;
	int gpus, epochs;
	double stretch; /* multiplies the epochs at which its batch size changes */
	const struct sw_pairs *profile;
};

/* Fills an empty list with the regimes that the job goes through. */
void sw_rules_regimes(
    struct sw_pairs *regimes, const struct sw_job_kind *a, const struct sw_rules_job *job);

#endif
