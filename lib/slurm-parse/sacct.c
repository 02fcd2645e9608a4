#include "slurm-parse/sacct.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "table/field.h"

#define COMMAND                                                                                    \
	"sacct -a -D -P -o JobID,User,Account,Partition,QOS,State,Submit,Eligible,Start,End,"      \
	"Elapsed,Timelimit,AllocTRES"

enum { JOB, RAW_ID, USER, UID, ACCOUNT, PARTITION, QOS, STATE, SUBMIT, ELIGIBLE, START, END };
enum { LIMIT = END + 1, REQ_TRES, ALLOC_TRES, COMMENT, ELAPSED, ELAPSED_RAW, GRES, CPUS };

/* TimelimitRaw is in minutes, as a bare duration is. */
const char *const sw_sacct_fields[] = {"JobID/JobIDRaw", "JobIDRaw", "User/UID", "UID", "Account",
    "Partition", "QOS", "State", "Submit", "Eligible", "Start", "End", "Timelimit/TimelimitRaw",
    "ReqTRES", "AllocTRES", "Comment", "/Elapsed", "/ElapsedRaw", "/AllocGRES/ReqGRES",
    "/AllocCPUS/NCPUS", NULL};

int
sw_sacct_open(struct sw_sacct *s, const char *path, const char *required, struct sw_error *e)
{
	return sw_listing_open(&s->listing, path, sw_sacct_fields, required, COMMAND, e);
}

static int
read_times(const struct sw_listing *l, struct sw_sacct_row *row, struct sw_error *e)
{
	row->submit = row->eligible = row->start = row->end = row->limit_s = row->run_s = NAN;
	if (sw_listing_time(l, SUBMIT, &row->submit, e) == -1 ||
	    sw_listing_time(l, ELIGIBLE, &row->eligible, e) == -1 ||
	    sw_listing_time(l, START, &row->start, e) == -1 ||
	    sw_listing_time(l, END, &row->end, e) == -1 ||
	    sw_listing_duration(l, LIMIT, &row->limit_s, e) == -1 ||
	    sw_listing_duration(l, ELAPSED, &row->run_s, e) == -1 ||
	    sw_listing_number(l, ELAPSED_RAW, 0, SW_MAX_SECONDS, &row->run_s, e) == -1)
		return -1;
	row->open = sw_listing_place(l, END) != SW_NONE && isnan(row->end);
	if (isnan(row->run_s))
		row->run_s = row->end - row->start;
	if (isinf(row->limit_s))
		row->limit_s = NAN;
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
	row->tres_text = sw_listing_text(l, from, NULL);
	if (sw_tres_compose(row->tres_text, cpus, sw_tres_gpus(&gres, NULL), &row->tres, e) == -1)
		return sw_listing_fail_at(l, from, e);
	return 0;
}

int
sw_sacct_next(struct sw_sacct *s, struct sw_sacct_row *row, struct sw_error *e)
{
	struct sw_listing *l = &s->listing;

	/* Concatenated dumps repeat the header. */
	do {
		int got = sw_listing_next(l, e);

		if (got != 1)
			return got;
		row->job = sw_listing_cell(l, JOB);
	} while (strncmp(row->job, "JobID", strlen("JobID")) == 0);
	if (sw_slurm_id(row->job, &row->id, e) == -1)
		return sw_listing_fail_at(l, JOB, e);
	if (row->id.step != NULL)
		return 1;
	row->user = sw_listing_text(l, USER, NULL);
	row->account = sw_listing_text(l, ACCOUNT, NULL);
	row->partition = sw_listing_text(l, PARTITION, NULL);
	row->qos = sw_listing_text(l, QOS, NULL);
	row->state = sw_listing_text(l, STATE, NULL);
	row->raw_id = sw_listing_cell(l, RAW_ID);
	row->comment = sw_listing_text(l, COMMENT, NULL);
	row->allocated = !sw_slurm_absent(sw_listing_cell(l, ALLOC_TRES));
	row->uid = -1;
	if (sw_listing_uid(l, UID, &row->uid, e) == -1 || read_times(l, row, e) == -1)
		return -1;
	return read_resources(l, row, e) == -1 ? -1 : 1;
}

/* The row of an array's waiting tasks, such as 12_[4-9%2], is where its throttle shows. */
static void
read_throttle(struct sw_sacct_runs *runs, const char *name, long array)
{
	const char *percent = strchr(name, '%');
	double most;

	if (percent != NULL && sw_number_scan(percent + 1, &most) != NULL && most >= 1 &&
	    most < SW_MAX_INT)
		sw_index_add(
		    &runs->throttles, sw_arena_printf(&runs->arena, "%ld", array), (size_t)most);
}

static const char *
copy(struct sw_arena *arena, const char *text)
{
	return text == NULL ? NULL : sw_arena_text(arena, text);
}

static void
add_run(struct sw_sacct_runs *runs, const struct sw_sacct_row *row)
{
	struct sw_arena *arena = &runs->arena;
	struct sw_slurm_job job = {.name = copy(arena, row->job),
	    .id = copy(arena, row->raw_id),
	    .user = copy(arena, row->user),
	    .account = copy(arena, row->account),
	    .partition = copy(arena, row->partition),
	    .qos = copy(arena, row->qos),
	    .comment = copy(arena, row->comment),
	    .uid = row->uid,
	    .submit = row->submit,
	    .eligible = row->eligible,
	    .start = row->start,
	    .end = row->end,
	    .limit_s = row->limit_s,
	    .gpus = (int)fmin(sw_tres_gpus(&row->tres, NULL), SW_MAX_INT)};

	if (!sw_squeue_state(row->state ? row->state : "", &job.phase, &job.outcome) &&
	    !isnan(job.end)) {
		job.phase = SW_SLURM_ENDED;
		job.outcome = SW_FAILED;
	}
	runs->run = sw_grow(runs->run, &runs->room, runs->count + 1, sizeof *runs->run);
	/* A job that was cancelled while it waited may have a start, but has no allocation. */
	runs->run[runs->count++] = (struct sw_sacct_run){job, row->allocated && !isnan(job.start)};
}

static int
by_name_and_time(const void *pa, const void *pb)
{
	const struct sw_slurm_job *a = &((const struct sw_sacct_run *)pa)->job;
	const struct sw_slurm_job *b = &((const struct sw_sacct_run *)pb)->job;
	int order = sw_name_order(a->name, b->name);

	if (order != 0)
		return order;
	if (a->submit != b->submit)
		return a->submit < b->submit ? -1 : 1;
	return (int)b->phase - (int)a->phase;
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
sw_sacct_runs_read(struct sw_sacct_runs *runs, struct sw_sacct *s, struct sw_error *e)
{
	struct sw_sacct_row row;
	int got;

	while ((got = sw_sacct_next(s, &row, e)) == 1)
		if (row.id.range)
			read_throttle(runs, row.job, row.id.job);
		else if (row.id.step == NULL && !isnan(row.submit))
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
	struct sw_sacct s;
	int status = sw_listing_query(&s.listing, argv, sw_sacct_fields, timeout_s, e);

	if (status == 0)
		status = sw_sacct_runs_read(runs, &s, e);
	sw_listing_close(&s.listing);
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
