#include "exec-local/queue.h"

#include <math.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/journal.h"
#include "exec-local/lookup.h"
#include "exec-local/repair.h"
#include "exec-local/supervisor.h"
#include "os/clock.h"
#include "os/files.h"

enum { SCAN_INTERVAL_S = 3600 };

/* A file that is missing is infinitely old. */
static double
age_s(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 ? sw_wallclock_now() - sw_wallclock_of(status.st_mtim)
					 : INFINITY;
}

/* An empty copy of the journal is enough to put a job into the queue. Opening it does the rest. */
static int
recall(struct sw_host *host, const char *name, struct sw_error *e)
{
	struct sw_task task = sw_task_blank(host, name);
	int status = sw_files_create(sw_journal_queue_path(&task), 0644, "", 0, e);

	sw_task_free(&task);
	return status;
}

/* A folder without a journal is no job, or is being taken in. */
static int
expire_or_recall(struct sw_host *host, const char *name, struct sw_error *e)
{
	struct sw_task task = sw_task_blank(host, name);
	const char *folder = sw_task_public(&task, ""), *journal = sw_task_public(&task, "journal");
	struct sw_error ignored;
	int status = 0;

	if (sw_journal_read(&task) && sw_lookup_outcome(host, name) == SW_NO_OUTCOME)
		status = recall(host, name, e);
	else if (fmin(age_s(folder), age_s(journal)) > host->options.keep_jobs_s)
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
	for (const char **name = all.name; name < all.name + all.count; name++)
		if (sw_request_name_ok(*name) && !sw_journal_is_queued(host, *name) &&
		    expire_or_recall(host, *name, e) == -1)
			return -1;
	if (sw_files_remove(stamp, &ignored) == 0)
		sw_files_create(stamp, 0600, "", 0, &ignored);
	return 0;
}

int
sw_queue_open(struct sw_queue *queue, struct sw_host *host, struct sw_error *e)
{
	struct sw_job_history *roster = &queue->roster;
	bool recorded = sw_files_exist(sw_state_path(&host->state, "latest/roster.tsv"));

	if (sw_job_history_read(
		roster, recorded ? sw_state_path(&host->state, "latest") : NULL, e) == -1)
		return -1;
	for (struct sw_history_entry *row = roster->row; row < roster->row + roster->count; row++)
		if (!row->archived && sw_request_name_ok(row->job) &&
		    !sw_journal_is_queued(host, row->job) && recall(host, row->job, e) == -1)
			return -1;
	return scan_jobs(host, recorded, e);
}

/* A failed row stays for as long as it counts towards the --max-fails of its sweep. */
static bool
is_finished_with(
    struct sw_task *task, const struct sw_job_history *roster, const struct sw_index *unended)
{
	const struct sw_history_entry *row = sw_job_history_find(roster, task->name);

	return row != NULL && row->archived && sw_task_ended(task) && !sw_task_owes_on_end(task) &&
	    !(task->ending.outcome == SW_FAILED && task->request.max_fails > 0 &&
		sw_index_find(unended, sw_task_request_path(task)) != SW_NONE);
}

/* A task whose folder cannot be completed now is kept for the next round. */
static void
drop_archived(struct sw_queue *queue)
{
	struct sw_task *end = queue->task + queue->count;
	struct sw_index unended = {0};
	struct sw_error ignored;

	for (struct sw_task *task = queue->task; task < end; task++)
		if (task->request.max_fails > 0 && !sw_task_ended(task))
			sw_index_add(&unended, sw_task_request_path(task), 0);
	queue->count = 0;
	for (struct sw_task *task = queue->task; task < end; task++)
		if (is_finished_with(task, &queue->roster, &unended) &&
		    sw_task_publish(task, NULL, &ignored) == 0 &&
		    unlink(sw_journal_queue_path(task)) == 0)
			sw_task_free(task);
		else
			queue->task[queue->count++] = *task;
	sw_index_free(&unended);
}

static void
drop_unused_requests(struct sw_queue *queue, struct sw_state *state)
{
	const char *folder = sw_state_path(state, "exec/requests");
	struct sw_index used = {0};
	struct sw_dir_entries all;
	struct sw_error ignored;

	for (size_t i = 0; i < queue->count; i++)
		sw_index_add(&used, strrchr(sw_task_request_path(&queue->task[i]), '/') + 1, i);
	sw_files_list(&all, folder, &state->arena, &ignored);
	for (size_t i = 0; i < all.count; i++)
		if (sw_index_find(&used, all.name[i]) == SW_NONE)
			unlink(sw_files_path(&state->arena, folder, all.name[i]));
	sw_index_free(&used);
}

/*
 * GPUs change hands while the queue is read. So the runs are looked at again afterwards: those that
 * are still open were all open at one moment. A task that cannot be read may be running anywhere,
 * so it fails the whole queue.
 */
int
sw_queue_read(struct sw_queue *queue, struct sw_host *host, struct sw_error *e)
{
	struct sw_arena *arena = &host->state.arena;
	struct sw_dir_entries all;

	if (sw_files_list(&all, sw_state_path(&host->state, "exec/jobs"), arena, e) == -1)
		return -1;
	queue->task = sw_arena_alloc(arena, (all.count + 1) * sizeof *queue->task);
	for (size_t i = 0; i < all.count; i++)
		if (sw_request_name_ok(all.name[i]) &&
		    sw_repair_open(&queue->task[queue->count++], host, all.name[i], e) == -1)
			return -1;
	for (size_t i = 0; i < queue->count; i++)
		if (sw_supervisor_recover(&queue->task[i], e) == -1)
			return -1;
	drop_archived(queue);
	drop_unused_requests(queue, &host->state);
	for (size_t i = 0; i < queue->count; i++)
		sw_index_add(&queue->names, queue->task[i].name, i);
	return 0;
}

void
sw_queue_free(struct sw_queue *queue)
{
	for (size_t i = 0; i < queue->count; i++)
		sw_task_free(&queue->task[i]);
	sw_index_free(&queue->names);
	sw_job_history_free(&queue->roster);
	*queue = (struct sw_queue){0};
}
