#include "exec-local/queue.h"

#include "exec-local/supervisor.h"
#include "model/jobs.h"
#include "os/files.h"

/* A task that cannot be read may be running anywhere, so it fails the whole queue. */
int
sw_queue_read(struct sw_queue *queue, struct sw_host *host, struct sw_error *e)
{
	struct sw_arena *arena = &host->state.arena;
	struct sw_dir_entries all;

	*queue = (struct sw_queue){0};
	if (sw_files_list(&all, sw_state_path(&host->state, "exec/queue"), arena, e) == -1)
		return -1;
	queue->task = sw_arena_alloc(arena, all.count * sizeof *queue->task);
	while (queue->count < all.count) {
		struct sw_task *task = &queue->task[queue->count];

		if (sw_task_read(task, host, all.name[queue->count++], e) == -1 ||
		    sw_supervisor_recover(task, e) == -1)
			return -1;
	}
	return 0;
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

int
sw_queue_prune(struct sw_host *host, struct sw_error *e)
{
	const char *path = sw_state_path(&host->state, "latest/jobs.tsv");
	struct sw_jobs jobs;

	if (!sw_files_exist(path))
		return 0;

	int status = sw_jobs_read(&jobs, path, SW_PREDICT, e);

	for (size_t i = 0; status == 0 && i < jobs.count; i++) {
		const struct sw_job *job = &jobs.job[i];
		const char *folder = sw_arena_printf(
		    &host->state.arena, "%s/exec/queue/%s", host->state.dir, job->name);

		if (job->outcome != SW_NO_OUTCOME && sw_request_name_ok(job->name) &&
		    sw_files_exist(folder))
			status =
			    sw_files_discard(folder, sw_state_path(&host->state, "exec/trash"), e);
	}
	sw_jobs_free(&jobs);
	return status;
}

void
sw_queue_free(struct sw_queue *queue)
{
	for (size_t i = 0; i < queue->count; i++)
		sw_task_free(&queue->task[i]);
	*queue = (struct sw_queue){0};
}
