#include "report/report.h"

#include <math.h>
#include <stdlib.h>

#include "base/names.h"
#include "base/number.h"
#include "table/writer.h"

#define UNFAIR_RHO 1.05     /* a job with a larger rho counts as unfairly treated */
#define SLOWDOWN_BOUND_S 10 /* a shorter job counts as this long */
#define WIDE 0.25 /* a wide job has at least this fraction of the GPUs of the run's widest */

const char *const sw_grouping_words[] = {"run", "user", "account", "model", "job", NULL};

/* Here max is the number of decimal places. */
#define METRIC(name, member, places)                                                               \
	{                                                                                          \
		SW_FIELD(name, SW_REAL, struct sw_metrics, member), .max = (places)                \
	}

static const struct sw_field metric_fields[] = {
    METRIC("jobs", jobs, 0),
    METRIC("makespan_s", makespan_s, 3),
    METRIC("bound_s", bound_s, 3),
    METRIC("avg_jct_s", avg_jct_s, 3),
    METRIC("p99_jct_s", p99_jct_s, 3),
    METRIC("avg_wait_s", avg_wait_s, 3),
    METRIC("median_wait_s", median_wait_s, 3),
    METRIC("p95_wait_s", p95_wait_s, 3),
    METRIC("utilization", utilization, 6),
    METRIC("gpu_hours", gpu_hours, 6),
    METRIC("worst_rho_static", worst_rho[SW_RHO_STATIC], 6),
    METRIC("unfair_static", unfair[SW_RHO_STATIC], 6),
    METRIC("worst_rho_avg", worst_rho[SW_RHO_AVG], 6),
    METRIC("unfair_avg", unfair[SW_RHO_AVG], 6),
    METRIC("worst_rho_share", worst_rho[SW_RHO_SHARE], 6),
    METRIC("unfair_share", unfair[SW_RHO_SHARE], 6),
    METRIC("starts_per_job", starts_per_job, 6),
    METRIC("restarts", restarts, 0),
    METRIC("unfinished", unfinished, 0),
    METRIC("split", split, 6),
    METRIC("max_wait_s", max_wait_s, 3),
    METRIC("bounded_slowdown", bounded_slowdown, 6),
    METRIC("wide_wait_s", wide_wait_s, 3),
    METRIC("unfit", unfit, 0),
    {0},
};

struct group_member {
	const char *group;
	const struct sw_job_result *result;
	const double *rho; /* or NULL */
};

double
sw_report_quantile(const double *sorted, size_t count, double fraction)
{
	return count == 0 ? NAN
			  : sorted[(size_t)fmax(1, ceil(fraction * (double)count - 1e-9)) - 1];
}

static void
measure_fairness(struct sw_metrics *m, const struct group_member *member, size_t count)
{
	for (int kind = 0; kind < SW_RHO_KINDS; kind++) {
		double with_rho = 0, unfair = 0;

		m->worst_rho[kind] = NAN;
		for (size_t i = 0; i < count && member->rho != NULL; i++) {
			m->worst_rho[kind] = fmax(m->worst_rho[kind], member[i].rho[kind]);
			with_rho += !isnan(member[i].rho[kind]);
			unfair += member[i].rho[kind] > UNFAIR_RHO;
		}
		m->unfair[kind] = with_rho > 0 ? unfair / with_rho : NAN;
	}
}

/* The measures that show who pays for a good mean: split gangs, short jobs and wide jobs. */
static void
measure_tails(struct sw_metrics *m, const struct group_member *member, size_t count, int widest)
{
	double finished = 0, gpus = 0, wide = 0, gang_gpu_s = 0, split_gpu_s = 0;

	for (size_t i = 0; i < count; i++) {
		const struct sw_job_result *r = member[i].result;

		if (isnan(r->finish))
			continue;
		finished++;
		gpus += r->gpus;
		m->gpu_wait_s += r->wait_s * r->gpus;
		gang_gpu_s += r->gang_gpu_s;
		split_gpu_s += r->split_gpu_s;
		m->bounded_slowdown +=
		    fmax(1, (r->jct_s - r->held_s) / fmax(r->alone_s, SLOWDOWN_BOUND_S));
		if (r->gpus >= WIDE * widest) {
			wide++;
			m->wide_wait_s += r->wait_s;
		}
	}
	m->gpu_wait_s = gpus > 0 ? m->gpu_wait_s / gpus : NAN;
	m->split = gang_gpu_s == 0 ? 0 : split_gpu_s / gang_gpu_s;
	m->bounded_slowdown = finished > 0 ? m->bounded_slowdown / finished : NAN;
	m->wide_wait_s = wide > 0 ? m->wide_wait_s / wide : NAN;
}

/* Times count from `origin`. Only the three counts include jobs with no finish. */
static struct sw_metrics
measure(const struct group_member *member, size_t count, double origin, int widest)
{
	struct sw_metrics m = {
	    .run = member->result->run, .group = member->group, .jobs = (double)count};
	double *jct = sw_alloc(count, sizeof *jct), *wait = sw_alloc(count, sizeof *wait);
	double work_s = 0, gpus = 1;
	size_t n = 0;

	for (size_t i = 0; i < count; i++) {
		const struct sw_job_result *r = member[i].result;

		m.unfit += isnan(r->finish) && r->gpus > r->cluster_gpus;
		if (isnan(r->finish))
			continue;
		m.avg_jct_s += jct[n] = r->jct_s;
		m.avg_wait_s += wait[n++] = r->wait_s;
		m.makespan_s = fmax(m.makespan_s, r->finish - origin);
		m.bound_s =
		    fmax(m.bound_s, r->submit + fmin(r->alone_s, r->jct_s - r->wait_s) - origin);
		m.starts_per_job += r->starts;
		m.restarts += fmax(0, r->starts - 1);
		work_s += r->work_gpu_s;
		gpus = fmax(gpus, r->cluster_gpus);
	}
	sw_sort_doubles(jct, n);
	sw_sort_doubles(wait, n);

	double finished = n > 0 ? (double)n : NAN;

	m.unfinished = (double)(count - n);
	m.bound_s = fmax(m.bound_s, work_s / gpus);
	m.avg_jct_s /= finished;
	m.avg_wait_s /= finished;
	m.starts_per_job /= finished;
	m.p99_jct_s = sw_report_quantile(jct, n, 0.99);
	m.median_wait_s = sw_report_quantile(wait, n, 0.5);
	m.p95_wait_s = sw_report_quantile(wait, n, 0.95);
	m.max_wait_s = sw_report_quantile(wait, n, 1);
	m.utilization = m.makespan_s > 0 ? work_s / gpus / m.makespan_s : NAN;
	m.gpu_hours = work_s / 3600;
	measure_fairness(&m, member, count);
	measure_tails(&m, member, count, widest);
	for (const struct sw_field *f = metric_fields; f->name != NULL; f++) {
		double *value = (double *)((char *)&m + f->offset);

		*value = sw_number_round(*value, (int)f->max);
	}
	free(jct);
	free(wait);
	return m;
}

static int
by_group(const void *pa, const void *pb)
{
	const struct group_member *a = pa, *b = pb;
	int order = sw_name_order(a->group, b->group);

	return order != 0 ? order : sw_name_order(a->result->job, b->result->job);
}

/* Adds a row for each group of these jobs of one run. */
static void
measure_groups(struct sw_report *report, struct group_member *member, size_t count)
{
	double origin = INFINITY;
	int widest = 0;

	for (size_t i = 0; i < count; i++) {
		const struct sw_job_result *r = member[i].result;

		origin = fmin(origin, r->submit);
		if (!isnan(r->finish) && r->gpus > widest)
			widest = r->gpus;
	}
	/* A trace's times count from 0. Times past the first day are taken for Unix times. */
	origin = origin > 86400 ? origin : 0;
	sw_sort(member, count, sizeof *member, by_group);
	for (size_t first = 0, end = 0; first < count; first = end) {
		while (end < count && sw_name_order(member[end].group, member[first].group) == 0)
			end++;
		*SW_PUSH(report->row, report->count, report->room) =
		    measure(&member[first], end - first, origin, widest);
	}
}

struct sw_report
sw_report_groups(const struct sw_job_results *results, const char *const *group)
{
	struct group_member *member = sw_alloc(results->count, sizeof *member);
	struct sw_report report = {0};
	size_t count = 0;

	for (size_t i = 0; i < results->count; i++)
		if (group[i] != NULL)
			member[count++] = (struct group_member){group[i], &results->row[i]};
	measure_groups(&report, member, count);
	free(member);
	return report;
}

/*
 * Returns the jobs with their rho, sorted by run in the order of the runs' first rows. Unless
 * report is NULL, it also adds the metrics of each run's groups to it.
 */
static struct sw_job_fairness *
measure_runs(struct sw_report *report, const struct sw_job_results *results, enum sw_grouping by)
{
	struct sw_job_fairness *job = sw_alloc(results->count, sizeof *job);
	struct group_member *member = sw_alloc(results->count, sizeof *member);
	size_t *end = sw_alloc(results->count + 1, sizeof *end);
	struct sw_index runs = {0};

	/* A counting sort: end[k] is first where run k begins, and finally where it ends. */
	for (size_t i = 0; i < results->count; i++)
		end[sw_index_add(&runs, results->row[i].run, runs.count) + 1]++;
	for (size_t k = 1; k < runs.count; k++)
		end[k] += end[k - 1];
	for (size_t i = 0; i < results->count; i++) {
		const struct sw_job_result *r = &results->row[i];
		const char *key[] = {NULL, r->user, r->account, r->model, NULL};
		size_t at = end[sw_index_find(&runs, r->run)]++;

		job[at].result = *r;
		member[at] = (struct group_member){key[by], r, job[at].rho};
	}
	for (size_t k = 0, first = 0; k < runs.count; first = end[k++]) {
		sw_fairness_measure(&job[first], end[k] - first);
		if (report != NULL)
			measure_groups(report, &member[first], end[k] - first);
	}
	sw_index_free(&runs);
	free(member);
	free(end);
	return job;
}

static void
write_jobs(struct sw_writer *w, const struct sw_job_results *results)
{
	struct sw_job_fairness *job = measure_runs(NULL, results, SW_BY_JOB);

	sw_put_names(w, sw_job_result_fields);
	sw_writef(w, "\trho_static\trho_avg\trho_share");
	sw_put_end(w);
	for (size_t i = 0; i < results->count; i++) {
		job[i].result.jct_s = sw_number_round(job[i].result.jct_s, 6);
		sw_put_record(w, sw_job_result_fields, &job[i].result);
		for (int kind = 0; kind < SW_RHO_KINDS; kind++)
			sw_put_number(w, sw_number_round(job[i].rho[kind], 6));
		sw_put_end(w);
	}
	free(job);
}

static void
write_groups(struct sw_writer *w, const struct sw_job_results *results, enum sw_grouping by)
{
	struct sw_report report = {0};

	free(measure_runs(&report, results, by));
	sw_put_text(w, "run");
	if (by != SW_BY_RUN)
		sw_put_text(w, sw_grouping_words[by]);
	sw_put_names(w, metric_fields);
	sw_put_end(w);
	for (size_t i = 0; i < report.count; i++) {
		sw_put_text(w, report.row[i].run);
		if (by != SW_BY_RUN)
			sw_put_text(w, report.row[i].group);
		sw_put_record(w, metric_fields, &report.row[i]);
		sw_put_end(w);
	}
	free(report.row);
}

int
sw_report_write(
    const struct sw_job_results *results, enum sw_grouping by, const char *path, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to_report(path);

	if (by == SW_BY_JOB)
		write_jobs(&w, results);
	else
		write_groups(&w, results, by);
	return sw_writer_close(&w, e);
}
