#include "exec-local/repair.h"

#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/job_log.h"
#include "exec-local/publish.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/trust.h"
#include "round/damage.h"
#include "table/keyvalue.h"

enum { LARGEST_COPY = 4 * SW_REQUEST_BYTES };

#define ANSWER_WAIT_S 15 /* for a supervisor that is known to live */
#define POLL_S 0.02

static off_t
size_of(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0 ? status.st_size : -1;
}

/* The job's owner can edit the copy of the request, which has a check of its own instead. */
static bool
is_cut(struct sw_task *task, enum sw_task_file which)
{
	const char *path = sw_task_path(task, sw_task_files[which]);
	const char *copy_path = sw_task_public(task, sw_task_files[which]);
	struct sw_content file, copy;
	struct sw_error ignored;

	/* The copy is read first, because a supervisor writes it last. */
	return which != SW_TASK_REQUEST && size_of(copy_path) > size_of(path) &&
	    sw_content_load(&copy, copy_path, LARGEST_COPY, &task->arena, &ignored) == 0 &&
	    sw_content_load(&file, path, SIZE_MAX, &task->arena, &ignored) == 0 &&
	    sw_content_is_cut(file, copy);
}

/* Returns 1 if the copy has taken the file's place, 0 if it is no good, or -1. */
static int
restore(struct sw_task *task, enum sw_task_file which, struct sw_error *e)
{
	const char *copy_path = sw_task_public(task, sw_task_files[which]);
	const char *trial = sw_task_path(task, "restored.tmp");
	struct sw_content copy;

	if (sw_trust_check(which == SW_TASK_REQUEST ? sw_task_public(task, ".") : copy_path,
		SW_TRUST_GROUP, e) == -1 ||
	    sw_content_load(&copy, copy_path, LARGEST_COPY, &task->arena, e) == -1 ||
	    copy.size == 0 || copy.data[0] == '\037' || copy.data[copy.size - 1] != '\n')
		return 0;
	if (sw_content_store(copy, trial, e) == -1)
		return -1;
	if (sw_task_read_file(task, which, trial, e) == -1)
		return 0;
	return sw_files_move(trial, sw_task_path(task, sw_task_files[which]), e) == -1 ? -1 : 1;
}

void
sw_repair_request(struct sw_task *task)
{
	const struct sw_run *run = sw_task_open_run(task);
	/* A name is LABEL-suffix, or LABEL-suffix.ROW in a sweep. */
	const char *suffix = strrchr(task->name, '-');
	const char *row = suffix != NULL ? strchr(suffix, '.') : NULL;
	struct sw_request *request = &task->request;

	sw_job_free(&request->job);
	*request = sw_request_blank();
	request->verb = SW_REQUEST_SUBMIT;
	request->dir = sw_request_pack_one(task->host->state.dir, &task->arena);
	request->job.name = task->name;
	if (row != NULL)
		request->sweep =
		    sw_arena_printf(&task->arena, "%.*s", (int)(row - task->name), task->name);
	if (suffix != NULL)
		request->job.label =
		    sw_arena_printf(&task->arena, "%.*s", (int)(suffix - task->name), task->name);
	request->job.gpus = run != NULL ? run->place.count : 1;
	request->command = SW_REQUEST_LOST;
	request->folder = sw_request_pack_one("/", &task->arena);
}

static int
remake_owner(struct sw_task *task, const char *path, struct sw_error *e)
{
	struct stat log = {.st_uid = geteuid(), .st_gid = getegid()};

	lstat(sw_task_public(task, "log"), &log);
	task->owner = (struct sw_owner){log.st_uid, log.st_gid, sw_wallclock_now()};
	for (size_t i = 0; i < task->runs; i++)
		if (task->run[i].pid != 0)
			task->owner.submit = fmin(task->owner.submit, task->run[i].since);
	return sw_keyvalue_write(sw_owner_fields, path, &task->owner, e);
}

static bool
is_supervised(struct sw_task *task)
{
	struct sw_error ignored;
	int lock = sw_files_lock(sw_task_path(task, "lock"), 0, &ignored);

	if (lock != -1)
		close(lock);
	return lock == -1;
}

/* Only the supervisor knows which GPUs the job has. Returns whether it has restored the runs. */
static bool
ask_supervisor(struct sw_task *task)
{
	double deadline = sw_clock_seconds() + ANSWER_WAIT_S;
	struct sw_error ignored;

	if (sw_task_set_flag(task, "runs-wanted", &ignored) == -1)
		return false;
	while (sw_task_has_flag(task, "runs-wanted") && is_supervised(task) &&
	    sw_clock_seconds() < deadline)
		sw_clock_sleep(POLL_S);
	unlink(sw_task_path(task, "runs-wanted"));
	return sw_task_read_runs(task, &ignored) == 0 && task->runs > 0;
}

static int
remake_file(struct sw_task *task, enum sw_task_file which, struct sw_error *e)
{
	const char *path = sw_task_path(task, sw_task_files[which]);

	switch (which) {
	case SW_TASK_RUNS:
		task->runs = 0;
		return sw_task_write_runs(task, e);
	case SW_TASK_OWNER:
		return remake_owner(task, path, e);
	case SW_TASK_REQUEST:
		sw_repair_request(task);
		return sw_request_write(&task->request, path, true, e);
	case SW_TASK_CHANGES:
		task->changes = sw_no_update;
		task->changes.held = SW_YES;
		return sw_keyvalue_write(sw_job_update_fields, path, &task->changes, e);
	default:
		task->ending = (struct sw_ending){0};
		return sw_files_remove(path, e);
	}
}

/* Returns what becomes of the job, or NULL. A task has a lock from its first run on. */
static const char *
remake(struct sw_task *task, enum sw_task_file which, struct sw_error *e)
{
	bool unstarted = which == SW_TASK_RUNS && !sw_task_has_flag(task, "lock") &&
	    !sw_job_log_tells_of_run(task);

	if (which == SW_TASK_RUNS && !unstarted && ask_supervisor(task))
		return "is restored by the job's supervisor";
	if (which == SW_TASK_RUNS && !unstarted && is_supervised(task)) {
		sw_error_set(e,
		    "%s/runs.tsv: it is damaged, and the job's supervisor does not answer",
		    task->folder);
		return NULL;
	}
	if ((which != SW_TASK_CHANGES && !unstarted &&
		sw_task_set_flag(task, "damaged", e) == -1) ||
	    remake_file(task, which, e) == -1)
		return NULL;
	unlink(sw_task_public(task, sw_task_files[which]));
	return unstarted ? "is made anew, as the job had not run"
	    : which == SW_TASK_CHANGES
	    ? "has no good copy, so the job is held until sw-job releases it"
	    : "has no good copy, so the job will not be started again";
}

static void
report(struct sw_task *task, const char *path, struct sw_content content, const char *remedy)
{
	const char *text =
	    sw_arena_printf(&task->arena, "was %s, and %s", sw_content_fault(content), remedy);

	sw_damage_report(&task->host->state, path, content, "%s", text);
	sw_task_log(task, "%s %s", path, text);
}

static int
read_file(struct sw_task *task, enum sw_task_file which, struct sw_error *e)
{
	const char *path = sw_task_path(task, sw_task_files[which]);
	bool removed =
	    which == SW_TASK_CHANGES && sw_task_has_flag(task, "changed") && !sw_files_exist(path);
	struct sw_content content;

	if (!removed && !is_cut(task, which) && sw_task_read_file(task, which, path, e) == 0)
		return 0;
	if (sw_content_load(&content, path, SIZE_MAX, &task->arena, e) == -1)
		return -1;

	int restored = restore(task, which, e);
	const char *remedy = restored == 1 ? "is restored from its copy"
	    : restored == 0                ? remake(task, which, e)
					   : NULL;

	if (remedy != NULL)
		report(task, path, content, remedy);
	return remedy != NULL ? 0 : -1;
}

static int
restore_flags(struct sw_task *task, struct sw_error *e)
{
	for (const char *const *flag = sw_task_lasting_flags; *flag != NULL; flag++) {
		if (!sw_files_exist(sw_task_public(task, *flag)) || sw_task_has_flag(task, *flag))
			continue;
		if (sw_task_set_flag(task, *flag, e) == -1)
			return -1;
		report(task, sw_task_path(task, *flag), (struct sw_content){0},
		    "is restored from its copy");
	}
	return 0;
}

/* A job cannot start without its log. The admin may remove that of a job that has ended. */
static int
restore_log(struct sw_task *task, struct sw_error *e)
{
	static const char *const name[] = {"log", "events"};

	for (size_t i = 0; i < SW_COUNT(name); i++) {
		const char *path = sw_task_public(task, name[i]);

		if (sw_files_exist(path))
			continue;
		if (sw_task_publish_first(task, e) == -1)
			return -1;
		report(task, path, (struct sw_content){0}, "is begun afresh");
	}
	return 0;
}

static int
owner_from_record(struct sw_task *task, const struct sw_job *recorded, struct sw_error *e)
{
	const char *path = sw_task_path(task, "owner.tsv");

	if (recorded == NULL || recorded->user == NULL)
		return remake_owner(task, path, e);

	/* A user who is not in the password file is recorded by number. */
	const struct passwd *user = getpwnam(recorded->user);
	char *rest;
	int64_t uid = strtoll(recorded->user, &rest, 10);

	if (user == NULL && *rest != '\0')
		return remake_owner(task, path, e);
	task->owner = (struct sw_owner){user != NULL ? user->pw_uid : uid,
	    user != NULL ? user->pw_gid : getegid(), recorded->submit};
	return sw_keyvalue_write(sw_owner_fields, path, &task->owner, e);
}

int
sw_repair_from_record(struct sw_task *task, const struct sw_job *recorded, struct sw_error *e)
{
	struct sw_job *job = &task->request.job;

	if (sw_task_read_runs(task, e) == -1 && remake_file(task, SW_TASK_RUNS, e) == -1)
		return -1;
	sw_repair_request(task);
	if (recorded != NULL) {
		job->gpus = sw_task_open_run(task) != NULL ? job->gpus : recorded->gpus;
		job->account = recorded->account;
		job->label = recorded->label;
	}
	if (owner_from_record(task, recorded, e) == -1 ||
	    sw_request_write(&task->request, sw_task_path(task, "request.tsv"), true, e) == -1 ||
	    sw_task_publish_first(task, e) == -1)
		return -1;
	report(task, task->folder, (struct sw_content){0},
	    "has no copy, so the job will not be started again");
	return 0;
}

int
sw_repair_read(struct sw_task *task, struct sw_host *host, const char *name, struct sw_error *e)
{
	*task = sw_task_blank(host, name);
	if (!sw_files_exist(task->folder))
		return sw_files_fail(task->folder, e);
	if (restore_flags(task, e) == -1)
		return -1;
	for (int which = 0; which < SW_TASK_FILES; which++)
		if (read_file(task, which, e) == -1)
			return -1;
	sw_job_update_apply(&task->changes, &task->request.job);
	if (task->ending.outcome != SW_NO_OUTCOME)
		return 0;
	/* The runs and their copy may both have been cut at the end of a line. */
	if (task->runs == 0 && sw_task_has_flag(task, "lock") && sw_job_log_tells_of_run(task) &&
	    !sw_task_has_flag(task, "damaged")) {
		const char *remedy = remake(task, SW_TASK_RUNS, e);

		if (remedy == NULL)
			return -1;
		report(task, sw_task_path(task, "runs.tsv"), (struct sw_content){""}, remedy);
	}
	if (sw_job_log_is_marked(sw_task_public(task, "log")) &&
	    sw_task_outcome(task) == SW_NO_OUTCOME && sw_task_set_flag(task, "cancelled", e) == -1)
		return -1;
	return restore_log(task, e);
}
