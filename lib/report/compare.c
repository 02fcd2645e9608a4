#include "report/compare.h"

#include <math.h>
#include <stdlib.h>

#define CLEARLY_LONGER 1.1

const char *const sw_group_kind_words[SW_GROUP_KINDS] = {
    "all", "width", "user", "account", "partition", "steering"};

bool
sw_is_longer(double a_s, double b_s, double margin_s)
{
	return a_s > fmax(CLEARLY_LONGER * b_s, b_s + margin_s);
}

/* A user also notices when only the usual wait, or only the longest ones, grow. */
static bool
waits_longer(const struct sw_metrics *a, const struct sw_metrics *b, bool user, double margin_s)
{
	return sw_is_longer(a->avg_wait_s, b->avg_wait_s, margin_s) ||
	    (user &&
		(sw_is_longer(a->median_wait_s, b->median_wait_s, margin_s) ||
		    sw_is_longer(a->p95_wait_s, b->p95_wait_s, margin_s)));
}

static void
widen(struct sw_repeat_range *range, double value, int repeat)
{
	range->low = repeat == 0 ? value : fmin(range->low, value);
	range->high = repeat == 0 ? value : fmax(range->high, value);
}

/* A run is judged against the simulated Slurm, so that the simulator's error counts for neither. */
static void
judge(struct sw_job_group *g, int run, const struct sw_metrics *m, const struct sw_metrics *slurm,
    int repeat, double margin_s)
{
	struct sw_group_run *r = &g->run[run];
	bool user = g->kind == SW_USERS;
	enum sw_verdict verdict = waits_longer(m, slurm, user, margin_s) ? SW_LOSES
	    : waits_longer(slurm, m, user, margin_s)                     ? SW_GAINS
									 : SW_SAME;

	if (repeat == 0) {
		g->name = slurm->group;
		g->jobs = slurm->jobs - slurm->unfinished;
		*r = (struct sw_group_run){*m, verdict};
	}
	r->repeats[verdict]++;
	widen(&r->avg_wait_s, m->avg_wait_s, repeat);
	widen(&r->median_wait_s, m->median_wait_s, repeat);
	widen(&r->p95_wait_s, m->p95_wait_s, repeat);
	widen(&r->change_s, run > SW_RUN_SLURM ? m->avg_wait_s - slurm->avg_wait_s : NAN, repeat);
}

/* Every run of every repeat has the same jobs, and so the same groups in the same order. */
static struct sw_report
measure(const struct sw_real_jobs *jobs, const struct sw_job_results *results, int kind)
{
	const char **group = sw_alloc(results->count, sizeof *group);

	for (size_t i = 0; i < results->count; i++) {
		const struct sw_real_job *job =
		    &jobs->job[sw_index_find(&jobs->index, results->row[i].job)];
		const char *name[SW_GROUP_KINDS] = {"all", job->width,
		    job->user != NULL ? job->user : "", job->account, job->partition,
		    sw_steering_names[job->steering]};

		group[i] =
		    job->steering != SW_OTHER_PERIOD || kind == SW_STEERING ? name[kind] : NULL;
	}

	struct sw_report report = sw_report_groups(results, group);

	free(group);
	return report;
}

/* Adds a repeat's results to the groups of one kind, which it makes if *groups is NULL. */
static void
add_repeat(const struct sw_comparison *c, struct sw_job_group **groups, enum sw_group_kind kind,
    const struct sw_job_results results[SW_RUNS], int repeat)
{
	struct sw_report slurm = measure(&c->in.jobs, &results[SW_RUN_SLURM], kind);

	if (*groups == NULL)
		*groups = sw_alloc(slurm.count + 1, sizeof **groups);
	for (int run = 0; run < SW_RUNS; run++) {
		struct sw_report report = measure(&c->in.jobs, &results[run], kind);

		for (size_t i = 0; i < report.count; i++) {
			(*groups)[i].kind = kind;
			judge(&(*groups)[i], run, &report.row[i], &slurm.row[i], repeat,
			    sw_compare_margin_s(c));
		}
		free(report.row);
	}
	free(slurm.row);
}

static void
drop_groups_without_finish(struct sw_job_group *kept)
{
	for (const struct sw_job_group *g = kept; g->name != NULL; g++)
		if (g->jobs > 0)
			*kept++ = *g;
	kept->name = NULL;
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
	sw_sort_doubles(error_s, n);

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
	struct sw_job_group *all = &c->cluster[k].all;

	if (status == 0) {
		c->cluster[k].gpus = results[SW_RUN_SLURM].row[0].cluster_gpus;
		add_repeat(c, &all, SW_ALL_JOBS, results, repeat);
	}
	for (int kind = 0; status == 0 && k == 0 && kind < SW_GROUP_KINDS; kind++)
		add_repeat(c, &c->group[kind], kind, results, repeat);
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
	if (c->cluster->all.jobs == 0)
		return sw_fail(e, "no job fits the cluster; do its types have the dump's names?");
	for (int kind = 0; kind < SW_GROUP_KINDS; kind++)
		drop_groups_without_finish(c->group[kind]);
	return 0;
}

void
sw_compare_free(struct sw_comparison *c)
{
	free_results(c->results);
	sw_index_free(&c->in.jobs.index);
	for (int kind = 0; kind < SW_GROUP_KINDS; kind++)
		free(c->group[kind]);
}
