#include "slurm-sched/batch_squeue.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "fairshare/tree.h"
#include "slurm-parse/listing.h"
#include "slurm-parse/tres.h"
#include "slurm-parse/values.h"

#define SQUEUE "squeue -O with the fields of sw-batch(5)"
#define SPRIO "sprio -o '%i|%r|%Y|%S|%A|%B|%F|%J|%P|%Q|%N|%T'"

enum column {
	JOB,
	USER,
	ACCOUNT,
	PARTITION,
	QOS,
	STATE,
	REASON,
	PRIORITY,
	NICE,
	SUBMIT,
	ELIGIBLE,
	ACCRUE,
	START,
	LIMIT,
	NODES,
	CPUS,
	TRES,
	PER_NODE,
	NODELIST,
	TASK, /* a second JOBID, which is the array's and the task's */
	COLUMNS,
};

static const char *const names[TASK] = {"JOBID", "USER", "ACCOUNT", "PARTITION", "QOS", "STATE/ST",
    "REASON", "PRIORITY", "NICE", "SUBMIT_TIME", "ELIGIBLE_TIME", "ACCRUE_TIME", "START_TIME",
    "TIME_LIMIT", "NODES", "CPUS", "TRES_ALLOC", "TRES_PER_NODE", "NODELIST"};

struct reading {
	struct sw_batch *queue;
	struct sw_listing l;
	size_t at[COLUMNS];
	struct sw_index seen;
	double now;
};

static bool
begins_with_any(const char *text, const char *const *starts)
{
	for (; *starts != NULL; starts++)
		if (strncmp(text, *starts, strlen(*starts)) == 0)
			return true;
	return false;
}

static void
read_names(struct reading *r, struct sw_batch_job *job)
{
	struct sw_arena *arena = &r->queue->arena;
	const char *task = sw_listing_name(&r->l, r->at[TASK], arena);

	job->id = sw_arena_text(arena, sw_listing_cell(&r->l, r->at[JOB]));
	job->name = task != NULL && strchr(task, '[') == NULL ? task : job->id;
	if (sw_index_add(&r->seen, job->name, job->line) != job->line)
		job->name = sw_arena_printf(arena, "%s@%zu", job->name, job->line);
	job->user = sw_listing_name(&r->l, r->at[USER], arena);
	job->account = sw_listing_name(&r->l, r->at[ACCOUNT], arena);
	job->partition = sw_listing_name(&r->l, r->at[PARTITION], arena);
	job->qos = sw_listing_name(&r->l, r->at[QOS], arena);
	job->tres = sw_listing_name(&r->l, r->at[TRES], arena);
}

static int
read_size(struct reading *r, struct sw_batch_job *job, struct sw_error *e)
{
	double nodes = 0, cpus = 0, gpus;
	struct sw_tres tres, per_node;
	const char *type, *node_type;

	if (sw_listing_number(&r->l, r->at[NODES], 0, SW_MAX_INT, &nodes, e) == -1 ||
	    sw_listing_number(&r->l, r->at[CPUS], 0, SW_MAX_INT, &cpus, e) == -1)
		return -1;
	if (sw_tres_parse(job->tres, &tres, e) == -1)
		return sw_listing_blame(&r->l, r->at[TRES], e);
	if (sw_tres_gres(sw_listing_cell(&r->l, r->at[PER_NODE]), &per_node, e) == -1)
		return sw_listing_blame(&r->l, r->at[PER_NODE], e);
	gpus =
	    fmax(sw_tres_gpus(&tres, &type), sw_tres_gpus(&per_node, &node_type) * fmax(nodes, 1));
	if (type != NULL || node_type != NULL)
		job->type = sw_arena_text(&r->queue->arena, type != NULL ? type : node_type);
	job->gpus = (int)fmin(gpus, SW_MAX_INT);
	job->nodes = (int)nodes;
	job->cpus = (int)cpus;
	return 0;
}

static int
read_numbers(struct reading *r, struct sw_batch_job *job, struct sw_error *e)
{
	const struct sw_listing *l = &r->l;
	double accrue = r->now;

	if (sw_listing_time(l, r->at[SUBMIT], &job->submit, e) == -1 ||
	    sw_listing_time(l, r->at[ELIGIBLE], &job->eligible, e) == -1 ||
	    sw_listing_time(l, r->at[ACCRUE], &accrue, e) == -1 ||
	    sw_listing_time(l, job->nodelist ? r->at[START] : SW_NONE, &job->start, e) == -1 ||
	    sw_listing_duration(l, r->at[LIMIT], &job->limit_s, e) == -1 ||
	    sw_listing_number(l, r->at[NICE], -2147483645.0, 2147483645.0, &job->nice, e) == -1 ||
	    sw_listing_number(l, r->at[PRIORITY], 0, SW_MAX_U32, &job->priority, e) == -1)
		return -1;
	if (r->at[ACCRUE] != SW_NONE)
		job->accrued_s = fmax(r->now - accrue, 0);
	if (isinf(job->limit_s) || job->limit_s == 0)
		job->limit_s = NAN;
	/* Priority, unlike PriorityLong, is printed as a part of the largest. */
	if (job->priority < 1)
		job->priority = round(job->priority * SW_MAX_U32);
	return 0;
}

static int
add_row(struct reading *r, struct sw_error *e)
{
	static const char *const pending[] = {"PENDING", "PD", NULL};
	static const char *const running[] = {
	    "RUNNING", "COMPLETING", "CONFIGURING", "SUSPENDED", "STOPPED", "CG", "CF", "ST", NULL};
	static const char *const blocks[] = {"Dependency", "Assoc", "QOS", "Partition", "Max",
	    "JobArrayTaskLimit", "BadConstraints", "Invalid", NULL};
	const char *state = sw_listing_cell(&r->l, r->at[STATE]);
	const char *reason = sw_listing_cell(&r->l, r->at[REASON]);
	struct sw_batch_job job = sw_batch_job_default;

	job.line = r->l.line;
	if (begins_with_any(state, running) || strcmp(state, "R") == 0 || strcmp(state, "S") == 0) {
		job.nodelist = sw_listing_name(&r->l, r->at[NODELIST], &r->queue->arena);
		if (job.nodelist == NULL)
			return 0;
	} else if (!begins_with_any(state, pending)) {
		return 0;
	}
	read_names(r, &job);
	if (read_size(r, &job, e) == -1 || read_numbers(r, &job, e) == -1)
		return -1;
	if (job.nodelist == NULL) {
		job.held = job.priority == 0 || strncmp(reason, "JobHeld", 7) == 0;
		job.blocked = begins_with_any(reason, blocks);
	}
	sw_batch_add(r->queue, &job);
	return 0;
}

int
sw_squeue_read(
    struct sw_batch *queue, const char *path, const char *required, double now, struct sw_error *e)
{
	struct reading r = {.queue = queue, .now = now};
	int status = sw_listing_open(&r.l, path, required, SQUEUE, e);

	*queue = (struct sw_batch){0};
	if (status == 0) {
		queue->file = sw_arena_text(&queue->arena, r.l.lines.name);
		for (int c = 0; c < TASK; c++)
			r.at[c] = sw_listing_column(&r.l, names[c]);
		r.at[TASK] = sw_listing_column_from(&r.l, names[JOB], r.at[JOB] + 1);
	}
	while (status == 0 && (status = sw_listing_next(&r.l, e)) == 1)
		status = add_row(&r, e);
	sw_index_free(&r.seen);
	sw_listing_close(&r.l);
	return status;
}

struct supplement {
	double site, fixed_priority;
};

/* A priority that was set shows no terms. One that was worked out from none would be 1. */
static int
read_supplement(const struct sw_listing *l, struct supplement *s, struct sw_error *e)
{
	size_t job = sw_listing_column(l, "JOBID"), priority = sw_listing_column(l, "PRIORITY");
	size_t site = sw_listing_column(l, "SITE");
	bool terms = false;

	*s = (struct supplement){0, NAN};
	if (sw_listing_number(l, site, -2147483645.0, 2147483645.0, &s->site, e) == -1 ||
	    sw_listing_number(l, priority, 0, SW_MAX_U32, &s->fixed_priority, e) == -1)
		return -1;
	for (size_t c = 0; c < l->columns && !terms; c++) {
		const char *cell = sw_listing_cell(l, c);

		terms = c != job && c != priority &&
		    (strchr(cell, '=') != NULL ||
			(cell[strspn(cell, "-.0123456789")] == '\0' &&
			    cell[strspn(cell, "-.0")] != '\0'));
	}
	if (terms)
		s->fixed_priority = NAN;
	return 0;
}

int
sw_squeue_supplement(struct sw_batch *queue, const char *path, struct sw_error *e)
{
	struct supplement *found = NULL;
	struct sw_index index = {0};
	struct sw_listing l;
	size_t count = 0, room = 0;
	int status =
	    sw_listing_open(&l, path, "JOBID PRIORITY SITE AGE FAIRSHARE JOBSIZE", SPRIO, e);

	while (status == 0 && (status = sw_listing_next(&l, e)) == 1) {
		const char *id = sw_listing_cell(&l, sw_listing_column(&l, "JOBID"));

		sw_index_add(&index, sw_arena_text(&queue->arena, id), count);
		found = sw_grow(found, &room, count + 1, sizeof *found);
		status = read_supplement(&l, &found[count++], e);
	}
	for (size_t i = 0; i < queue->count && status == 0 && found != NULL; i++) {
		size_t k = sw_index_find(&index, queue->job[i].id);

		if (k != SW_NONE) {
			queue->job[i].site = found[k].site;
			queue->job[i].fixed_priority = found[k].fixed_priority;
		}
	}
	free(found);
	sw_index_free(&index);
	sw_listing_close(&l);
	return status;
}
