#include "status/lives.h"

#include <math.h>
#include <string.h>
#include <sys/stat.h>

#define COLUMN(name, type) SW_FIELD(#name, type, struct sw_job_life, name)
#define TIME(name, type) COLUMN(name, type), 0, SW_MAX_SECONDS

static const struct sw_field columns[] = {{COLUMN(job, SW_NAME)}, {COLUMN(user, SW_NAME)},
    {COLUMN(account, SW_NAME)}, {COLUMN(model, SW_NAME)}, {COLUMN(outcome, SW_NAME)},
    {COLUMN(ending, SW_TEXT)}, {COLUMN(exit_status, SW_NAME)}, {TIME(submit, SW_TIME)},
    {TIME(expected_start, SW_TIME)}, {TIME(start, SW_TIME)}, {TIME(finish, SW_TIME)},
    {TIME(held_s, SW_SECONDS)}, {TIME(run_s, SW_SECONDS)}, {TIME(limit_s, SW_SECONDS)},
    {COLUMN(gpu_seconds, SW_REAL), 0, SW_MAX_GPU_S}, {COLUMN(gpus, SW_INT), 0, SW_MAX_INT},
    {COLUMN(starts, SW_INT), 0, SW_MAX_INT}, {COLUMN(gpu_mem_gib, SW_REAL), 0, 1e9}, {0}};

static const struct sw_field readings[] = {{COLUMN(peak_gpu_mem_gib, SW_REAL), 0, 1e15},
    {COLUMN(peak_mem_gib, SW_REAL), 0, 1e15}, {COLUMN(gpu_util, SW_REAL), 0, 1e15},
    {COLUMN(idle_gpu_seconds, SW_REAL), 0, 1e15}, {0}};

#define NO_READINGS                                                                                \
	.peak_gpu_mem_gib = NAN, .peak_mem_gib = NAN, .gpu_util = NAN, .idle_gpu_seconds = NAN

static struct sw_job_life
completed(const struct sw_view *view, struct sw_job_life x)
{
	double end = isnan(x.finish) ? view->record.time : x.finish;

	x.wait_s = fmax(0, end - x.submit - x.held_s - x.run_s);
	x.late_s = x.start - x.expected_start;
	if (isnan(x.gpu_seconds))
		x.gpu_seconds = x.gpus * x.run_s;
	return x;
}

int
sw_lives_open_archive(struct sw_view *view, struct sw_reader *r, struct sw_error *e)
{
	const char *path = sw_state_path(&view->state, "archive.tsv");
	struct stat status;

	*r = (struct sw_reader){0};
	if (stat(path, &status) == -1 || status.st_size == 0)
		return 0;
	return sw_reader_open_strict(r, path, "job submit finish? run_s?", e) == -1 ? -1 : 1;
}

int
sw_lives_add_archived(
    struct sw_lives *lives, struct sw_view *view, const char *only, struct sw_error *e)
{
	struct sw_reader r;
	int got = sw_lives_open_archive(view, &r, e);

	sw_reader_bind(&r, columns);
	sw_reader_bind(&r, readings);
	while (got == 1 && (only == NULL || lives->count == 0)) {
		struct sw_job_life x = {.outcome = "finished",
		    .expected_start = NAN,
		    .start = NAN,
		    .finish = NAN,
		    .limit_s = NAN,
		    .gpu_seconds = NAN,
		    .gpu_mem_gib = NAN,
		    NO_READINGS};

		got = sw_reader_next(&r, &x, &view->state.arena, e);
		if (got == 1 && (only == NULL || strcmp(x.job, only) == 0))
			*SW_APPEND(lives->life, lives->count, &view->state.arena) =
			    completed(view, x);
	}
	sw_reader_close(&r);
	return got == -1 ? -1 : 0;
}

struct sw_job_life
sw_life_of(const struct sw_view *view, const struct sw_job *job)
{
	const struct sw_history_entry *row = sw_job_history_find(&view->history, job->name);
	struct sw_job_life x = {job->name, job->user, job->account, job->model,
	    .exit_status = sw_jobs_cell(&view->jobs, job, "exit_status"), .submit = job->submit,
	    .expected_start = row != NULL ? row->expected_start : NAN,
	    .start = row != NULL ? row->start : NAN,
	    .finish = job->status == SW_FINISHED ? job->finish : NAN, .held_s = job->held_s,
	    .run_s = sw_job_history_run_s(job, view->record.time),
	    .gpu_seconds = sw_job_history_gpu_s(&view->jobs, job, view->record.time),
	    .gpus = job->gpus, .starts = job->lease->starts, .gpu_mem_gib = job->shape.gpu_mem_gib,
	    NO_READINGS};
	struct sw_error ignored;

	for (const struct sw_field *f = readings; f->name != NULL; f++) {
		const char *cell = sw_jobs_cell(&view->jobs, job, f->name);

		if (cell != NULL && cell[0] != '\0')
			sw_field_parse_plain(f, cell, &x, NULL, &ignored);
	}
	return completed(view, x);
}

int
sw_lives_add_all(struct sw_lives *lives, struct sw_view *view, struct sw_error *e)
{
	size_t kept = 0;

	if (sw_lives_add_archived(lives, view, NULL, e) == -1)
		return -1;
	for (size_t i = 0; i < lives->count; i++)
		if (!isnan(lives->life[i].finish))
			lives->life[kept++] = lives->life[i];
	lives->count = kept;
	/* Slurm's jobs without GPUs have rows only for the CPUs that they hold. Ours with no
	 * user stand for withheld GPUs. */
	for (struct sw_job *job = view->jobs.job; job < view->jobs.job + view->jobs.count; job++)
		if (job->status != SW_FINISHED &&
		    (sw_state_local(&view->state) ? job->user != NULL : job->gpus > 0))
			*SW_APPEND(lives->life, lives->count, &view->state.arena) =
			    sw_life_of(view, job);
	return 0;
}
