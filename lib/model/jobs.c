#include "model/jobs.h"

#include <stdlib.h>
#include <string.h>

#include "model/columns.h"
#include "model/scaling.h"
#include "model/shape.h"
#include "model/trajectory.h"
#include "table/reader.h"
#include "table/writer.h"

struct sw_job *
sw_jobs_add(struct sw_jobs *jobs)
{
	jobs->job = sw_grow(jobs->job, &jobs->room, jobs->count + 1, sizeof *jobs->job);
	jobs->job[jobs->count] = sw_job_default;
	return &jobs->job[jobs->count++];
}

static int
by_submission(const void *a, const void *b)
{
	return sw_job_order(a, b);
}

void
sw_jobs_index(struct sw_jobs *jobs)
{
	sw_sort(jobs->job, jobs->count, sizeof *jobs->job, by_submission);
	sw_index_free(&jobs->index);
	for (size_t i = 0; i < jobs->count; i++)
		sw_index_add(&jobs->index, jobs->job[i].name, i);
}

static int
by_rank(const void *a, const void *b)
{
	return sw_job_rank_order(*(struct sw_job *const *)a, *(struct sw_job *const *)b);
}

void
sw_jobs_by_rank(struct sw_job **list, size_t count)
{
	sw_sort(list, count, sizeof(struct sw_job *), by_rank);
}

void
sw_jobs_clear_matrix(struct sw_jobs *jobs, int window)
{
	free(jobs->matrix);
	jobs->matrix = sw_alloc(jobs->count, (size_t)window);
	jobs->window = window;
}

struct sw_job *
sw_jobs_find(const struct sw_jobs *jobs, const char *name)
{
	size_t i = sw_index_find(&jobs->index, name);

	return i == SW_NONE ? NULL : &jobs->job[i];
}

const char *
sw_jobs_cell(const struct sw_jobs *jobs, const struct sw_job *job, const char *column)
{
	const char *cell = job->row;

	for (size_t c = 0; c < jobs->columns && cell != NULL; c++, cell += strlen(cell) + 1)
		if (strcmp(jobs->header[c], column) == 0)
			return cell;
	return NULL;
}

static int
check_values(struct sw_job *job, struct sw_error *e)
{
	if (job->finish < job->submit)
		return sw_fail(
		    e, "finish: %.15g is before submit, %.15g", job->finish, job->submit);
	if (job->profile.count > SW_MAX_SIZES)
		return sw_fail(e, "profile: more than %d batch sizes", SW_MAX_SIZES);
	for (size_t i = 0; i < job->profile.count; i++)
		if (sw_pairs_find(&job->profile, job->profile.pair[i].batch) !=
		    &job->profile.pair[i])
			return sw_fail(
			    e, "profile: batch size %d is repeated", job->profile.pair[i].batch);
	if (job->forecast.regimes.count > 0 && job->forecast.epoch_s.count == 0)
		return sw_fail(e, "epoch_s: a forecast needs its epoch times");
	if (sw_shape_check(job, e) == -1 || sw_job_check_conditions(job, e) == -1)
		return -1;
	return sw_gpus_check(&job->place, e);
}

int
sw_jobs_check(struct sw_job *job, struct sw_error *e)
{
	struct sw_arena arena = {0};
	int status = check_values(job, e);
	struct sw_job copy = *job;

	if (status == 0)
		status = sw_scaling_parse(&copy, &arena, e);
	sw_arena_free(&arena);
	return status;
}

static int
read_rows(struct sw_jobs *jobs, struct sw_reader *r, struct sw_error *e)
{
	struct sw_job *job = sw_jobs_add(jobs);
	int got;

	for (; (got = sw_reader_next_kept(r, job, &job->row, &jobs->arena, e)) == 1;
	     job = sw_jobs_add(jobs)) {
		job->line = r->lines.number;

		size_t first = sw_index_add(&jobs->index, job->name, job->line);

		if (first != job->line)
			return sw_reader_fail(
			    r, e, "job: '%.80s' is repeated from line %zu", job->name, first);
		if (check_values(job, e) == -1 || sw_scaling_parse(job, &jobs->arena, e) == -1)
			return sw_fail_in(e, "%s:%zu", jobs->file, job->line);
	}
	sw_job_free(&jobs->job[--jobs->count]);
	return got;
}

static bool
is_later_round(const char *name)
{
	return name[0] == 'r' && name[1] >= '1' && name[1] <= '9' &&
	    name[1 + strspn(name + 1, "0123456789")] == '\0';
}

/* Whether the column is one that traces and the executors add. */
static bool
is_added(const char *column)
{
	static const char *const others[] = {"regimes", "declared_profile", "unseen_s", "tres",
	    "req_types", "real_jct_s", "real_starts", "partition", "qos", "start", "expected_start",
	    "slurm_id", "slurm_reason", "unmodelled", "ending", "backfill_start", "slurm_start",
	    "gpu_seconds", "exit_status", "peak_gpu_mem_gib", "peak_mem_gib", "gpu_util",
	    "idle_gpu_seconds", "launch_s", "stop_s", "measured_restart_s", "round_s", "rounds",
	    "begin"};

	for (size_t i = 0; i < SW_COUNT(others); i++)
		if (strcmp(column, others[i]) == 0)
			return true;
	return false;
}

static bool
is_added_or_output(const char *column)
{
	return is_added(column) || sw_column_find(~0U, column) != NULL || is_later_round(column);
}

int
sw_jobs_read(struct sw_jobs *jobs, const char *path, enum sw_stage stage, struct sw_error *e)
{
	struct sw_reader r;
	int status = sw_reader_open(&r, path, sw_columns_required(stage), e);

	*jobs = (struct sw_jobs){0};
	if (status == 0) {
		for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
			if (c->readers & stage)
				sw_reader_bind(&r, c->fields);
		r.is_known = is_added_or_output;
		/* Later stages would only repeat it. A table with `basis` has been down the pipe.
		 */
		if ((stage & ~SW_INPUT) == SW_PREDICT)
			sw_reader_name_unknown(&r,
			    sw_reader_column(&r, "basis") != SW_NONE ? is_added_or_output
								     : is_added);
		jobs->file = sw_arena_text(&jobs->arena, r.lines.name);
		jobs->columns = r.columns;
		jobs->header = sw_arena_alloc(&jobs->arena, r.columns * sizeof *jobs->header);
		for (size_t c = 0; c < r.columns; c++)
			jobs->header[c] = sw_arena_text(&jobs->arena, r.header[c]);
		status = read_rows(jobs, &r, e);
	}
	if (status == 0)
		sw_jobs_index(jobs);
	sw_reader_close(&r);
	return status;
}

/* Where an output column's cells come from: a field, else a round after r0, else the input. */
struct source {
	const char *name;
	const struct sw_field *field;
	int round;
	size_t column;
};

/* Appends a column of a stage, with the rest of the matrix behind r0. */
static size_t
add_field(struct source *source, size_t n, const struct sw_field *field, int window)
{
	source[n++] = (struct source){.name = field->name, .field = field};
	for (int t = 1; t < window && strcmp(field->name, "r0") == 0; t++)
		source[n++] = (struct source){.round = t};
	return n;
}

/* Whether any job differs from the default in this field. A list differs by its address. */
static bool
in_use(const struct sw_jobs *jobs, const struct sw_field *f)
{
	size_t size = f->type == SW_BOOL                ? sizeof(bool)
	    : f->type == SW_INT || f->type == SW_WORD   ? sizeof(int)
	    : f->type == SW_NAME || f->type == SW_PAIRS ? sizeof(char *)
							: sizeof(double);

	for (size_t i = 0; i < jobs->count; i++)
		if (memcmp((const char *)&jobs->job[i] + f->offset,
			(const char *)&sw_job_default + f->offset, size) != 0)
			return true;
	return false;
}

static struct source *
choose_sources(const struct sw_jobs *jobs, unsigned stages, size_t *count)
{
	struct sw_index present = {0};
	size_t n = 0, room = jobs->columns + (size_t)jobs->window;

	for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
		for (const struct sw_field *f = c->fields; f->name != NULL; f++)
			room++;

	struct source *source = sw_alloc(room, sizeof *source);

	for (size_t c = 0; c < jobs->columns; c++) {
		const struct sw_field *field = sw_column_find(stages, jobs->header[c]);

		sw_index_add(&present, jobs->header[c], c);
		if (field != NULL)
			n = add_field(source, n, field, jobs->window);
		else if (!(stages & SW_SOLVE) || !is_later_round(jobs->header[c]))
			source[n++] = (struct source){.name = jobs->header[c], .column = c};
	}
	for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
		for (const struct sw_field *f = c->fields; f->name != NULL; f++)
			if ((c->writers & stages) && (!c->sparse || in_use(jobs, f)) &&
			    sw_index_add(&present, f->name, room + n) == room + n)
				n = add_field(
				    source, n, sw_column_find(stages, f->name), jobs->window);
	sw_index_free(&present);
	*count = n;
	return source;
}

static void
write_row(struct sw_writer *w, const struct sw_jobs *jobs, size_t i, const struct source *source,
    size_t count)
{
	const struct sw_job *job = &jobs->job[i];
	const char *cell = job->row;
	size_t column = 0;

	for (const struct source *s = source; s < source + count; s++) {
		if (s->field != NULL) {
			sw_put_field(w, s->field, job);
		} else if (s->round > 0) {
			sw_write(w, jobs->matrix[i * jobs->window + s->round] ? "\t1" : "\t0", 2);
		} else {
			for (; cell != NULL && column < s->column; column++)
				cell += strlen(cell) + 1;
			sw_put_text(w, cell);
		}
	}
	sw_put_end(w);
}

int
sw_jobs_write(const struct sw_jobs *jobs, const char *path, unsigned stages, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(path);
	size_t count;

	struct source *source = choose_sources(jobs, stages, &count);

	for (size_t c = 0; c < count; c++)
		if (source[c].round > 0)
			sw_writef(&w, "\tr%d", source[c].round);
		else
			sw_put_text(&w, source[c].name);
	sw_put_end(&w);
	for (size_t i = 0; i < jobs->count; i++)
		write_row(&w, jobs, i, source, count);
	free(source);
	return sw_writer_close(&w, e);
}

void
sw_jobs_shed(struct sw_jobs *jobs, bool keep_forecasts)
{
	sw_index_free(&jobs->index);
	for (size_t i = 0; i < jobs->count && !keep_forecasts; i++) {
		sw_pairs_free(&jobs->job[i].forecast.regimes);
		sw_pairs_free(&jobs->job[i].forecast.epoch_s);
	}
}

void
sw_jobs_free(struct sw_jobs *jobs)
{
	for (size_t i = 0; i < jobs->count; i++)
		sw_job_free(&jobs->job[i]);
	free(jobs->job);
	free(jobs->matrix);
	free(jobs->price);
	free(jobs->orphan);
	sw_lastplan_free(&jobs->last);
	sw_index_free(&jobs->index);
	sw_arena_free(&jobs->arena);
	sw_arena_free(&jobs->notes);
	*jobs = (struct sw_jobs){0};
}
