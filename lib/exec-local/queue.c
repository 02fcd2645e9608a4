#include "exec-local/queue.h"

#include <math.h>

#include "exec-local/publish.h"
#include "exec-local/repair.h"
#include "exec-local/supervisor.h"
#include "os/clock.h"
#include "os/files.h"
#include "round/job_history.h"

enum { EXPIRY_INTERVAL_S = 3600 };

/* A task that cannot be repaired may be running anywhere, so it fails the whole queue. */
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

		if (sw_repair_read(task, host, all.name[queue->count++], e) == -1 ||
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

bool
sw_queue_must_notify(struct sw_task *task)
{
	return task->ending.outcome != SW_NO_OUTCOME && task->request.on_end != NULL &&
	    !sw_task_has_flag(task, "notified");
}

static int
prune_task(struct sw_host *host, const char *name, struct sw_error *e)
{
	struct sw_task task;
	/* A task that cannot be published now is kept for the next round. */
	bool keep = sw_repair_read(&task, host, name, e) == 0 &&
	    (sw_task_settle(&task, e) == -1 || sw_queue_must_notify(&task) ||
		sw_task_publish_last(&task, e) == -1);
	int status = keep || !sw_files_exist(task.folder)
	    ? 0
	    : sw_files_discard(task.folder, sw_state_path(&host->state, "exec/trash"), e);

	sw_task_free(&task);
	return status;
}

/* An empty folder is enough: its files are then restored from their copies. */
static int
recall_task(struct sw_host *host, const char *name, struct sw_error *e)
{
	struct sw_task task = sw_task_blank(host, name);
	bool lost = !sw_files_exist(task.folder) &&
	    sw_files_exist(sw_task_public(&task, "owner.tsv")) &&
	    !sw_files_exist(sw_task_public(&task, "archived"));
	int status = lost ? sw_files_folder(task.folder, 0700, e) : 0;

	sw_task_free(&task);
	return status;
}

int
sw_queue_prune(struct sw_host *host, struct sw_error *e)
{
	const char *latest = sw_state_path(&host->state, "latest");
	bool recorded = sw_files_exist(sw_files_path(&host->state.arena, latest, "roster.tsv"));
	struct sw_job_history history;
	int status = sw_job_history_read(&history, recorded ? latest : NULL, e);

	for (size_t i = 0; status == 0 && i < history.count; i++)
		if (sw_request_name_ok(history.row[i].job))
			status = (history.row[i].archived ? prune_task : recall_task)(
			    host, history.row[i].job, e);
	sw_job_history_free(&history);
	return status;
}

/* A file that is missing is infinitely old. */
static double
age_s(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 ? sw_wallclock_now() - sw_wallclock_of(status.st_mtim)
					 : INFINITY;
}

/* jobs/ may be large, so it is listed once an hour. A job's folder last changes when it is dropped.
 */
void
sw_queue_expire(struct sw_host *host)
{
	const char *stamp = sw_state_path(&host->state, "exec/expired");
	double keep_s = host->options.keep_jobs_s;
	struct sw_dir_entries all;
	struct sw_error ignored;

	if (isnan(keep_s) || fabs(age_s(stamp)) < fmin(keep_s, EXPIRY_INTERVAL_S))
		return;
	sw_files_list(&all, sw_state_path(&host->state, "jobs"), &host->state.arena, &ignored);
	for (size_t i = 0; i < all.count; i++) {
		struct sw_task task = sw_task_blank(host, all.name[i]);
		const char *folder =
		    sw_arena_printf(&task.arena, "%s/jobs/%s", host->state.dir, task.name);

		if (!sw_files_exist(task.folder) && age_s(folder) > keep_s)
			sw_files_remove(folder, &ignored);
		sw_task_free(&task);
	}
	if (sw_files_remove(stamp, &ignored) == 0)
		sw_files_create(stamp, 0600, "", 0, &ignored);
}

void
sw_queue_free(struct sw_queue *queue)
{
	for (size_t i = 0; i < queue->count; i++)
		sw_task_free(&queue->task[i]);
	*queue = (struct sw_queue){0};
}
