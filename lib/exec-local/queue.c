#include "exec-local/queue.h"

#include <stdlib.h>

#include "exec-local/supervisor.h"
#include "model/jobs.h"
#include "os/files.h"

/* A task that cannot be read may be running anywhere, so nothing is done until it is mended. */
int
sw_queue_read(struct sw_queue *queue, struct sw_host *box, struct sw_error *e)
{
	struct sw_dir_entries all;

	*queue = (struct sw_queue){0};
	if (sw_files_list(&all, sw_state_path(&box->state, "exec/queue"), &box->state.arena, e) ==
	    -1)
		return -1;
	queue->item = sw_alloc(all.count, sizeof *queue->item);
	while (queue->count < all.count) {
		struct sw_queued *q = &queue->item[queue->count];
		int settled;

		if (sw_task_read(&q->task, box, all.name[queue->count++], e) == -1 ||
		    (settled = sw_supervisor_settle(&q->task, box, e)) == -1)
			return -1;
		q->unattended = settled == 1;
		sw_index_add(&queue->index, q->task.name, queue->count - 1);
	}
	return 0;
}

struct sw_task *
sw_queue_find(const struct sw_queue *queue, const char *job)
{
	size_t i = sw_index_find(&queue->index, job);

	return i == SW_NONE ? NULL : &queue->item[i].task;
}

bool
sw_queue_holds(const struct sw_task *task, int gpu)
{
	const struct sw_run *run = sw_task_open_run(task);
	struct sw_gpu_name name;

	for (const char *p = run != NULL ? run->place.text : NULL; sw_gpus_next(&p, &name);)
		if (name.index == gpu)
			return true;
	return false;
}

static int
drop(struct sw_state *state, const char *job, struct sw_error *e)
{
	const char *folder = sw_arena_printf(&state->arena, "%s/exec/queue/%s", state->dir, job);
	const char *trash = sw_state_path(state, "exec/trash");

	if (!sw_request_name_ok(job) || !sw_files_exist(folder))
		return 0;
	/* The rename makes it go all at once. */
	if (sw_files_remove(trash, e) == -1 || sw_files_move(folder, trash, e) == -1)
		return -1;
	return sw_files_remove(trash, e);
}

int
sw_queue_prune(struct sw_host *box, struct sw_error *e)
{
	const char *path = sw_state_path(&box->state, "latest/jobs.tsv");
	struct sw_jobs jobs;

	if (!sw_files_exist(path))
		return 0;

	int status = sw_jobs_read(&jobs, path, SW_PREDICT, e);

	for (size_t i = 0; status == 0 && i < jobs.count; i++)
		if (jobs.job[i].outcome != SW_NO_OUTCOME)
			status = drop(&box->state, jobs.job[i].name, e);
	sw_jobs_free(&jobs);
	return status;
}

void
sw_queue_free(struct sw_queue *queue)
{
	for (size_t i = 0; i < queue->count; i++)
		sw_task_free(&queue->item[i].task);
	free(queue->item);
	sw_index_free(&queue->index);
	*queue = (struct sw_queue){0};
}
