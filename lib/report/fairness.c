#include "report/fairness.h"

#include <math.h>
#include <stdlib.h>

#include "model/fluid.h"

struct edge {
	double round;
	size_t job;
	int step;
};

static int
by_round(const void *pa, const void *pb)
{
	const struct edge *a = pa, *b = pb;

	return (a->round > b->round) - (a->round < b->round);
}

static bool
counts(const struct sw_job_result *r)
{
	return !isnan(r->finish) && r->gpus > 0 && r->cluster_gpus > 0;
}

/* The jobs present, averaged over the rounds of each job's life. */
static double *
mean_present(const struct sw_scored *job, size_t count)
{
	struct edge *edge = sw_alloc(2 * count, sizeof *edge);
	double *mean = sw_alloc(count, sizeof *mean), *rounds = sw_alloc(count, sizeof *rounds);
	double present = 0, total = 0;
	size_t n = 0;

	for (size_t i = 0; i < count; i++)
		if (counts(&job[i].result)) {
			const struct sw_job_result *r = &job[i].result;

			edge[n++] = (struct edge){ceil(r->submit / r->round_s), i, 1};
			edge[n++] = (struct edge){ceil(r->finish / r->round_s), i, -1};
			rounds[i] = edge[n - 1].round - edge[n - 2].round;
		}
	sw_sort(edge, n, sizeof *edge, by_round);
	for (size_t k = 0; k < n; k++) {
		total += k == 0 ? 0 : present * (edge[k].round - edge[k - 1].round);
		present += edge[k].step;
		mean[edge[k].job] -= edge[k].step * total;
	}
	for (size_t i = 0; i < count; i++)
		mean[i] /= fmax(1, rounds[i]);
	free(edge);
	free(rounds);
	return mean;
}

void
sw_fairness_score(struct sw_scored *job, size_t count)
{
	struct sw_fluid_job *fluid = sw_alloc(count, sizeof *fluid);
	double *present = mean_present(job, count);
	double gpus = 0;
	size_t n = 0;

	/* Under equal sharing too, a job waits for a round's start and loses one restart. */
	for (size_t i = 0; i < count; i++)
		if (counts(&job[i].result)) {
			const struct sw_job_result *r = &job[i].result;

			fluid[n++] =
			    (struct sw_fluid_job){ceil(r->submit / r->round_s) * r->round_s,
				r->alone_s + r->restart_s, r->gpus};
			gpus = fmax(gpus, r->cluster_gpus);
		}
	sw_fluid_run(fluid, n, gpus);
	for (size_t i = 0, k = 0; i < count; i++) {
		const struct sw_job_result *r = &job[i].result;
		double *rho = job[i].rho;

		rho[SW_RHO_STATIC] = rho[SW_RHO_AVG] = rho[SW_RHO_SHARE] = NAN;
		if (!counts(r))
			continue;
		rho[SW_RHO_STATIC] = r->jct_s / (r->alone_s * fmax(1, (double)n / gpus));
		rho[SW_RHO_AVG] = r->jct_s / (r->alone_s * fmax(1, present[i] / gpus));
		rho[SW_RHO_SHARE] = r->jct_s / fmax(fluid[k++].finish - r->submit, r->alone_s);
	}
	free(fluid);
	free(present);
}
