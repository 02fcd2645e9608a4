#include "report/real_jobs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "table/rows.h"
#include "table/writer.h"

const char *const sw_steering_names[] = {NULL, "outside", "left-alone", "steered"};

/* GPUs are allocated, or with a negative number released. */
struct gpu_change {
	const char *type;
	double time;
	int gpus;
};

static const struct sw_field job_fields[] = {
    {SW_FIELD("job", SW_NAME, struct sw_real_job, name)},
    {SW_FIELD("user", SW_TEXT, struct sw_real_job, user)},
    {SW_FIELD("partition", SW_TEXT, struct sw_real_job, partition)},
    {SW_FIELD("qos", SW_TEXT, struct sw_real_job, qos)},
    {SW_FIELD("limit_s", SW_SECONDS, struct sw_real_job, limit_s), 0, SW_MAX_SECONDS},
    {SW_FIELD("account", SW_TEXT, struct sw_real_job, account)},
    {SW_FIELD("submit", SW_TIME, struct sw_real_job, submit), 0, SW_MAX_SECONDS},
    {SW_FIELD("gpus", SW_INT, struct sw_real_job, gpus), 0, SW_MAX_INT},
    {SW_FIELD("types", SW_TEXT, struct sw_real_job, type)},
    {SW_FIELD("req_types", SW_TEXT, struct sw_real_job, requested_type)},
    {SW_FIELD("profile", SW_TEXT, struct sw_real_job, profile)},
    {SW_FIELD("real_jct_s", SW_SECONDS, struct sw_real_job, jct_s), 0, SW_MAX_SECONDS},
    {SW_FIELD("real_starts", SW_INT, struct sw_real_job, starts), 0, SW_MAX_INT},
    {0},
};

int
sw_real_jobs_read(
    struct sw_real_jobs *jobs, const char *trace, struct sw_arena *arena, struct sw_error *e)
{
	static const struct sw_table table = {.fields = job_fields,
	    .required = "job profile",
	    .strict = true,
	    .size = sizeof(struct sw_real_job)};

	jobs->trace = trace;
	jobs->job = sw_rows_read(&table, trace, &jobs->count, arena, e);
	for (size_t i = 0; i < jobs->count; i++) {
		struct sw_real_job *job = &jobs->job[i];
		double most = exp2(ceil(log2(fmax(job->gpus, 1))));

		job->width = most <= 2 ? sw_arena_printf(arena, "%.0f", most)
				       : sw_arena_printf(arena, "%.0f-%.0f", most / 2 + 1, most);
		/* An imported job has one epoch, so its profile is "1:" and its run time. */
		sw_number_parse(job->profile + strlen("1:"), &job->run_s);
		sw_index_add(&jobs->index, job->name, i);
	}
	return jobs->job != NULL ? 0 : -1;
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
sw_real_jobs_infer_cluster(const struct sw_real_jobs *jobs, const char *path, struct sw_error *e)
{
	size_t count = jobs->count;
	struct sw_writer w = sw_writer_to(path);
	struct gpu_change *change = list_changes(jobs->job, count);

	sw_writef(&w, "node\tgpus\ttype\n");
	for (size_t i = 0; i < 2 * count;) {
		const char *type = change[i].type;
		double used = 0, peak = 0;

		for (; i < 2 * count && sw_name_order(change[i].type, type) == 0; i++)
			peak = fmax(peak, used += change[i].gpus);
		for (int n = 1; peak > 0; n++) {
			sw_writef(&w, "%s%s%d\t%.0f\t%s\n", type != NULL ? type : "node",
			    type != NULL ? "-" : "", n, fmin(peak, SW_GPUS_PER_NODE),
			    type != NULL ? type : "");
			peak -= SW_GPUS_PER_NODE;
		}
	}
	free(change);
	return sw_writer_close(&w, e);
}

int
sw_real_jobs_write_free(const struct sw_real_jobs *jobs, const char *path, struct sw_error *e)
{
	struct sw_writer w = {0};
	struct sw_reader r;
	int status = -1;

	if (sw_reader_open_strict(&r, jobs->trace, "job", e) == -1 ||
	    sw_writer_open(&w, path, e) == -1)
		goto out;
	sw_put_row(&w, r.header, r.columns);
	for (size_t i = 0; (status = sw_reader_next(&r, NULL, NULL, e)) == 1; i++) {
		for (size_t c = 0; c < r.columns; c++)
			sw_put_text(&w,
			    strcmp(r.header[c], "types") == 0 ? jobs->job[i].requested_type
							      : r.cell[c]);
		sw_put_end(&w);
	}
	if (status == 0)
		status = sw_writer_close(&w, e);
out:
	sw_writer_abandon(&w);
	sw_reader_close(&r);
	return status;
}

static bool
is_usable(const struct sw_real_jobs *jobs, bool free_types, const struct sw_pool *pool)
{
	for (const struct sw_real_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		const char *type = free_types ? job->requested_type : job->type;

		if (job->gpus <= pool->up && (type == NULL || sw_name_order(type, pool->type) == 0))
			return true;
	}
	return false;
}

void
sw_real_jobs_drop_unusable(
    const struct sw_real_jobs *jobs, bool free_types, struct sw_cluster *cluster)
{
	bool *usable = sw_alloc((size_t)cluster->pools, sizeof *usable), any = false;
	size_t kept = 0;

	for (int pool = 0; pool < cluster->pools; pool++)
		any |= usable[pool] = is_usable(jobs, free_types, &cluster->pool[pool]);
	/* If only nodes without a type are left, the simulator lets every job use them. */
	for (size_t i = 0; i < cluster->nodes; i++) {
		struct sw_node node = cluster->node[i];

		if (node.state == SW_UP && (any ? usable[node.pool] : node.type == NULL))
			cluster->node[kept++] = node;
	}
	cluster->nodes = kept;
	sw_cluster_index(cluster);
	free(usable);
}
