#include "import/workload.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "model/job.h"
#include "model/trajectory.h"
#include "table/reader.h"
#include "table/writer.h"

#define RESOLUTION_S 1e-3 /* times are rounded to this */

const struct sw_workload_job sw_workload_blank = {.submit = NAN,
    .gpus = NAN,
    .run_s = NAN,
    .limit_s = NAN,
    .weight = NAN,
    .real_jct_s = NAN,
    .real_starts = NAN};

const char *
sw_workload_outcome(const char *word)
{
	static const struct {
		const char *outcome, *start[7];
	} kinds[] = {
	    {"done", {"done", "completed", "pass", "succe"}},
	    {"cancelled", {"cancel", "killed", "preempted"}},
	    {"failed", {"fail", "timeout", "node_fail", "boot_fail", "out_of_me", "deadline"}},
	};

	for (size_t i = 0; word != NULL && i < SW_COUNT(kinds); i++)
		for (const char *const *start = kinds[i].start; *start != NULL; start++)
			if (strncasecmp(word, *start, strlen(*start)) == 0)
				return kinds[i].outcome;
	return NULL;
}

static const char *
skip_reason(const struct sw_workload_job *job, double run_s)
{
	if (!(job->submit >= 0))
		return "the submit time is unknown";
	if (!(job->gpus > 0))
		return "the job has no GPUs, or their number is unknown";
	if (!(run_s >= RESOLUTION_S))
		return "the run time is 0 or unknown";
	return NULL;
}

static const char *
copy_text(struct sw_import *im, const char *text)
{
	return text == NULL || text[0] == '\0' ? NULL : sw_arena_text(&im->arena, text);
}

static const char *
unique_name(struct sw_workload *workload, struct sw_import *im, const char *wanted, size_t line)
{
	const char *name = copy_text(im, wanted);

	if (name == NULL)
		name = sw_arena_printf(&im->arena, "j%04zu", im->rows);
	if (sw_index_find(&workload->names, name) != SW_NONE)
		sw_import_note(im, line, "the job's name is taken, so '@' and the line are added");
	while (sw_index_add(&workload->names, name, workload->count) != workload->count)
		name = sw_arena_printf(&im->arena, "%s@%zu", name, line);
	return name;
}

static struct sw_workload_job
copy_job(struct sw_import *im, const struct sw_workload_job *job)
{
	struct sw_workload_job copy = *job;

	copy.user = copy_text(im, job->user);
	copy.account = copy_text(im, job->account);
	copy.model = copy_text(im, job->model);
	copy.label = copy_text(im, job->label);
	copy.types = copy_text(im, job->types);
	copy.req_types = copy_text(im, job->req_types);
	copy.partition = copy_text(im, job->partition);
	copy.qos = copy_text(im, job->qos);
	copy.tres = copy_text(im, job->tres);
	copy.outcome = copy_text(im, job->outcome);
	copy.gpus = ceil(job->gpus);
	copy.limit_s = job->limit_s >= RESOLUTION_S ? sw_number_round(job->limit_s, 3) : NAN;
	copy.weight = job->weight >= 0 ? job->weight : NAN;
	copy.preemptible = im->opt.preemptible;
	if (job->regimes.count > 0) {
		copy.profile = sw_pairs_copy(&im->arena, job->profile.pair, job->profile.count);
		copy.regimes = sw_pairs_copy(&im->arena, job->regimes.pair, job->regimes.count);
	} else {
		copy.profile = sw_pairs_copy(
		    &im->arena, &(struct sw_pair){1, sw_number_round(job->run_s, 3)}, 1);
		copy.regimes = sw_pairs_copy(&im->arena, &(struct sw_pair){1, 1}, 1);
	}
	/* A policy sees the profile only of a job that declares its epochs. */
	copy.epochs = im->opt.reveal ? sw_trajectory_epochs(&copy.regimes) : NAN;
	copy.mode = im->opt.reveal ? job->mode : SW_NO_MODE;
	return copy;
}

int
sw_workload_add(struct sw_workload *workload, struct sw_import *im,
    const struct sw_workload_job *job, size_t line, struct sw_error *e)
{
	double run_s = job->regimes.count > 0
	    ? sw_trajectory_seconds(&job->regimes, &job->profile, 0)
	    : job->run_s;
	const char *reason = skip_reason(job, run_s), *file = sw_import_file(im);

	if (reason != NULL) {
		sw_import_skip(im, line, reason);
		return 0;
	}
	if (fmax(fmax(job->submit, run_s), job->limit_s) > SW_MAX_SECONDS)
		return sw_fail(e, "%s:%zu: a time is over %g seconds", file, line, SW_MAX_SECONDS);
	if (job->gpus > SW_MAX_INT)
		return sw_fail(e, "%s:%zu: gpus: %g is over %g", file, line, job->gpus, SW_MAX_INT);
	if (workload->count == SW_MAX_ROWS)
		return sw_fail(e, "%s:%zu: more than %d jobs", file, line, SW_MAX_ROWS);
	if (job->gpus != ceil(job->gpus))
		sw_import_note(im, line, "a part of a GPU is rounded up");

	struct sw_workload_job copy = copy_job(im, job);

	copy.name = unique_name(workload, im, job->name, line);
	workload->job = sw_grow(workload->job, &workload->room, workload->count + 1, sizeof copy);
	workload->job[workload->count++] = copy;
	return 0;
}

static int
by_submission(const void *pa, const void *pb)
{
	const struct sw_workload_job *a = pa, *b = pb;

	if (a->submit != b->submit)
		return a->submit < b->submit ? -1 : 1;
	return sw_name_order(a->name, b->name);
}

#define COLUMN(name, type, member) SW_FIELD(name, type, struct sw_workload_job, member)

static const struct sw_field columns[] = {
    {COLUMN("job", SW_NAME, name)},
    {COLUMN("submit", SW_TIME, submit)},
    {COLUMN("gpus", SW_REAL, gpus)},
    {COLUMN("user", SW_NAME, user)},
    {COLUMN("account", SW_NAME, account)},
    {COLUMN("model", SW_NAME, model)},
    {COLUMN("weight", SW_REAL, weight)},
    {COLUMN("limit_s", SW_SECONDS, limit_s)},
    {COLUMN("preemptible", SW_BOOL, preemptible)},
    {COLUMN("mode", SW_WORD, mode), .words = sw_mode_words},
    {COLUMN("epochs", SW_REAL, epochs)},
    {COLUMN("profile", SW_PAIRS, profile)},
    {COLUMN("regimes", SW_PAIRS, regimes)},
    {COLUMN("speeds", SW_NAME, speeds)},
    {COLUMN("types", SW_NAME, types)},
    {COLUMN("partition", SW_NAME, partition)},
    {COLUMN("qos", SW_NAME, qos)},
    {COLUMN("tres", SW_NAME, tres)},
    {COLUMN("outcome", SW_NAME, outcome)},
    {COLUMN("real_jct_s", SW_SECONDS, real_jct_s)},
    {COLUMN("real_starts", SW_REAL, real_starts)},
    {COLUMN("name", SW_NAME, label)},
    {COLUMN("req_types", SW_NAME, req_types)},
};

/* Whether any job has more than the default in this column. */
static bool
is_used(const struct sw_workload *workload, const struct sw_field *column)
{
	if (column->type == SW_PAIRS || column <= &columns[2])
		return true;
	for (size_t i = 0; i < workload->count; i++) {
		const void *member = (const char *)&workload->job[i] + column->offset;

		if (column->type == SW_NAME       ? *(const char *const *)member != NULL
			: column->type == SW_BOOL ? !*(const bool *)member
			: column->type == SW_WORD ? *(const int *)member != SW_NO_MODE
						  : !isnan(*(const double *)member))
			return true;
	}
	return false;
}

int
sw_workload_write(struct sw_workload *workload, const struct sw_import *im, struct sw_error *e)
{
	struct sw_field used[SW_COUNT(columns) + 1] = {0};
	struct sw_workload_job *job = workload->job;

	if (workload->count == 0 && im->rows > 0)
		return sw_fail(e, "%s: no row is a job that can be run", sw_import_file(im));
	sw_sort(job, workload->count, sizeof *job, by_submission);
	for (size_t i = workload->count; i-- > 0;)
		job[i].submit = sw_number_round(job[i].submit - job[0].submit, 3);
	for (size_t c = 0, n = 0; c < SW_COUNT(columns); c++)
		if (is_used(workload, &columns[c]))
			used[n++] = columns[c];
	return sw_table_write(used, im->opt.output, job, workload->count, sizeof *job, e);
}

void
sw_workload_free(struct sw_workload *workload)
{
	free(workload->job);
	sw_index_free(&workload->names);
	*workload = (struct sw_workload){0};
}
