#include "report/report.h"

#include <math.h>
#include <stdlib.h>

#include "model/fluid.h"

/* A job arrives (step 1) or finishes (step -1). */
struct presence_change {
	double round;
	size_t job;
	int step;
};

static int
by_round(const void *pa, const void *pb)
{
	const struct presence_change *a = pa, *b = pb;

	return SW_ORDER(a->round, b->round);
}

static bool
has_rho(const struct sw_job_result *r)
{
	return !isnan(r->finish) && r->gpus > 0 && r->cluster_gpus > 0;
}

/* When it began to compete. */
static double
eligible(const struct sw_job_result *r)
{
	return fmin(r->submit + r->held_s, r->finish);
}

/* A run without rounds counts as one with rounds of a millisecond. */
static double
round_s(const struct sw_job_result *r)
{
	return fmax(r->round_s, 1e-3);
}

/* For each job, the mean number of jobs present in the rounds from its arrival to its finish. */
static double *
mean_present(const struct sw_job_fairness *job, size_t count)
{
	struct presence_change *change = sw_alloc(2 * count, sizeof *change);
	double *mean = sw_alloc(count, sizeof *mean), *rounds = sw_alloc(count, sizeof *rounds);
	double present = 0, total = 0;
	size_t n = 0;

	for (size_t i = 0; i < count; i++)
		if (has_rho(&job[i].result)) {
			const struct sw_job_result *r = &job[i].result;

			change[n++] =
			    (struct presence_change){ceil(eligible(r) / round_s(r)), i, 1};
			change[n++] = (struct presence_change){ceil(r->finish / round_s(r)), i, -1};
			rounds[i] = change[n - 1].round - change[n - 2].round;
		}
	sw_sort(change, n, sizeof *change, by_round);
	for (size_t k = 0; k < n; k++) {
		total += k == 0 ? 0 : present * (change[k].round - change[k - 1].round);
		present += change[k].step;
		mean[change[k].job] -= change[k].step * total;
	}
	for (size_t i = 0; i < count; i++)
		mean[i] /= fmax(1, rounds[i]);
	free(change);
	free(rounds);
	return mean;
}

void
sw_fairness_measure(struct sw_job_fairness *job, size_t count)
{
	struct sw_fluid_job *fluid = sw_alloc(count, sizeof *fluid);
	double *present = mean_present(job, count);
	double gpus = 0;
	size_t n = 0;

	/* Under equal sharing too, a job waits for a round's start and loses one restart. */
	for (size_t i = 0; i < count; i++)
		if (has_rho(&job[i].result)) {
			const struct sw_job_result *r = &job[i].result;

			fluid[n++] =
			    (struct sw_fluid_job){ceil(eligible(r) / round_s(r)) * round_s(r),
				r->alone_s + r->restart_s, r->gpus};
			gpus = fmax(gpus, r->cluster_gpus);
		}
	sw_fluid_run(fluid, n, gpus);
	for (size_t i = 0, k = 0; i < count; i++) {
		const struct sw_job_result *r = &job[i].result;
		double *rho = job[i].rho, jct_s = fmax(0, r->jct_s - r->held_s);

		rho[SW_RHO_STATIC] = rho[SW_RHO_AVG] = rho[SW_RHO_SHARE] = NAN;
		if (!has_rho(r))
			continue;
		rho[SW_RHO_STATIC] = jct_s / (r->alone_s * fmax(1, (double)n / gpus));
		rho[SW_RHO_AVG] = jct_s / (r->alone_s * fmax(1, present[i] / gpus));
		rho[SW_RHO_SHARE] = jct_s / fmax(fluid[k++].finish - eligible(r), r->alone_s);
	}
	free(fluid);
	free(present);
}
