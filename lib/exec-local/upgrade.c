#include "exec-local/upgrade.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "exec-local/journal.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/trust.h"
#include "table/content.h"
#include "table/keyvalue.h"
#include "table/rows.h"

#define OWNER(name, type, member) SW_FIELD(name, type, struct sw_owner, member)
#define RUN(name, type, member) SW_FIELD(name, type, struct sw_run, member)
#define ENDING(name, type, member) SW_FIELD(name, type, struct sw_ending, member)

static const struct sw_field owner_fields[] = {
    {OWNER("uid", SW_INT64, uid), 0, UINT32_MAX},
    {OWNER("gid", SW_INT64, gid), 0, UINT32_MAX},
    {OWNER("submit", SW_TIME, submit), 0, SW_MAX_SECONDS},
    {0},
};

static const struct sw_field run_fields[] = {
    {RUN("place", SW_NAME, place.text)},
    {RUN("boot", SW_NAME, boot)},
    {RUN("pid", SW_INT, pid), 1, SW_MAX_INT},
    {RUN("born", SW_INT64, start_ticks), 0, 1e18},
    {RUN("since", SW_TIME, since), 0, SW_MAX_SECONDS},
    {RUN("uptime", SW_SECONDS, uptime), 0, SW_MAX_SECONDS},
    {RUN("offset", SW_INT64, offset), 0, 1e19},
    {RUN("end", SW_WORD, end), .words = sw_end_words},
    {RUN("finish", SW_TIME, finish), 0, SW_MAX_SECONDS},
    {RUN("seconds", SW_SECONDS, seconds), 0, SW_MAX_SECONDS},
    {RUN("stop_s", SW_SECONDS, stop_s), 0, SW_MAX_SECONDS},
    {RUN("detail", SW_TEXT, detail)},
    {0},
};

static const struct sw_field ending_fields[] = {
    {ENDING("outcome", SW_WORD, outcome), .words = sw_outcome_words},
    {ENDING("finish", SW_TIME, finish), 0, SW_MAX_SECONDS},
    {ENDING("ending", SW_TEXT, detail)},
    {ENDING("skipped", SW_BOOL, skipped)},
    {0},
};

/* The copies that format 1 kept in jobs/JOB, besides the request. */
static const char *const copies[] = {"owner.tsv", "runs.tsv", "changes.tsv", "end.tsv", "cancelled",
    "notified", "damaged", "changed"};

static const char *
old_path(struct sw_task *task, const char *name)
{
	return sw_arena_printf(
	    &task->arena, "%s/exec/queue/%s/%s", task->host->state.dir, task->name, name);
}

/* One of the job's files: in its old folder, or else its copy. */
static const char *
find(struct sw_task *task, const char *name)
{
	struct stat own, copy;
	bool cut = lstat(old_path(task, name), &own) == -1 ||
	    (own.st_size == 0 && lstat(sw_task_public(task, name), &copy) == 0 && copy.st_size > 0);

	return cut ? sw_task_public(task, name) : old_path(task, name);
}

/* When a flag was set, or 0. */
static double
flag_time(struct sw_task *task, const char *name)
{
	struct stat flag;

	return lstat(find(task, name), &flag) == 0 ? sw_wallclock_of(flag.st_mtim) : 0;
}

/* Format 1 had the exit status only in words. */
static int
exit_status_of(const char *detail)
{
	const char *space = detail != NULL ? strrchr(detail, ' ') : NULL;
	double number;

	if (space == NULL || !sw_number_parse(space + 1, &number))
		return -1;
	return (int)number + (detail[0] == 'k' ? 128 : 0);
}

static void
note_runs(struct sw_task *task, struct sw_run *run, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		if (i == task->runs)
			sw_journal_note(task, SW_EVENT_DISPATCH,
			    fmax(run[i].since, task->owner.submit),
			    &(struct sw_run){
				run[i].place, run[i].boot ? run[i].boot : task->host->boot});
		if (i >= task->runs || task->run[i].end != SW_END_NONE)
			continue;
		if (run[i].pid != 0 && task->run[i].pid == 0)
			sw_journal_note(task, SW_EVENT_START, run[i].since, &run[i]);
		run[i].exit_status = exit_status_of(run[i].detail);
		if (run[i].end != SW_END_NONE)
			sw_journal_note(task, SW_EVENT_EXIT, run[i].finish, &run[i]);
	}
}

static void
note_flags(struct sw_task *task, double now)
{
	const struct sw_run *run = sw_task_open_run(task);
	struct sw_run stop = {
	    .stop = flag_time(task, "resize") > 0 ? SW_STOP_RESIZED : SW_STOP_PREEMPTED};
	struct sw_ending ending = {0};
	struct sw_error ignored;

	if (run != NULL && run->supervisor == 0 && run->stop == SW_NO_STOP &&
	    flag_time(task, "stop") > 0)
		sw_journal_note(task, SW_EVENT_STOP, now, &stop);
	if (task->cancelled == 0 && !sw_task_ended(task) && flag_time(task, "cancelled") > 0)
		sw_journal_note(task, SW_EVENT_CANCEL, flag_time(task, "cancelled"), NULL);
	if (task->damaged == 0 && flag_time(task, "damaged") > 0)
		sw_journal_note(task, SW_EVENT_DAMAGE, flag_time(task, "damaged"), NULL);
	if (!task->stalled && flag_time(task, "stalled") > 0)
		sw_journal_note(task, SW_EVENT_STALL, now, NULL);
	if (sw_files_exist(find(task, "end.tsv")) &&
	    sw_keyvalue_read(ending_fields, find(task, "end.tsv"), SW_STRICT, &ending, &task->arena,
		&ignored) == 0)
		sw_journal_note(task, SW_EVENT_END, ending.finish, &ending);
	/* A command for the end that has been run is as good as cancelled. */
	if (!task->on_end_over && flag_time(task, "notified") > 0)
		sw_journal_note(task, SW_EVENT_CANCEL, now, NULL);
}

/* It notes only what the task does not know yet, since an old supervisor goes on writing. */
bool
sw_upgrade_read(struct sw_task *task)
{
	static const struct sw_table runs = {.fields = run_fields,
	    .required = "place",
	    .size = sizeof(struct sw_run),
	    .strict = true};
	struct sw_job_update changes = sw_no_update;
	struct sw_owner owner = task->owner;
	struct sw_error e;
	size_t count;
	struct sw_run *run = sw_rows_read(&runs, find(task, "runs.tsv"), &count, &task->arena, &e);

	if (run == NULL)
		return false;
	if (task->journal.length == 0) {
		sw_keyvalue_read(
		    owner_fields, find(task, "owner.tsv"), SW_STRICT, &owner, NULL, &e);
		sw_journal_note(task, SW_EVENT_SUBMIT, owner.submit, &owner);
		if (flag_time(task, "changed") + flag_time(task, "changes.tsv") > 0) {
			if (sw_keyvalue_read(sw_job_update_fields, find(task, "changes.tsv"),
				SW_STRICT, &changes, NULL, &e) == -1)
				changes.held = SW_YES;
			sw_journal_note(task, SW_EVENT_CHANGE, owner.submit, &changes);
		}
	}
	note_runs(task, run, count);
	note_flags(task, sw_wallclock_now());
	return task->journal.length > 0;
}

bool
sw_upgrade_supervises(struct sw_task *task)
{
	return sw_files_exist(old_path(task, ""));
}

void
sw_upgrade_wake(struct sw_task *task)
{
	const struct sw_run *run = sw_task_open_run(task);
	struct sw_error ignored;

	if (run == NULL || run->stop == SW_NO_STOP || !sw_upgrade_supervises(task))
		return;
	if (run->stop != SW_STOP_PREEMPTED)
		sw_files_create(
		    old_path(task, run->stop == SW_STOP_RESIZED ? "resize" : "cancelled"), 0600, "",
		    0, &ignored);
	sw_files_create(old_path(task, "stop"), 0600, "", 0, &ignored);
}

/*
 * The earliest requests may be in any dialect, and have no short name but in the job's. One that is
 * damaged is left to sw_repair_open.
 */
static int
convert_request(struct sw_task *task, struct sw_error *e)
{
	const char *old = old_path(task, "request.tsv"), *path = sw_task_request_path(task);
	struct sw_request request = sw_request_blank();
	int status = 0;

	sw_task_lose_request(task);
	request.job.label = task->request.job.label;
	if (!sw_request_is_cut(old) &&
	    sw_keyvalue_read(sw_request_fields, old, SW_AS_SAVED, &request, &task->arena, e) == 0)
		status = sw_request_write(&request, path, false, e) == -1
		    ? -1
		    : sw_host_sync(task->host, path, e);
	sw_job_free(&request.job);
	return status;
}

/* The old lock's time, like the journal's, tells how long a run lasted that nobody saw end. */
static int
convert(struct sw_task *task, struct sw_error *e)
{
	struct stat lock;

	if (sw_journal_load(task, e) == -1)
		return -1;
	/* With no journal at all, sw_repair_open makes up what it can. */
	if (!sw_upgrade_read(task) && task->journal.length == 0)
		return sw_content_store((struct sw_content){""}, sw_journal_queue_path(task), e);
	if (convert_request(task, e) == -1 || sw_journal_create(task, e) == -1)
		return -1;
	if (lstat(old_path(task, "lock"), &lock) == 0)
		utimensat(AT_FDCWD, sw_task_public(task, "journal"),
		    (struct timespec[]){lock.st_atim, lock.st_mtim}, 0);
	sw_task_read_request(task, sw_task_request_path(task), e);
	return sw_task_publish(task, NULL, e);
}

static bool
has_supervisor(struct sw_task *task)
{
	struct sw_error ignored;
	int lock = sw_files_exist(old_path(task, "lock"))
	    ? sw_files_lock(old_path(task, "lock"), 0, &ignored)
	    : -2;

	if (lock >= 0)
		close(lock);
	return lock == -1;
}

static int
remove_old(struct sw_task *task, struct sw_error *e)
{
	const char *trash = sw_state_path(&task->host->state, "exec/trash");

	if (sw_files_remove(trash, e) == -1)
		return -1;
	if (rename(old_path(task, ""), trash) == -1)
		return sw_files_fail(trash, e);
	for (size_t i = 0; i < SW_COUNT(copies); i++)
		unlink(sw_task_public(task, copies[i]));
	return sw_files_remove(trash, e);
}

/* Changes one digit, so that the admin's layout stays. Older programs then refuse the file. */
static int
raise_format(struct sw_state *state, struct sw_error *e)
{
	char *path = realpath(sw_state_path(state, "config.tsv"), NULL);
	struct sw_content config = {0};
	int status = path == NULL ? sw_files_fail("config.tsv", e)
				  : sw_content_load(&config, path, SIZE_MAX, &state->arena, e);

	for (char *line = (char *)config.data; line != NULL; line = strchr(line + 1, '\n')) {
		char *key = line + strspn(line, "\n\" "), *digit = key + strcspn(key, "1\n");

		if (strncmp(key, "format", strlen("format")) == 0 && *digit == '1') {
			*digit = '2';
			status = sw_content_store(config, path, e);
		}
	}
	free(path);
	return status;
}

bool
sw_upgrade_is_due(struct sw_state *state)
{
	return state->config.format == 1 || sw_files_exist(sw_state_path(state, "exec/queue"));
}

/* An old folder goes only once its journal is on disk, and its supervisor has written its last. */
int
sw_upgrade(struct sw_host *host, struct sw_error *e)
{
	struct sw_state *state = &host->state;
	const char *queue = sw_state_path(state, "exec/queue");
	struct sw_dir_entries all = {0};

	if (!sw_upgrade_is_due(state))
		return 0;
	if ((state->config.format == 1 && raise_format(state, e) == -1) ||
	    sw_trust_contents(queue, true, e) == -1 ||
	    (sw_files_list(&all, queue, &state->arena, e) == -1 && errno != ENOENT))
		return -1;

	bool *supervised = sw_arena_alloc(&state->arena, all.count + 1);
	int status = 0;

	sw_host_lock(host);
	for (size_t i = 0; status == 0 && i < all.count; i++) {
		struct sw_task task = sw_task_blank(host, all.name[i]);

		supervised[i] = has_supervisor(&task);
		status = convert(&task, e);
		sw_task_free(&task);
	}
	if (status == 0)
		status = sw_host_flush(host, e);
	for (size_t i = 0; status == 0 && i < all.count; i++) {
		struct sw_task task = sw_task_blank(host, all.name[i]);

		status = supervised[i] ? 0 : remove_old(&task, e);
		sw_task_free(&task);
	}
	sw_host_unlock(host);
	if (rmdir(queue) == 0 && status == 0 &&
	    (status = sw_files_remove(sw_state_path(state, "exec/new"), e)) == 0)
		status = sw_files_remove(sw_state_path(state, "exec/intake"), e);
	return status;
}
