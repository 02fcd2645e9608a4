#include "gen/rules.h"

#include <math.h>
#include <string.h>

#include "model/trajectory.h"

const struct sw_job_kind *
sw_rules_find(const struct sw_catalog *catalog, const char *model, int batch)
{
	for (size_t i = 0; i < catalog->count; i++) {
		const struct sw_job_kind *a = &catalog->kind[i];

		if (strcmp(a->model, model) == 0 && a->profile.count > 0 &&
		    a->profile.pair[0].batch == batch)
			return a;
	}
	return NULL;
}

void
sw_rules_profile(struct sw_pairs *profile, const struct sw_job_kind *a, enum sw_mode mode)
{
	for (size_t i = 0; i < a->profile.count; i++)
		if (i == 0 || mode == SW_GNS ||
		    (mode == SW_ACCORDION && !isnan(a->warmup) && i + 1 == a->profile.count))
			sw_pairs_add(profile, a->profile.pair[i].batch, a->profile.pair[i].value);
}

/* Runs at the profile's k-th size up to this epoch. */
static void
run_until(struct sw_pairs *regimes, const struct sw_rules_job *job, size_t k, double epoch)
{
	sw_trajectory_add(regimes, job->profile->pair[k].batch,
	    fmin(floor(epoch), job->epochs) - sw_trajectory_epochs(regimes));
}

void
sw_rules_regimes(
    struct sw_pairs *regimes, const struct sw_job_kind *a, const struct sw_rules_job *job)
{
	size_t k = 0, sizes = job->profile->count;

	if (job->mode == SW_ACCORDION && sizes > 1) {
		run_until(regimes, job, 0, a->warmup * job->stretch * job->epochs + 1);
		for (size_t i = 0; i < a->critical.count; i++) {
			const struct sw_pair *c = &a->critical.pair[i];

			run_until(regimes, job, 1, c->batch - 1);
			run_until(regimes, job, 0, c->batch - 1 + c->value);
		}
		k = 1;
	}
	for (size_t i = 0; job->mode == SW_GNS && i < a->doublings.count && k + 1 < sizes; i++)
		if (a->doublings.pair[i].batch == job->gpus)
			run_until(
			    regimes, job, k++, fmax(1, a->doublings.pair[i].value * job->stretch));
	run_until(regimes, job, k, job->epochs);
}
