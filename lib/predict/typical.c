#include "predict/typical.h"

#include <math.h>
#include <string.h>

#include "base/number.h"
#include "predict/progress.h"

enum { LEAST_PEERS = 3 }; /* with fewer, the jobs of the next looser level count too */

/* It goes by the most similar jobs that ran longer than this one. Its forecast counts as one. */
double
sw_typical_left_s(const struct sw_priors *priors, const struct sw_job *job, double now)
{
	struct sw_likeness like = sw_likeness_of(job);
	double left_s[LEAST_PEERS + SW_PRIOR_DEPTH] = {job->forecast.remaining_s};
	size_t count = 1;

	/* The short jobs of a burst end first. Only the forecast allows for the others. */
	if (strcmp(job->forecast.basis, "burst") == 0)
		return job->forecast.remaining_s;
	for (int level = SW_LIKE_LEVELS - 1; level >= 0 && count <= LEAST_PEERS; level--) {
		const struct sw_peers *peers = sw_priors_like(priors, &like, level);

		for (int i = 0; peers != NULL && i < peers->count; i++) {
			const struct sw_example *x = peers->example[i];
			double scale = job->limit_s / x->limit_s;
			double run_s = isnan(scale) ? x->run_s : scale * x->run_s;

			if (run_s > job->forecast.attained_s)
				left_s[count++] = run_s - job->forecast.attained_s;
		}
	}
	sw_sort_doubles(left_s, count);

	double median_s = sqrt(left_s[(count - 1) / 2] * left_s[count / 2]);
	double allowed_s = sw_progress_allowed_s(job, now);

	return allowed_s > 0 ? fmin(median_s, allowed_s) : median_s;
}
