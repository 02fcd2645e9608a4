#include "exec-local/repair.h"

#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/job_log.h"
#include "exec-local/journal.h"
#include "exec-local/upgrade.h"
#include "model/jobs.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/trust.h"
#include "round/damage.h"

static void
report(struct sw_task *task, const char *path, const char *remedy, struct sw_content content)
{
	const char *text =
	    sw_arena_printf(&task->arena, "was %s, and %s", sw_content_fault(content), remedy);

	sw_damage_report(&task->host->state, path, content, "%s", text);
	sw_job_log_say(task, "%s %s", path, text);
}

/* The owner of its log, or else its user in the latest record, or else the admin. */
static struct sw_owner
guess_owner(struct sw_task *task)
{
	const char *table = sw_state_path(&task->host->state, "latest/jobs.tsv");
	struct sw_owner owner = {geteuid(), getegid(), sw_wallclock_now()};
	struct sw_jobs jobs;
	struct sw_error ignored;
	struct stat log;
	const struct sw_job *job = sw_jobs_read(&jobs, table, SW_PREDICT, &ignored) == 0
	    ? sw_jobs_find(&jobs, task->name)
	    : NULL;
	const struct passwd *user = job != NULL && job->user != NULL ? getpwnam(job->user) : NULL;

	if (lstat(sw_task_public(task, "log"), &log) == 0)
		owner = (struct sw_owner){log.st_uid, log.st_gid, owner.submit};
	else if (user != NULL)
		owner = (struct sw_owner){user->pw_uid, user->pw_gid, owner.submit};
	else if (job != NULL && job->user != NULL) /* One who has no name is recorded by number. */
		owner.uid = strtoll(job->user, NULL, 10);
	if (job != NULL)
		owner.submit = job->submit;
	sw_jobs_free(&jobs);
	return owner;
}

/* Begins the journal anew. A hold or another change may have been lost, so the job is held. */
static int
rebuild(struct sw_task *task, struct sw_error *e)
{
	const char *path = sw_task_public(task, "journal"), *dot = strrchr(task->name, '.');
	struct sw_job_update hold = sw_no_update;
	struct sw_content content;
	bool unstarted = !sw_job_log_shows_run(sw_task_public(task, "log"));

	if (sw_upgrade_read(task))
		return sw_journal_create(task, e);
	task->owner = guess_owner(task);
	if (dot != NULL && !sw_files_exist(sw_task_request_path(task)))
		task->owner.row = (int)strtol(dot + 1, NULL, 10);
	hold.held = SW_YES;
	sw_journal_note(task, SW_EVENT_SUBMIT, task->owner.submit, &task->owner);
	sw_journal_note(
	    task, unstarted ? SW_EVENT_CHANGE : SW_EVENT_DAMAGE, sw_wallclock_now(), &hold);
	if (sw_content_load(&content, path, SIZE_MAX, &task->arena, e) == -1 ||
	    sw_journal_create(task, e) == -1)
		return -1;
	report(task, path,
	    unstarted ? "has no good copy, so the job is held until sw-job releases it"
		      : "has no good copy, so the job will not be started again",
	    content);
	return 0;
}

static int
give_up(struct sw_task *task, const char *path, struct sw_error *e)
{
	struct sw_content content;

	if (task->damaged > 0 || sw_task_ended(task))
		return 0;
	if (sw_content_load(&content, path, SIZE_MAX, &task->arena, e) == -1 ||
	    sw_journal_add(task, SW_EVENT_DAMAGE, sw_wallclock_now(), NULL, e) == -1)
		return -1;
	report(task, path, "has no good copy, so the job will not be started again", content);
	return 0;
}

/* Only the job's owner can have edited the copy, and it is checked like any request. */
static int
open_request(struct sw_task *task, struct sw_error *e)
{
	const char *path = sw_task_request_path(task),
		   *public = sw_task_public(task, "request.tsv");
	struct sw_content found, copy;
	struct stat file;

	if (lstat(path, &file) == 0 && sw_trust_entry(path, &file, e) == -1)
		return -1;
	if (sw_task_read_request(task, path, e) == 0)
		return 0;
	if (sw_content_load(&found, path, SIZE_MAX, &task->arena, e) == -1 ||
	    sw_content_load(&copy, public, (size_t)2 * SW_REQUEST_BYTES, &task->arena, e) == -1)
		return -1;
	if (copy.size == 0 || copy.data[0] == '\037' || lstat(public, &file) == -1 ||
	    file.st_uid != task->owner.uid || (file.st_mode & (S_IWGRP | S_IWOTH)))
		return give_up(task, path, e);
	if (sw_content_store(copy, path, e) == -1)
		return -1;
	if (sw_task_read_request(task, path, e) == -1)
		return give_up(task, path, e);
	report(task, path, "is restored from its copy", found);
	return 0;
}

/* A job cannot start without its log. The admin may remove that of a job that has ended. */
static int
check_log(struct sw_task *task, struct sw_error *e)
{
	const char *path = sw_task_public(task, "log");
	struct stat log;

	if (sw_task_ended(task) && !sw_task_owes_on_end(task))
		return 0;
	if (lstat(path, &log) == -1) {
		report(task, path, "is begun afresh", (struct sw_content){0});
		return sw_task_publish(task, NULL, e);
	}
	if (sw_task_ended(task))
		return 0;
	if (sw_job_log_is_marked(&log) && task->cancelled == 0)
		return sw_journal_add(task, SW_EVENT_CANCEL, sw_wallclock_now(), NULL, e);
	/* The journal and its copy may both have been cut at the end of a line. */
	if (task->runs == 0 && log.st_size > 0 && sw_job_log_shows_run(path) &&
	    sw_journal_read(task) && task->runs == 0)
		return give_up(task, sw_task_public(task, "journal"), e);
	return 0;
}

int
sw_repair_open(struct sw_task *task, struct sw_host *host, const char *name, struct sw_error *e)
{
	*task = sw_task_blank(host, name);
	if (sw_journal_load(task, e) == -1 ||
	    (task->journal.length == 0 && rebuild(task, e) == -1) || open_request(task, e) == -1)
		return -1;
	return check_log(task, e);
}
