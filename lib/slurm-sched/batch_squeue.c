#include "slurm-sched/batch.h"

#include <math.h>
#include <string.h>

#include "slurm-parse/sprio.h"
#include "slurm-parse/squeue.h"

static struct sw_batch_job
convert(const struct sw_slurm_job *from, double now)
{
	struct sw_batch_job job = sw_batch_job_default;

	job.id = from->id;
	job.name = from->name;
	job.user = from->user;
	job.account = from->account;
	job.partition = from->partition;
	job.qos = from->qos;
	job.tres = from->tres;
	job.type = from->type;
	job.gpus = from->gpus;
	job.nodes = from->nodes;
	job.cpus = (int)from->num_cpus;
	job.submit = from->submit;
	job.eligible = from->eligible;
	job.priority = from->priority;
	job.nice = isnan(from->nice) ? job.nice : from->nice;
	job.accrued_s = isnan(from->accrue) ? NAN : fmax(now - from->accrue, 0);
	job.limit_s = isinf(from->limit_s) || from->limit_s == 0 ? NAN : from->limit_s;
	if (from->phase == SW_SLURM_PENDING) {
		job.held = job.priority == 0 || strncmp(from->reason, "JobHeld", 7) == 0;
		job.blocked = !job.held && from->reason[0] != '\0' &&
		    sw_squeue_reason(from->reason) != SW_REASON_TURN;
	} else {
		job.nodelist = from->node_list;
		job.start = from->start;
	}
	return job;
}

int
sw_batch_read_squeue(
    struct sw_batch *queue, const char *path, const char *required, double now, struct sw_error *e)
{
	struct sw_index seen = {0};
	struct sw_slurm_job row;
	struct sw_listing l;
	int got = sw_listing_open(
	    &l, path, sw_squeue_fields, required, "squeue -O with the fields of sw-batch(5)", e);

	*queue = (struct sw_batch){0};
	if (got == 0)
		queue->file = sw_arena_text(&queue->arena, l.name);
	while (got != -1 && (got = sw_squeue_next(&l, &row, &queue->arena, e)) == 1) {
		struct sw_batch_job job = convert(&row, now);

		/* Keep only the jobs that hold nodes, and those that wait for some. */
		if (row.phase == SW_SLURM_ENDED ||
		    (job.nodelist == NULL && !sw_list_has("PENDING,PD", row.state)))
			continue;
		job.line = l.line;
		if (sw_index_add(&seen, job.name, job.line) != job.line)
			job.name = sw_arena_printf(&queue->arena, "%s@%zu", job.name, job.line);
		sw_batch_add(queue, &job);
	}
	sw_index_free(&seen);
	sw_listing_close(&l);
	return got;
}

int
sw_batch_read_sprio(struct sw_batch *queue, const char *path, struct sw_error *e)
{
	struct sw_sprio sprio = {0};
	int status = sw_sprio_read(&sprio, path, e);

	for (size_t i = 0; i < queue->count && status == 0; i++) {
		const char *id = queue->job[i].id;
		const struct sw_sprio_job *found = id != NULL ? sw_sprio_find(&sprio, id) : NULL;

		if (found != NULL) {
			queue->job[i].site = found->site;
			queue->job[i].fixed_priority = found->fixed_priority;
		}
	}
	sw_sprio_free(&sprio);
	return status;
}
