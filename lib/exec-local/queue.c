#include "exec-local/queue.h"

#include <math.h>

#include "exec-local/publish.h"
#include "exec-local/repair.h"
#include "exec-local/supervisor.h"
#include "os/clock.h"
#include "os/files.h"
#include "round/job_history.h"

enum { SCAN_INTERVAL_S = 3600, ANSWER_WAIT_S = 2 };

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

/*
 * Makes a task's folder if it has gone. Its files are then restored from their copies. Returns 1 if
 * it has none, after asking its supervisor, if that lives, for the runs.
 */
static int
recall_task(struct sw_host *host, const char *name, struct sw_error *e)
{
	struct sw_task task = sw_task_blank(host, name);
	bool gone =
	    !sw_files_exist(task.folder) && !sw_files_exist(sw_task_public(&task, "archived"));
	int status = 0;

	if (gone && sw_files_exist(sw_task_public(&task, "request.tsv")))
		status = sw_files_folder(task.folder, 0700, e);
	else if (gone &&
	    sw_task_ending_of(&host->state, name, &task.arena).outcome == SW_NO_OUTCOME)
		status = sw_files_folder(task.folder, 0700, e) == -1 ||
			sw_task_set_flag(&task, "damaged", e) == -1 ||
			sw_task_set_flag(&task, "runs-wanted", e) == -1
		    ? -1
		    : 1;
	sw_task_free(&task);
	return status;
}

/* Their locks have gone too, so only an answer tells that a supervisor lives. */
static int
rebuild_tasks(struct sw_host *host, const char **name, size_t count, struct sw_error *e)
{
	struct sw_jobs recorded;
	bool known = sw_jobs_read(&recorded, sw_state_path(&host->state, "latest/jobs.tsv"),
			 SW_PREDICT, e) == 0;
	int status = 0;

	sw_clock_sleep(ANSWER_WAIT_S);
	for (size_t i = 0; status == 0 && i < count; i++) {
		struct sw_task task = sw_task_blank(host, name[i]);

		status = sw_repair_from_record(
		    &task, known ? sw_jobs_find(&recorded, name[i]) : NULL, e);
		sw_task_free(&task);
	}
	sw_jobs_free(&recorded);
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

/* A job's folder last changes when it is dropped. One that has not ended was never dropped. */
static int
expire_or_recall(struct sw_host *host, const char *name, struct sw_error *e)
{
	struct sw_task task = sw_task_blank(host, name);
	const char *folder = sw_arena_printf(&task.arena, "%s/jobs/%s", host->state.dir, name);
	bool queued = sw_files_exist(task.folder);
	struct sw_error ignored;
	int status = 0;

	if (!queued && !sw_files_exist(sw_task_public(&task, "archived")) &&
	    sw_files_exist(sw_task_public(&task, "request.tsv")) && sw_request_name_ok(name) &&
	    sw_task_ending_of(&host->state, name, &task.arena).outcome == SW_NO_OUTCOME)
		status = sw_files_folder(task.folder, 0700, e);
	else if (!queued && age_s(folder) > host->options.keep_jobs_s)
		sw_files_remove(folder, &ignored);
	sw_task_free(&task);
	return status;
}

/* jobs/ may be large, so it is listed once an hour, or when exec/ or the roster has been lost. */
static int
scan_jobs(struct sw_host *host, bool recorded, struct sw_error *e)
{
	const char *stamp = sw_state_path(&host->state, "exec/expired");
	struct sw_dir_entries all;
	struct sw_error ignored;

	if (recorded && fabs(age_s(stamp)) < fmin(host->options.keep_jobs_s, SCAN_INTERVAL_S))
		return 0;
	sw_files_list(&all, sw_state_path(&host->state, "jobs"), &host->state.arena, &ignored);
	for (size_t i = 0; i < all.count; i++)
		if (expire_or_recall(host, all.name[i], e) == -1)
			return -1;
	if (sw_files_remove(stamp, &ignored) == 0)
		sw_files_create(stamp, 0600, "", 0, &ignored);
	return 0;
}

int
sw_queue_prune(struct sw_host *host, struct sw_error *e)
{
	const char *latest = sw_state_path(&host->state, "latest");
	bool recorded = sw_files_exist(sw_files_path(&host->state.arena, latest, "roster.tsv"));
	struct sw_job_history history;
	int status = sw_job_history_read(&history, recorded ? latest : NULL, e);
	const char **lost = sw_arena_alloc(&history.arena, (history.count + 1) * sizeof *lost);
	size_t count = 0;

	for (size_t i = 0; status != -1 && i < history.count; i++) {
		const struct sw_history_entry *row = &history.row[i];

		if (sw_request_name_ok(row->job) &&
		    (status = (row->archived ? prune_task : recall_task)(host, row->job, e)) == 1)
			lost[count++] = row->job;
	}
	if (status != -1 && count > 0)
		status = rebuild_tasks(host, lost, count, e);
	sw_job_history_free(&history);
	return status == -1 ? -1 : scan_jobs(host, recorded, e);
}

void
sw_queue_free(struct sw_queue *queue)
{
	for (size_t i = 0; i < queue->count; i++)
		sw_task_free(&queue->task[i]);
	*queue = (struct sw_queue){0};
}
