#include "report/compare.h"

#include <math.h>
#include <stdlib.h>

#define CLEARLY_LONGER 1.1 /* a wait must change by this factor to change the verdict */

static bool
is_longer(double a_s, double b_s, double margin_s)
{
	return a_s > fmax(CLEARLY_LONGER * b_s, b_s + margin_s);
}

/* The average counts too, because only it shows the loss if a few jobs wait for days. */
static bool
waits_longer(const struct sw_metrics *a, const struct sw_metrics *b, double margin_s)
{
	return is_longer(a->median_wait_s, b->median_wait_s, margin_s) ||
	    is_longer(a->p95_wait_s, b->p95_wait_s, margin_s) ||
	    is_longer(a->avg_wait_s, b->avg_wait_s, margin_s);
}

/*
 * Judges a user's waits under this planner against those under the simulated Slurm, so that the
 * simulator's own error counts for neither. A change of up to margin_s is no change.
 */
static enum sw_verdict
verdict_of(const struct sw_metrics *ours, const struct sw_metrics *slurm, double margin_s)
{
	if (waits_longer(ours, slurm, margin_s))
		return SW_LOSES;
	return waits_longer(slurm, ours, margin_s) ? SW_GAINS : SW_SAME;
}

/* Every run of every repeat has the same jobs, and so the same users in the same order. */
static void
judge_users(struct sw_comparison *c, const struct sw_job_results results[SW_RUNS], int repeat)
{
	struct sw_report slurm = sw_report_measure(&results[SW_RUN_SLURM], SW_BY_USER);
	double margin_s = c->in.planner.round_s + c->in.planner.restart_s;

	if (repeat == 0)
		c->user = sw_alloc(c->users = slurm.count, sizeof *c->user);
	for (int run = 0; run < SW_RUNS; run++) {
		struct sw_report report = sw_report_measure(&results[run], SW_BY_USER);

		for (size_t i = 0; i < report.count; i++) {
			enum sw_verdict verdict =
			    verdict_of(&report.row[i], &slurm.row[i], margin_s);
			struct sw_compared_user *user = &c->user[i];

			user->repeats[run][verdict]++;
			if (repeat > 0)
				continue;
			user->name = report.row[i].group != NULL ? report.row[i].group : "";
			user->metrics[run] = report.row[i];
			user->verdict[run] = verdict;
		}
		free(report.row);
	}
	free(slurm.row);
}

static void
drop_users_without_finish(struct sw_comparison *c)
{
	size_t kept = 0;

	for (size_t i = 0; i < c->users; i++)
		if (!isnan(c->user[i].metrics[SW_RUN_SLURM].avg_wait_s))
			c->user[kept++] = c->user[i];
	c->users = kept;
}

static void
widen(struct sw_repeat_range *range, double value, int repeat)
{
	range->low = repeat == 0 ? value : fmin(range->low, value);
	range->high = repeat == 0 ? value : fmax(range->high, value);
}

static void
summarize(
    struct sw_compared_cluster *cluster, const struct sw_job_results results[SW_RUNS], int repeat)
{
	double slurm_s = NAN;

	cluster->gpus = results[SW_RUN_SLURM].row[0].cluster_gpus;
	for (int run = 0; run < SW_RUNS; run++) {
		if (results[run].count == 0)
			continue;

		struct sw_run_summary *s = &cluster->run[run];
		struct sw_metrics *m = sw_report_measure(&results[run], SW_BY_RUN).row;

		if (repeat == 0)
			s->metrics = *m;
		widen(&s->avg_wait_s, m->avg_wait_s, repeat);
		widen(&s->median_wait_s, m->median_wait_s, repeat);
		widen(&s->p95_wait_s, m->p95_wait_s, repeat);
		widen(&s->change_s, m->avg_wait_s - slurm_s, repeat);
		if (run == SW_RUN_SLURM)
			slurm_s = m->avg_wait_s;
		free(m);
	}
}

/* In whole seconds; NAN if no job has both finishes. */
static double
median_job_error_s(const struct sw_job_results *real, const struct sw_job_results *simulated)
{
	double *error_s = sw_alloc(real->count, sizeof *error_s);
	size_t n = 0;

	for (size_t i = 0; i < real->count; i++)
		if (!isnan(simulated->row[i].finish - real->row[i].finish))
			error_s[n++] = rint(fabs(simulated->row[i].finish - real->row[i].finish));
	sw_report_sort(error_s, n);

	double median_s = sw_report_quantile(error_s, n, 0.5);

	free(error_s);
	return median_s;
}

static void
free_results(struct sw_job_results results[SW_RUNS])
{
	for (int run = 0; run < SW_RUNS; run++)
		sw_job_results_free(&results[run]);
}

static int
replay_once(struct sw_comparison *c, size_t k, int repeat, struct sw_error *e)
{
	struct sw_job_results passing[SW_RUNS] = {0};
	struct sw_job_results *results = k == 0 && repeat == 0 ? c->results : passing;
	int status = sw_replay(results, &c->in, c->cluster[k].source, repeat, e);

	if (status == 0)
		summarize(&c->cluster[k], results, repeat);
	if (status == 0 && k == 0)
		judge_users(c, results, repeat);
	free_results(passing);
	return status;
}

int
sw_compare(struct sw_comparison *c, struct sw_error *e)
{
	/* Each cluster's first repeat comes before any second, so that bad input is found early. */
	for (int repeat = 0; repeat < c->repeats; repeat++)
		for (size_t k = 0; k < c->clusters; k++)
			if (replay_once(c, k, repeat, e) == -1)
				return -1;
	c->job_error_s = median_job_error_s(&c->results[SW_RUN_REAL], &c->results[SW_RUN_SLURM]);
	if (isnan(c->job_error_s))
		return sw_fail(e, "no job fits the cluster; do its types have the dump's names?");
	drop_users_without_finish(c);
	return 0;
}

void
sw_compare_free(struct sw_comparison *c)
{
	free_results(c->results);
	free(c->user);
}
