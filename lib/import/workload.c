#include "import/workload.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "base/number.h"
#include "model/job.h"
#include "model/trajectory.h"
#include "table/reader.h"
#include "table/writer.h"

#define RESOLUTION_S 1e-3 /* times are rounded to this */
/* Batch systems write a huge number for no limit, such as 2^31 - 1 seconds or minutes. */
#define LONGEST_LIMIT_S (10 * 365 * 86400.0)

const struct sw_workload_job sw_workload_blank = {.submit = NAN,
    .gpus = NAN,
    .run_s = NAN,
    .limit_s = NAN,
    .weight = NAN,
    .real_jct_s = NAN,
    .real_starts = NAN,
    .preemptible = true};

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

/* Most jobs repeat a few names and requests, so each is kept once. */
static const char *
intern(struct sw_import *im, const char *text)
{
	size_t i = sw_index_find(&im->texts, text), count = im->texts.count;

	if (i != SW_NONE)
		return im->text[i];
	text = sw_arena_text(&im->arena, text);
	sw_index_add(&im->texts, text, count);
	return *SW_APPEND(im->text, count, &im->arena) = text;
}

void
sw_workload_keep_text(struct sw_import *im, struct sw_workload_job *job)
{
	job->name = sw_arena_text(&im->arena, job->name);
	for (const struct sw_field *c = &columns[1]; c < columns + SW_COUNT(columns); c++) {
		const char **text = (const char **)((char *)job + c->offset);

		if (c->type == SW_NAME && *text != NULL)
			*text = **text != '\0' ? intern(im, *text) : NULL;
	}
}

static const char *
unique_name(struct sw_import *im, const char *name, size_t line)
{
	size_t number = im->names.count;

	if (name == NULL || name[0] == '\0')
		name = sw_arena_printf(&im->arena, "j%04zu", im->rows);
	if (sw_index_find(&im->names, name) != SW_NONE)
		sw_import_note(im, line, "the job's name is taken, so '@' and the line are added");
	while (sw_index_add(&im->names, name, number) != number)
		name = sw_arena_printf(&im->arena, "%s@%zu", name, line);
	return name;
}

static struct sw_workload_job
copy_job(struct sw_import *im, const struct sw_workload_job *job, size_t line)
{
	struct sw_workload_job copy = *job;

	sw_workload_keep_text(im, &copy);
	copy.name = unique_name(im, copy.name, line);
	copy.gpus = ceil(job->gpus);
	copy.limit_s = job->limit_s >= RESOLUTION_S && job->limit_s <= LONGEST_LIMIT_S
	    ? sw_number_round(job->limit_s, 3)
	    : NAN;
	copy.weight = job->weight >= 0 ? job->weight : NAN;
	copy.preemptible &= im->opt.preemptible;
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
sw_workload_add(
    struct sw_import *im, const struct sw_workload_job *job, size_t line, struct sw_error *e)
{
	double run_s = job->regimes.count > 0
	    ? sw_trajectory_seconds(&job->regimes, &job->profile, 0)
	    : job->run_s;
	const char *reason = skip_reason(job, run_s);

	if (reason != NULL) {
		sw_import_skip(im, line, reason);
		return 0;
	}
	if (fmax(job->submit, run_s) > SW_MAX_SECONDS)
		return sw_import_fail(im, line, e, "a time is over %g seconds", SW_MAX_SECONDS);
	if (job->gpus > SW_MAX_INT)
		return sw_import_fail(im, line, e, "gpus: %g is over %g", job->gpus, SW_MAX_INT);
	if (im->jobs == SW_MAX_ROWS)
		return sw_import_fail(im, line, e, "more than %d jobs", SW_MAX_ROWS);
	if (job->gpus != ceil(job->gpus))
		sw_import_note(im, line, "a part of a GPU is rounded up");
	*SW_PUSH(im->job, im->jobs, im->job_room) = copy_job(im, job, line);
	return 0;
}

static int
by_submission(const void *pa, const void *pb)
{
	const struct sw_workload_job *a = pa, *b = pb;

	return a->submit != b->submit ? SW_ORDER(a->submit, b->submit)
				      : sw_name_order(a->name, b->name);
}

/* Whether any job has more than the default in this column. */
static bool
is_used(const struct sw_import *im, const struct sw_field *column)
{
	if (column->type == SW_PAIRS || column <= &columns[2])
		return true;
	for (size_t i = 0; i < im->jobs; i++) {
		const void *member = (const char *)&im->job[i] + column->offset;

		if (column->type == SW_NAME       ? *(const char *const *)member != NULL
			: column->type == SW_BOOL ? !*(const bool *)member
			: column->type == SW_WORD ? *(const int *)member != SW_NO_MODE
						  : !isnan(*(const double *)member))
			return true;
	}
	return false;
}

int
sw_workload_write(struct sw_import *im, struct sw_error *e)
{
	struct sw_field used[SW_COUNT(columns) + 1] = {0};
	struct sw_workload_job *job = im->job;

	if (im->jobs == 0 && im->rows > 0)
		return sw_fail(e, "%s: no row is a job that can be run", sw_import_file(im));
	sw_sort(job, im->jobs, sizeof *job, by_submission);
	im->origin = im->jobs > 0 ? job[0].submit : 0;
	for (size_t i = 0; i < im->jobs; i++)
		job[i].submit = sw_number_round(job[i].submit - im->origin, 3);
	for (size_t c = 0, n = 0; c < SW_COUNT(columns); c++)
		if (is_used(im, &columns[c]))
			used[n++] = columns[c];
	return sw_table_write(used, im->opt.output, job, im->jobs, sizeof *job, e);
}
