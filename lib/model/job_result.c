#include "model/job_result.h"

#include <math.h>
#include <stdlib.h>

#include "table/reader.h"
#include "table/writer.h"

#define MAX_GPU_S ((double)SW_MAX_INT * SW_MAX_SECONDS)
#define RESULT(name, type, member) SW_FIELD(name, type, struct sw_job_result, member)

const struct sw_field sw_job_result_fields[] = {
    {RESULT("job", SW_NAME, job)},
    {RESULT("submit", SW_TIME, submit), 0, SW_MAX_SECONDS},
    {RESULT("gpus", SW_INT, gpus), 0, SW_MAX_INT},
    {RESULT("start", SW_TIME, start), 0, SW_MAX_SECONDS},
    {RESULT("finish", SW_TIME, finish), 0, SW_MAX_SECONDS},
    {RESULT("jct_s", SW_SECONDS, jct_s), 0, SW_MAX_SECONDS},
    {RESULT("wait_s", SW_SECONDS, wait_s), 0, SW_MAX_SECONDS},
    {RESULT("alone_s", SW_SECONDS, alone_s), 1e-6, SW_MAX_SECONDS},
    {RESULT("starts", SW_INT, starts), 0, SW_MAX_INT},
    {RESULT("user", SW_NAME, user)},
    {RESULT("account", SW_NAME, account)},
    {RESULT("model", SW_NAME, model)},
    {RESULT("run", SW_NAME, run)},
    {RESULT("cluster_gpus", SW_INT, cluster_gpus), 0, SW_MAX_INT},
    {RESULT("round_s", SW_SECONDS, round_s), 0, SW_MAX_SECONDS},
    {RESULT("restart_s", SW_SECONDS, restart_s), 0, SW_MAX_SECONDS},
    {RESULT("held_s", SW_SECONDS, held_s), 0, SW_MAX_SECONDS},
    {RESULT("gang_gpu_s", SW_REAL, gang_gpu_s), 0, MAX_GPU_S},
    {RESULT("split_gpu_s", SW_REAL, split_gpu_s), 0, MAX_GPU_S},
    {RESULT("work_gpu_s", SW_REAL, work_gpu_s), 0, MAX_GPU_S},
    {0},
};

struct sw_job_result *
sw_job_results_add(struct sw_job_results *results)
{
	results->row =
	    sw_grow(results->row, &results->room, results->count + 1, sizeof *results->row);
	results->row[results->count] = (struct sw_job_result){.start = NAN,
	    .finish = NAN,
	    .jct_s = NAN,
	    .wait_s = NAN,
	    .round_s = 1,
	    .work_gpu_s = NAN,
	    .gang_gpu_s = NAN,
	    .split_gpu_s = NAN};
	return &results->row[results->count++];
}

/* Checks a row, and fills in the optional columns. Returns 1 or -1, like sw_reader_next. */
static int
fill_defaults(struct sw_job_result *r, const struct sw_reader *reader, struct sw_error *e)
{
	if (r->finish < r->submit)
		return sw_reader_fail(
		    reader, e, "finish: %.15g is before submit, %.15g", r->finish, r->submit);
	if (r->split_gpu_s > r->gang_gpu_s)
		return sw_reader_fail(reader, e,
		    "split_gpu_s: %.15g is more than gang_gpu_s, %.15g", r->split_gpu_s,
		    r->gang_gpu_s);
	if (r->run == NULL)
		r->run = reader->lines.name;
	if (isnan(r->work_gpu_s))
		r->work_gpu_s = r->alone_s * r->gpus;
	r->jct_s = r->finish - r->submit;
	if (isnan(r->wait_s) && !isnan(r->jct_s))
		r->wait_s = fmax(0, r->jct_s - r->held_s - r->alone_s);
	return 1;
}

int
sw_job_results_read(struct sw_job_results *results, const char *path, struct sw_error *e)
{
	struct sw_index earlier = {0}, seen = {0};
	struct sw_reader r;
	int got = sw_reader_open(&r, path, "job submit gpus finish? alone_s cluster_gpus", e) == -1
	    ? -1
	    : 1;

	for (size_t i = 0; i < results->count; i++)
		sw_index_add(&earlier, results->row[i].run, i);
	sw_reader_bind(&r, sw_job_result_fields);
	if (got == 1)
		sw_reader_name_unknown(&r, NULL);
	while (got == 1) {
		struct sw_job_result *row = sw_job_results_add(results);

		if ((got = sw_reader_next(&r, row, &results->arena, e)) != 1 ||
		    (got = fill_defaults(row, &r, e)) != 1) {
			results->count--;
			break;
		}
		while (sw_index_find(&earlier, row->run) != SW_NONE)
			row->run =
			    sw_arena_printf(&results->arena, "%s (%s)", row->run, r.lines.name);

		size_t first = sw_index_add(&seen,
		    sw_arena_printf(&results->arena, "%s\t%s", row->run, row->job), r.lines.number);

		if (first != r.lines.number)
			got = sw_reader_fail(
			    &r, e, "job: '%.80s' is repeated from line %zu", row->job, first);
	}
	sw_index_free(&earlier);
	sw_index_free(&seen);
	sw_reader_close(&r);
	return got;
}

int
sw_job_results_write(const struct sw_job_results *results, const char *path, struct sw_error *e)
{
	return sw_table_write(
	    sw_job_result_fields, path, results->row, results->count, sizeof *results->row, e);
}

void
sw_job_results_free(struct sw_job_results *results)
{
	free(results->row);
	sw_arena_free(&results->arena);
	*results = (struct sw_job_results){0};
}
