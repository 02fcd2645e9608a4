#include "slurm-sched/batch.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/list.h"
#include "fairshare/tree.h"
#include "table/reader.h"
#include "table/writer.h"

#define QUEUED(name, type, member) SW_FIELD(name, type, struct sw_batch_job, member)
#define MAX_NICE 2147483645.0

const struct sw_batch_job sw_batch_job_default = {
    .submit = NAN,
    .eligible = NAN,
    .held_s = NAN,
    .accrued_s = NAN,
    .limit_s = NAN,
    .fixed_priority = NAN,
    .priority = NAN,
    .start = NAN,
    .terms = {NAN, NAN, NAN, NAN, NAN, NAN, NAN},
    .expected_start = NAN,
};

static const struct sw_field input_columns[] = {
    {QUEUED("job", SW_NAME, name)},
    {QUEUED("user", SW_NAME, user)},
    {QUEUED("account", SW_NAME, account)},
    {QUEUED("partition", SW_NAME, partition)},
    {QUEUED("qos", SW_NAME, qos)},
    {QUEUED("submit", SW_TIME, submit), 0, SW_MAX_SECONDS},
    {QUEUED("eligible", SW_TIME, eligible), 0, SW_MAX_SECONDS},
    {QUEUED("held", SW_BOOL, held)},
    {QUEUED("held_s", SW_SECONDS, held_s), 0, SW_MAX_SECONDS},
    {QUEUED("blocked", SW_BOOL, blocked)},
    {QUEUED("accrued_s", SW_SECONDS, accrued_s), 0, SW_MAX_SECONDS},
    {QUEUED("limit_s", SW_SECONDS, limit_s), 1e-3, SW_MAX_SECONDS},
    {QUEUED("gpus", SW_INT, gpus), 0, SW_MAX_INT},
    {QUEUED("type", SW_NAME, type)},
    {QUEUED("nodes", SW_INT, nodes), 1, SW_MAX_INT},
    {QUEUED("cpus", SW_INT, cpus), 1, SW_MAX_INT},
    {QUEUED("tres", SW_TEXT, tres)},
    {QUEUED("start", SW_TIME, start), 0, SW_MAX_SECONDS},
    {QUEUED("nodelist", SW_NAME, nodelist)},
    {QUEUED("nice", SW_REAL, nice), -MAX_NICE, MAX_NICE},
    {QUEUED("site", SW_REAL, site), -MAX_NICE, MAX_NICE},
    {QUEUED("fixed_priority", SW_REAL, fixed_priority), 0, SW_MAX_U32},
    {QUEUED("priority", SW_REAL, priority), 0, SW_MAX_U32},
    {0},
};

const struct sw_field sw_priority_columns[] = {
    {QUEUED("priority", SW_REAL, priority)},
    {QUEUED("prio_age", SW_REAL, terms.age)},
    {QUEUED("prio_assoc", SW_REAL, terms.assoc)},
    {QUEUED("prio_fairshare", SW_REAL, terms.fairshare)},
    {QUEUED("prio_size", SW_REAL, terms.size)},
    {QUEUED("prio_partition", SW_REAL, terms.partition)},
    {QUEUED("prio_qos", SW_REAL, terms.qos)},
    {QUEUED("prio_tres", SW_REAL, terms.tres)},
    {QUEUED("site", SW_REAL, site)},
    {QUEUED("nice", SW_REAL, nice)},
    {0},
};

static const char *const decisions[] = {"", "running", "start", "backfill", "wait", "stall", NULL};

const struct sw_field sw_backfill_columns[] = {
    {QUEUED("decision", SW_WORD, decision), .words = decisions},
    {QUEUED("expected_start", SW_TIME, expected_start)},
    {QUEUED("expected_nodes", SW_TEXT, expected_nodes)},
    {QUEUED("reason", SW_TEXT, reason)},
    {0},
};

void
sw_batch_add(struct sw_batch *queue, const struct sw_batch_job *job)
{
	const char *rest = job->partition, *partition = sw_list_take(&rest, ",", &queue->arena);

	do {
		*SW_PUSH(queue->job, queue->count, queue->room) = *job;
		queue->job[queue->count - 1].partition = partition;
	} while (
	    job->nodelist == NULL && (partition = sw_list_take(&rest, ",", &queue->arena)) != NULL);
}

static int
add_row(struct sw_batch *queue, const struct sw_reader *r, struct sw_batch_job *job,
    struct sw_index *seen, struct sw_error *e)
{
	const char *key = job->partition == NULL
	    ? job->name
	    : sw_arena_printf(&queue->arena, "%s\t%s", job->name, job->partition);
	size_t first = sw_index_add(seen, key, job->line = r->lines.number);

	if (first != job->line)
		return sw_reader_fail(
		    r, e, "job: '%.80s' is repeated from line %zu", job->name, first);
	if (!isnan(job->start) && job->nodelist == NULL)
		return sw_reader_fail(r, e, "nodelist: a job with a start runs, and needs one");
	job->id = job->name;
	job->row = sw_arena_copy(&queue->arena, r->cell[0], sw_reader_row_size(r));
	sw_batch_add(queue, job);
	return 0;
}

int
sw_batch_read(struct sw_batch *queue, const char *path, const char *required, struct sw_error *e)
{
	struct sw_index seen = {0};
	struct sw_reader r;
	int status = sw_reader_open(&r, path, required, e);

	*queue = (struct sw_batch){0};
	if (status == 0) {
		queue->file = sw_arena_text(&queue->arena, r.lines.name);
		queue->header = sw_arena_alloc(&queue->arena, r.columns * sizeof *queue->header);
		for (; queue->columns < r.columns; queue->columns++)
			queue->header[queue->columns] =
			    sw_arena_text(&queue->arena, r.header[queue->columns]);
		sw_reader_bind(&r, input_columns);
	}
	for (struct sw_batch_job job = sw_batch_job_default;
	     status == 0 && (status = sw_reader_next(&r, &job, &queue->arena, e)) == 1;
	     job = sw_batch_job_default)
		status = add_row(queue, &r, &job, &seen, e);
	sw_index_free(&seen);
	sw_reader_close(&r);
	return status;
}

static int
by_queue_order(const void *pa, const void *pb)
{
	const struct sw_batch_job *a = pa, *b = pb;
	int order = (a->nodelist == NULL) - (b->nodelist == NULL);

	if (order != 0)
		return order;
	if (a->nodelist == NULL && a->tier != b->tier)
		return a->tier < b->tier ? 1 : -1;
	if (a->nodelist == NULL && a->priority != b->priority)
		return a->priority < b->priority ? 1 : -1;
	if (fmax(a->submit, 0) != fmax(b->submit, 0))
		return fmax(a->submit, 0) < fmax(b->submit, 0) ? -1 : 1;
	order = sw_name_order(a->name, b->name);
	return order != 0 ? order : sw_name_order(a->partition, b->partition);
}

void
sw_batch_sort(struct sw_batch *queue)
{
	sw_sort(queue->job, queue->count, sizeof *queue->job, by_queue_order);
}

/* Copies the cells that were read and are not replaced. A row shows only its own partition. */
static void
write_input_cells(struct sw_writer *w, const struct sw_batch *queue, const struct sw_batch_job *job,
    const bool *replaced)
{
	const char *cell = job->row;

	for (size_t c = 0; c < queue->columns; c++, cell += strlen(cell) + 1)
		if (!replaced[c])
			sw_put_text(
			    w, strcmp(queue->header[c], "partition") == 0 ? job->partition : cell);
}

int
sw_batch_write(const struct sw_batch *queue, const struct sw_field *added, struct sw_error *e)
{
	struct sw_field own[SW_COUNT(input_columns)] = {0}; /* if it was not read from a table */
	struct sw_writer w = sw_writer_to(NULL);
	bool *replaced = sw_alloc(queue->columns, sizeof *replaced);

	for (size_t c = 0; c < queue->columns; c++)
		if (!(replaced[c] = sw_field_find(added, queue->header[c]) != NULL))
			sw_put_text(&w, queue->header[c]);
	for (size_t f = 0, n = 0; queue->columns == 0 && input_columns[f].name != NULL; f++)
		if (sw_field_find(added, input_columns[f].name) == NULL)
			own[n++] = input_columns[f];
	sw_put_names(&w, own);
	sw_put_names(&w, added);
	sw_put_end(&w);
	for (size_t i = 0; i < queue->count; i++) {
		write_input_cells(&w, queue, &queue->job[i], replaced);
		sw_put_record(&w, own, &queue->job[i]);
		sw_put_record(&w, added, &queue->job[i]);
		sw_put_end(&w);
	}
	free(replaced);
	return sw_writer_close(&w, e);
}

void
sw_batch_free(struct sw_batch *queue)
{
	free(queue->job);
	sw_arena_free(&queue->arena);
	*queue = (struct sw_batch){0};
}
