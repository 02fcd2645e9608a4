#include "slurm-parse/sacct.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "table/field.h"

#define COMMAND                                                                                    \
	"sacct -a -D -P -o JobID,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,"      \
	"Elapsed,Timelimit,ReqTRES,AllocTRES"

enum { JOB, RAW_ID, USER, UID, ACCOUNT, PARTITION, QOS, STATE, SUBMIT, ELIGIBLE, START, END };
enum { LIMIT = END + 1, REQ_TRES, ALLOC_TRES, COMMENT, LABEL, ELAPSED, ELAPSED_RAW, GRES, CPUS };

/* TimelimitRaw is in minutes, as a bare duration is. */
const char *const sw_sacct_fields[] = {"JobID/JobIDRaw", "JobIDRaw", "User/UID", "UID", "Account",
    "Partition", "QOS", "State", "Submit", "Eligible", "Start", "End", "Timelimit/TimelimitRaw",
    "ReqTRES", "AllocTRES", "Comment", "JobName", "/Elapsed", "/ElapsedRaw", "/AllocGRES/ReqGRES",
    "/AllocCPUS/NCPUS", NULL};

int
sw_sacct_open(struct sw_listing *l, const char *path, const char *required, struct sw_error *e)
{
	if (sw_listing_open(l, path, sw_sacct_fields, required, COMMAND, e) == 0)
		return 0;
	if (l->delimiter != NULL && l->delimiter[0] == '{')
		return sw_fail(e, "%s: this is JSON, as from sacct --json; make the dump with %s",
		    l->name, COMMAND);
	return -1;
}

bool
sw_sacct_has_requests(const struct sw_listing *l)
{
	return l->place[REQ_TRES] != SW_NONE;
}

/* Slurm ends a job soon after its limit, unless OverTimeLimit allows more. */
bool
sw_sacct_is_runaway(const struct sw_sacct_row *row, double run_s)
{
	double limit_s = row->job.limit_s;
	bool open = row->open || sw_list_has("RUNNING,R", row->state);

	return open && run_s > (limit_s > 0 ? limit_s + fmax(limit_s, 86400) : 60 * 86400);
}

bool
sw_sacct_may_run_again(const struct sw_sacct_row *row)
{
	return sw_list_has_prefix_of(
	    "BOOT_FAIL,NODE_FAIL,PREEMPTED,REQUEUE,RESIZING,SPECIAL_EXIT", row->state);
}

static int
read_times(const struct sw_listing *l, struct sw_sacct_row *row, struct sw_error *e)
{
	struct sw_slurm_job *job = &row->job;

	job->submit = job->eligible = job->start = job->end = job->limit_s = row->run_s = NAN;
	if (sw_listing_time(l, SUBMIT, &job->submit, e) == -1 ||
	    sw_listing_time(l, ELIGIBLE, &job->eligible, e) == -1 ||
	    sw_listing_time(l, START, &job->start, e) == -1 ||
	    sw_listing_time(l, END, &job->end, e) == -1 ||
	    sw_listing_duration(l, LIMIT, &job->limit_s, e) == -1 ||
	    sw_listing_duration(l, ELAPSED, &row->run_s, e) == -1 ||
	    sw_listing_number(l, ELAPSED_RAW, 0, SW_MAX_SECONDS, &row->run_s, e) == -1)
		return -1;
	row->open = l->place[END] != SW_NONE && isnan(job->end);
	if (isnan(row->run_s))
		row->run_s = job->end - job->start;
	if (isinf(job->limit_s))
		job->limit_s = NAN;
	return 0;
}

static int
read_resources(const struct sw_listing *l, struct sw_sacct_row *row, struct sw_error *e)
{
	size_t from = row->allocated ? ALLOC_TRES : REQ_TRES;
	struct sw_tres gres;
	double cpus = 0;

	if (sw_listing_number(l, CPUS, 0, SW_MAX_INT, &cpus, e) == -1)
		return -1;
	/* Older versions, and clusters that do not account for GPUs, show them only as GRES. */
	if (sw_tres_gres(sw_listing_text(l, GRES, NULL), &gres, e) == -1)
		return sw_listing_fail_at(l, GRES, e);
	row->requested = sw_listing_text(l, REQ_TRES, NULL);
	row->tres_text = sw_listing_text(l, from, NULL);
	if (sw_tres_compose(row->tres_text, cpus, sw_tres_gpus(&gres, NULL), &row->tres, e) == -1)
		return sw_listing_fail_at(l, from, e);
	return 0;
}

int
sw_sacct_next(struct sw_listing *l, struct sw_sacct_row *row, struct sw_error *e)
{
	/* Concatenated dumps repeat the header. */
	do {
		int got = sw_listing_next(l, e);

		if (got != 1)
			return got;
		row->job = (struct sw_slurm_job){.name = sw_listing_cell(l, JOB), .uid = -1};
	} while (strncmp(row->job.name, "JobID", strlen("JobID")) == 0);
	if (sw_slurm_id(row->job.name, &row->id, e) == -1)
		return sw_listing_fail_at(l, JOB, e);
	if (row->id.step != NULL)
		return 1;
	row->job.user = sw_listing_text(l, USER, NULL);
	row->job.account = sw_listing_text(l, ACCOUNT, NULL);
	row->job.partition = sw_listing_text(l, PARTITION, NULL);
	row->job.qos = sw_listing_text(l, QOS, NULL);
	row->state = sw_listing_text(l, STATE, NULL);
	row->job.id = sw_listing_cell(l, RAW_ID);
	row->job.comment = sw_listing_text(l, COMMENT, NULL);
	row->job.label = sw_listing_text(l, LABEL, NULL);
	row->allocated = !sw_slurm_absent(sw_listing_cell(l, ALLOC_TRES));
	if (sw_listing_uid(l, UID, &row->job.uid, e) == -1 || read_times(l, row, e) == -1)
		return -1;
	return read_resources(l, row, e) == -1 ? -1 : 1;
}

void
sw_sacct_runs_add_throttle(struct sw_sacct_runs *runs, const char *name)
{
	const char *percent = strchr(name, '%');
	double most;

	if (percent != NULL && sw_number_scan(percent + 1, &most) != NULL && most >= 1 &&
	    most < SW_MAX_INT)
		sw_index_add(&runs->throttles, sw_slurm_array_id(name, &runs->arena), (size_t)most);
}

static void
add_run(struct sw_sacct_runs *runs, const struct sw_sacct_row *row)
{
	struct sw_slurm_job job = row->job;
	const char **text[] = {&job.name, &job.id, &job.user, &job.account, &job.partition,
	    &job.qos, &job.comment, &job.label};

	for (size_t i = 0; i < SW_COUNT(text); i++)
		*text[i] = sw_arena_text(&runs->arena, *text[i]);
	job.gpus = (int)fmin(sw_tres_gpus(&row->tres, NULL), SW_MAX_INT);
	if (!sw_squeue_state(row->state ? row->state : "", &job.phase, &job.outcome) &&
	    !isnan(job.end)) {
		job.phase = SW_SLURM_ENDED;
		job.outcome = SW_FAILED;
	}
	/* A job that was cancelled while it waited may have a start, but has no allocation. */
	*SW_PUSH(runs->run, runs->count, runs->room) =
	    (struct sw_sacct_run){job, row->allocated && !isnan(job.start)};
}

static int
by_name_and_time(const void *pa, const void *pb)
{
	const struct sw_slurm_job *a = &((const struct sw_sacct_run *)pa)->job;
	const struct sw_slurm_job *b = &((const struct sw_sacct_run *)pb)->job;
	int order = sw_name_order(a->name, b->name);

	order = order != 0 ? order : SW_ORDER(a->submit, b->submit);
	return order != 0 ? order : SW_ORDER(b->phase, a->phase);
}

/* Sorts the runs, and drops those that two queries both returned. */
static void
put_in_order(struct sw_sacct_runs *runs)
{
	size_t kept = 0;

	sw_sort(runs->run, runs->count, sizeof *runs->run, by_name_and_time);
	sw_index_free(&runs->first);
	for (size_t i = 0; i < runs->count; i++) {
		const struct sw_slurm_job *job = &runs->run[i].job;

		if (sw_index_add(&runs->first, job->name, kept) == kept ||
		    job->submit != runs->run[kept - 1].job.submit)
			runs->run[kept++] = runs->run[i];
	}
	runs->count = kept;
}

int
sw_sacct_runs_read(struct sw_sacct_runs *runs, struct sw_listing *l, struct sw_error *e)
{
	struct sw_sacct_row row;
	int got;

	while ((got = sw_sacct_next(l, &row, e)) == 1)
		if (row.id.range)
			sw_sacct_runs_add_throttle(runs, row.job.name);
		else if (row.id.step == NULL && !isnan(row.job.submit))
			add_run(runs, &row);
	put_in_order(runs);
	return got;
}

int
sw_sacct_runs_query(
    struct sw_sacct_runs *runs, const char *selection, double timeout_s, struct sw_error *e)
{
	const char *const argv[] = {
	    "sacct", "--allusers", "--allocations", "--duplicates", "--local", selection, NULL};
	struct sw_listing l;
	int status = sw_listing_query(&l, argv, sw_sacct_fields, timeout_s, e);

	if (status == 0)
		status = sw_sacct_runs_read(runs, &l, e);
	sw_listing_close(&l);
	return status;
}

const struct sw_sacct_run *
sw_sacct_runs_of(const struct sw_sacct_runs *runs, const char *name, size_t *count)
{
	size_t first = sw_index_find(&runs->first, name);

	*count = 0;
	if (first == SW_NONE)
		return NULL;
	while (
	    first + *count < runs->count && strcmp(runs->run[first + *count].job.name, name) == 0)
		++*count;
	return &runs->run[first];
}

void
sw_sacct_runs_free(struct sw_sacct_runs *runs)
{
	free(runs->run);
	sw_index_free(&runs->first);
	sw_index_free(&runs->throttles);
	sw_arena_free(&runs->arena);
	*runs = (struct sw_sacct_runs){0};
}
