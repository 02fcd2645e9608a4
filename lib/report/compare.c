#include "report/compare.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "model/cluster.h"
#include "table/rows.h"
#include "table/writer.h"

#define CLEARLY_LONGER 1.1 /* a wait must change by this factor to change the verdict */

/* GPUs are allocated, or with a negative number released. */
struct gpu_change {
	const char *type;
	double time;
	int gpus;
};

struct inferred_node {
	const char *name, *type;
	int gpus;
};

static const struct sw_field node_fields[] = {
    {SW_FIELD("node", SW_NAME, struct inferred_node, name)},
    {SW_FIELD("gpus", SW_INT, struct inferred_node, gpus)},
    {SW_FIELD("type", SW_NAME, struct inferred_node, type)},
    {0},
};

static const struct sw_field job_fields[] = {
    {SW_FIELD("job", SW_NAME, struct sw_real_job, name)},
    {SW_FIELD("submit", SW_TIME, struct sw_real_job, submit), 0, SW_MAX_SECONDS},
    {SW_FIELD("gpus", SW_INT, struct sw_real_job, gpus), 0, SW_MAX_INT},
    {SW_FIELD("types", SW_TEXT, struct sw_real_job, type)},
    {SW_FIELD("profile", SW_TEXT, struct sw_real_job, profile)},
    {SW_FIELD("real_jct_s", SW_SECONDS, struct sw_real_job, jct_s), 0, SW_MAX_SECONDS},
    {SW_FIELD("real_starts", SW_INT, struct sw_real_job, starts), 0, SW_MAX_INT},
    {0},
};

struct sw_real_job *
sw_compare_read_jobs(const char *path, size_t *count, struct sw_arena *arena, struct sw_error *e)
{
	static const struct sw_table table = {.fields = job_fields,
	    .required = "job profile",
	    .strict = true,
	    .size = sizeof(struct sw_real_job)};
	struct sw_real_job *job = sw_rows_read(&table, path, count, arena, e);

	/* An imported job has one epoch, so its profile is "1:" and its run time. */
	for (size_t i = 0; i < *count; i++)
		sw_number_parse(job[i].profile + strlen("1:"), &job[i].run_s);
	return job;
}

/* At the same time, releases come first. */
static int
by_type_and_time(const void *pa, const void *pb)
{
	const struct gpu_change *a = pa, *b = pb;
	int order = sw_name_order(a->type, b->type);

	if (order != 0)
		return order;
	return a->time != b->time ? (a->time < b->time ? -1 : 1) : a->gpus - b->gpus;
}

static int
by_node_name(const void *pa, const void *pb)
{
	const struct inferred_node *a = pa, *b = pb;

	return strcmp(a->name, b->name);
}

/*
 * Returns two changes for each job, sorted. Types are ignored unless every job has one. The times
 * of a requeued job's runs are lost, so it gets a second of its own before the history begins.
 */
static struct gpu_change *
list_changes(const struct sw_real_job *job, size_t count)
{
	struct gpu_change *change = sw_alloc(2 * count, sizeof *change);
	bool typed = true;

	for (size_t i = 0; i < count; i++)
		typed &= job[i].type != NULL;
	for (size_t i = 0; i < count; i++) {
		const char *type = typed ? job[i].type : NULL;
		double end = job[i].starts == 1 ? job[i].submit + job[i].jct_s : -(double)i;
		double start = end - (job[i].starts == 1 ? job[i].run_s : 1);

		change[2 * i] = (struct gpu_change){type, start, job[i].gpus};
		change[2 * i + 1] = (struct gpu_change){type, end, -job[i].gpus};
	}
	sw_sort(change, 2 * count, sizeof *change, by_type_and_time);
	return change;
}

int
sw_compare_infer_cluster(
    const struct sw_real_job *job, size_t count, const char *path, struct sw_error *e)
{
	struct gpu_change *change = list_changes(job, count);
	struct inferred_node *node = NULL;
	struct sw_arena arena = {0};
	size_t nodes = 0;

	for (size_t i = 0; i < 2 * count;) {
		const char *type = change[i].type;
		double used = 0, peak = 0;

		for (; i < 2 * count && sw_name_order(change[i].type, type) == 0; i++)
			peak = fmax(peak, used += change[i].gpus);
		for (int n = 1; peak > 0; n++) {
			node = sw_rows_extend(node, nodes, sizeof *node, &arena);
			node[nodes++] = (struct inferred_node){type != NULL
				? sw_arena_printf(&arena, "%s-%d", type, n)
				: sw_arena_printf(&arena, "node%d", n),
			    type, (int)fmin(peak, SW_GPUS_PER_NODE)};
			peak -= SW_GPUS_PER_NODE;
		}
	}
	sw_sort(node, nodes, sizeof *node, by_node_name);

	int status = sw_table_write(node_fields, path, node, nodes, sizeof *node, e);

	sw_arena_free(&arena);
	free(change);
	return status;
}

/* Whether a's median or p95 wait is clearly longer than b's. */
static bool
waits_longer(const struct sw_metrics *a, const struct sw_metrics *b, double margin_s)
{
	return a->median_wait_s >
	    fmax(CLEARLY_LONGER * b->median_wait_s, b->median_wait_s + margin_s) ||
	    a->p95_wait_s > fmax(CLEARLY_LONGER * b->p95_wait_s, b->p95_wait_s + margin_s);
}

enum sw_verdict
sw_compare_verdict(const struct sw_metrics *ours, const struct sw_metrics *slurm, double margin_s)
{
	if (waits_longer(ours, slurm, margin_s))
		return SW_LOSES;
	return waits_longer(slurm, ours, margin_s) ? SW_GAINS : SW_SAME;
}

double
sw_compare_job_error_s(
    const struct sw_job_result *real, const struct sw_job_result *simulated, size_t count)
{
	double *error_s = sw_alloc(count, sizeof *error_s);
	size_t n = 0;

	for (size_t i = 0; i < count; i++)
		if (!isnan(simulated[i].finish - real[i].finish))
			error_s[n++] = rint(fabs(simulated[i].finish - real[i].finish));
	sw_report_sort(error_s, n);

	double median_s = sw_report_quantile(error_s, n, 0.5);

	free(error_s);
	return median_s;
}
