#include "slurm-parse/sacct_runs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "slurm-parse/tres.h"
#include "slurm-parse/values.h"

enum {
	NAME,
	ID,
	USER,
	UID,
	ACCOUNT,
	PARTITION,
	QOS,
	STATE,
	SUBMIT,
	ELIGIBLE,
	START,
	END,
	LIMIT,
	REQUESTED,
	ALLOCATED,
	COMMENT,
	COLUMNS
};

const char *const sw_sacct_runs_fields[COLUMNS + 1] = {"JobID", "JobIDRaw", "User", "UID",
    "Account", "Partition", "QOS", "State", "Submit", "Eligible", "Start", "End", "Timelimit",
    "ReqTRES", "AllocTRES", "Comment"};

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

static int
read_run(
    const struct sw_query *a, struct sw_sacct_run *run, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_slurm_job *job = &run->job;
	int column = sw_slurm_absent(a->cell[ALLOCATED]) ? REQUESTED : ALLOCATED;
	struct sw_tres tres;

	*job = (struct sw_slurm_job){.name = sw_arena_text(arena, a->cell[NAME]),
	    .id = sw_arena_text(arena, a->cell[ID]),
	    .user = sw_query_text(a, USER, arena),
	    .account = sw_query_text(a, ACCOUNT, arena),
	    .partition = sw_query_text(a, PARTITION, arena),
	    .qos = sw_query_text(a, QOS, arena),
	    .comment = sw_query_text(a, COMMENT, arena)};
	if (sw_query_number(a, UID, &job->uid, e) == -1 ||
	    sw_query_time(a, SUBMIT, &job->submit, e) == -1 ||
	    sw_query_time(a, ELIGIBLE, &job->eligible, e) == -1 ||
	    sw_query_time(a, START, &job->start, e) == -1 ||
	    sw_query_time(a, END, &job->end, e) == -1 ||
	    sw_query_duration(a, LIMIT, &job->limit_s, e) == -1)
		return -1;
	if (sw_tres_parse(a->cell[column], &tres, e) == -1)
		return sw_query_fail_in(a, column, e);
	job->gpus = (int)fmin(sw_tres_gpus(&tres, NULL), SW_MAX_INT);
	if (!sw_squeue_state(a->cell[STATE], &job->phase, &job->outcome) && !isnan(job->end)) {
		job->phase = SW_SLURM_ENDED;
		job->outcome = SW_FAILED;
	}
	/* A job that was cancelled while it waited may have a start, but has no allocation. */
	run->started = column == ALLOCATED && !isnan(job->start);
	return 0;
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

/* Sorts the runs, and drops those that two selections both gave. */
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
sw_sacct_runs_read(struct sw_sacct_runs *runs, struct sw_query *a, struct sw_error *e)
{
	struct sw_slurm_id id;
	int got;

	while ((got = sw_query_next(a, e)) == 1) {
		if (sw_slurm_id(a->cell[NAME], &id, e) == -1)
			return sw_query_fail_in(a, NAME, e);
		if (id.range) {
			read_throttle(runs, a->cell[NAME], id.job);
			continue;
		}
		runs->run = sw_grow(runs->run, &runs->room, runs->count + 1, sizeof *runs->run);
		if (read_run(a, &runs->run[runs->count], &runs->arena, e) == -1)
			return -1;
		runs->count += !isnan(runs->run[runs->count].job.submit);
	}
	put_in_order(runs);
	return got;
}

int
sw_sacct_runs_ask(
    struct sw_sacct_runs *runs, const char *selection, double timeout_s, struct sw_error *e)
{
	const char *const argv[] = {
	    "sacct", "--allusers", "--allocations", "--duplicates", "--local", selection, NULL};
	struct sw_query a;
	int status = sw_query_ask(&a, argv, sw_sacct_runs_fields, timeout_s, e);

	if (status == 0)
		status = sw_sacct_runs_read(runs, &a, e);
	sw_query_close(&a);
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
