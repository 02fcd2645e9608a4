/* For NSIG. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include "exec-local/task.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <pwd.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/process.h"
#include "table/keyvalue.h"
#include "table/rows.h"
#include "table/writer.h"

#define LARGEST_ID 4294967294.0
#define LARGEST_COUNT 1e18

const struct sw_field sw_owner_fields[] = {
    {SW_FIELD("uid", SW_INT64, struct sw_owner, uid), 0, LARGEST_ID},
    {SW_FIELD("gid", SW_INT64, struct sw_owner, gid), 0, LARGEST_ID},
    {SW_FIELD("submit", SW_TIME, struct sw_owner, submit), 0, SW_MAX_SECONDS},
    {0},
};

const char *const sw_task_files[] = {
    "end.tsv", "runs.tsv", "owner.tsv", "request.tsv", "changes.tsv"};
const char *const sw_task_lasting_flags[] = {"cancelled", "notified", "damaged", "changed", NULL};

/* All but the last are columns of the archive too. */
static const struct sw_field ending_fields[] = {
    {SW_FIELD("outcome", SW_WORD, struct sw_ending, outcome), .words = sw_outcome_words},
    {SW_FIELD("finish", SW_TIME, struct sw_ending, finish), 0, SW_MAX_SECONDS},
    {SW_FIELD("ending", SW_TEXT, struct sw_ending, detail)},
    {SW_FIELD("skipped", SW_BOOL, struct sw_ending, skipped)},
    {0},
};

static const char *const ends[] = {
    "", "withdrawn", "done", "failed", "stopped", "limit", "interrupted", "lost", NULL};

#define RUN(name, type, member) SW_FIELD(name, type, struct sw_run, member)

static const struct sw_field run_fields[] = {
    {RUN("place", SW_NAME, place.text)},
    {RUN("boot", SW_NAME, boot)},
    {RUN("pid", SW_INT, pid), 1, SW_MAX_INT},
    {RUN("born", SW_INT64, start_ticks), 0, LARGEST_COUNT},
    {RUN("since", SW_TIME, since), 0, SW_MAX_SECONDS},
    {RUN("uptime", SW_SECONDS, uptime), 0, SW_MAX_SECONDS},
    {RUN("offset", SW_INT64, offset), 0, 10 * LARGEST_COUNT},
    {RUN("end", SW_WORD, end), .words = ends},
    {RUN("finish", SW_TIME, finish), 0, SW_MAX_SECONDS},
    {RUN("seconds", SW_SECONDS, seconds), 0, SW_MAX_SECONDS},
    {RUN("stop_s", SW_SECONDS, stop_s), 0, SW_MAX_SECONDS},
    {RUN("detail", SW_TEXT, detail)},
    {0},
};

static int
check_run(void *record, size_t line, struct sw_error *e)
{
	(void)line;
	return sw_gpus_check(&((struct sw_run *)record)->place, e);
}

static int
read_runs(struct sw_task *task, const char *path, struct sw_error *e)
{
	static const struct sw_table table = {.fields = run_fields,
	    .required = "place",
	    .size = sizeof(struct sw_run),
	    .check = check_run,
	    .strict = true};

	task->run = sw_rows_read(&table, path, &task->runs, &task->arena, e);
	return task->run != NULL ? 0 : -1;
}

int
sw_task_read_runs(struct sw_task *task, struct sw_error *e)
{
	return read_runs(task, sw_task_path(task, "runs.tsv"), e);
}

int
sw_task_write_runs(struct sw_task *task, struct sw_error *e)
{
	return sw_table_write(run_fields, sw_task_path(task, "runs.tsv"), task->run, task->runs,
	    sizeof *task->run, e);
}

struct sw_task
sw_task_blank(struct sw_host *host, const char *name)
{
	struct sw_task task = {.host = host,
	    .owner = {-1, -1, NAN},
	    .request = sw_request_blank(),
	    .changes = sw_no_update};

	task.name = sw_arena_text(&task.arena, name);
	task.folder = sw_arena_printf(&task.arena, "%s/exec/queue/%s", host->state.dir, name);
	return task;
}

static int
read_owner(struct sw_task *task, const char *path, struct sw_error *e)
{
	task->owner = (struct sw_owner){-1, -1, NAN};
	if (sw_keyvalue_read_strict(sw_owner_fields, path, &task->owner, NULL, e) == -1)
		return -1;
	if (task->owner.uid == -1 || task->owner.gid == -1 || isnan(task->owner.submit))
		return sw_fail(e, "%s: uid, gid and submit must be given", path);
	return 0;
}

static int
read_request(struct sw_task *task, const char *path, struct sw_error *e)
{
	struct sw_request *request = &task->request;

	if (sw_request_is_cut(path))
		return sw_fail(e, "%s: it is cut short", path);
	sw_job_free(&request->job);
	if (sw_request_read(request, path, &task->arena, e) == -1) {
		/* The first release took requests in any dialect. One may still be queued. */
		sw_job_free(&request->job);
		*request = sw_request_blank();
		if (sw_keyvalue_read(sw_request_fields, path, request, &task->arena, e) == -1)
			return -1;
		if (sw_request_check(request, e) == -1)
			return sw_fail_in(e, "%s", path);
	}
	if (request->verb != SW_REQUEST_SUBMIT || strcmp(request->job.name, task->name) != 0)
		return sw_fail(e, "%s: it is not the submission of this job", path);
	return 0;
}

static int
read_ending(struct sw_ending *ending, const char *path, struct sw_arena *arena, struct sw_error *e)
{
	struct sw_ending found = {.finish = NAN};

	*ending = (struct sw_ending){0};
	if (!sw_files_exist(path))
		return 0;
	if (sw_keyvalue_read_strict(ending_fields, path, &found, arena, e) == -1)
		return -1;
	if (found.outcome == SW_NO_OUTCOME || isnan(found.finish))
		return sw_fail(e, "%s: outcome and finish must be given", path);
	*ending = found;
	return 0;
}

int
sw_task_read_file(
    struct sw_task *task, enum sw_task_file which, const char *path, struct sw_error *e)
{
	switch (which) {
	case SW_TASK_END:
		return read_ending(&task->ending, path, &task->arena, e);
	case SW_TASK_RUNS:
		return read_runs(task, path, e);
	case SW_TASK_OWNER:
		return read_owner(task, path, e);
	case SW_TASK_REQUEST:
		return read_request(task, path, e);
	default:
		task->changes = sw_no_update;
		return sw_files_exist(path)
		    ? sw_keyvalue_read_strict(sw_job_update_fields, path, &task->changes, NULL, e)
		    : 0;
	}
}

static int
read_folder(struct sw_task *task, struct sw_error *e)
{
	for (int which = 0; which < SW_TASK_FILES; which++)
		if (sw_task_read_file(task, which, sw_task_path(task, sw_task_files[which]), e) ==
		    -1)
			return -1;
	sw_job_update_apply(&task->changes, &task->request.job);
	return 0;
}

int
sw_task_read(struct sw_task *task, struct sw_host *host, const char *name, struct sw_error *e)
{
	*task = sw_task_blank(host, name);
	return read_folder(task, e);
}

int
sw_task_read_public(
    struct sw_task *task, struct sw_host *host, const char *name, struct sw_error *e)
{
	*task = sw_task_blank(host, name);
	task->folder = sw_task_public(task, ".");
	/* The owner is published last, so the rest is there if it is. */
	if (!sw_files_exist(sw_task_path(task, "owner.tsv")))
		return sw_files_fail(sw_task_path(task, "owner.tsv"), e);
	if (read_folder(task, e) == -1)
		return -1;
	if (task->ending.outcome == SW_NO_OUTCOME && sw_task_has_flag(task, "archived"))
		task->ending = sw_task_ending_of(&host->state, name, &task->arena);
	return 0;
}

const char *
sw_task_path(struct sw_task *task, const char *name)
{
	return sw_files_path(&task->arena, task->folder, name);
}

const char *
sw_task_public(struct sw_task *task, const char *name)
{
	return sw_arena_printf(
	    &task->arena, "%s/jobs/%s/%s", task->host->state.dir, task->name, name);
}

int
sw_task_set_flag(struct sw_task *task, const char *flag, struct sw_error *e)
{
	const char *path = sw_task_path(task, flag);

	return sw_files_exist(path) ? 0 : sw_files_create(path, 0600, "", 0, e);
}

bool
sw_task_has_flag(struct sw_task *task, const char *flag)
{
	return sw_files_exist(sw_task_path(task, flag));
}

struct sw_run *
sw_task_open_run(const struct sw_task *task)
{
	return task->runs > 0 && task->run[task->runs - 1].end == SW_END_NONE
	    ? &task->run[task->runs - 1]
	    : NULL;
}

double
sw_task_served_s(const struct sw_task *task)
{
	double sum_s = 0;

	for (size_t i = 0; i < task->runs; i++)
		sum_s += task->run[i].seconds;
	return sw_number_round(sum_s, 3);
}

enum sw_outcome
sw_task_outcome(struct sw_task *task)
{
	const struct sw_request *request = &task->request;
	enum sw_end last = task->runs > 0 ? task->run[task->runs - 1].end : SW_END_WITHDRAWN;
	int failures = 0;

	if (task->ending.outcome != SW_NO_OUTCOME)
		return task->ending.outcome;
	if (last == SW_END_NONE)
		return SW_NO_OUTCOME;
	if (last == SW_END_DONE)
		return SW_DONE;
	if (sw_task_has_flag(task, "cancelled"))
		return SW_CANCELLED;
	if (sw_task_has_flag(task, "damaged"))
		return SW_FAILED;
	/* A lost run may have succeeded, and only a job that can resume is safe to run again. */
	if (last == SW_END_LIMIT || sw_task_served_s(task) >= request->job.limit_s ||
	    (last == SW_END_LOST && !request->job.preemptible))
		return SW_FAILED;
	if ((last == SW_END_FAILED && request->retries < 0 && !task->host->options.retry_failed) ||
	    (last != SW_END_WITHDRAWN && request->interactive))
		return SW_FAILED;
	for (size_t i = 0; i < task->runs; i++)
		failures += task->run[i].end == SW_END_FAILED ||
		    task->run[i].end == SW_END_INTERRUPTED || task->run[i].end == SW_END_LOST;
	if (failures > task->host->options.retries ||
	    (request->retries >= 0 && failures > request->retries))
		return SW_FAILED;
	return SW_NO_OUTCOME;
}

int
sw_task_write_ending(struct sw_task *task, struct sw_error *e)
{
	return sw_keyvalue_write(ending_fields, sw_task_path(task, "end.tsv"), &task->ending, e);
}

int
sw_task_settle(struct sw_task *task, struct sw_error *e)
{
	struct sw_ending *end = &task->ending;
	struct stat flag;

	if (end->outcome != SW_NO_OUTCOME ||
	    (end->outcome = sw_task_outcome(task)) == SW_NO_OUTCOME)
		return 0;
	if (task->runs > 0) {
		end->finish = task->run[task->runs - 1].finish;
		end->detail = task->run[task->runs - 1].detail;
	}
	if (end->outcome == SW_CANCELLED && lstat(sw_task_path(task, "cancelled"), &flag) == 0)
		end->finish = fmax(end->finish, sw_wallclock_of(flag.st_mtim));
	if (end->outcome == SW_FAILED && lstat(sw_task_path(task, "damaged"), &flag) == 0) {
		end->finish = fmax(end->finish, sw_wallclock_of(flag.st_mtim));
		end->detail = SW_TASK_DAMAGED;
	}
	return sw_task_write_ending(task, e);
}

const char *
sw_task_ending_text(struct sw_task *task)
{
	const struct sw_ending *end = &task->ending;
	const char *word = sw_outcome_words[end->outcome];

	return end->detail == NULL || strcmp(end->detail, word) == 0
	    ? word
	    : sw_arena_printf(&task->arena, "%s: %s", word, end->detail);
}

const char *
sw_task_user(struct sw_task *task)
{
	const struct passwd *user = getpwuid((uid_t)task->owner.uid);

	return user != NULL ? sw_arena_text(&task->arena, user->pw_name)
			    : sw_arena_printf(&task->arena, "%" PRId64, task->owner.uid);
}

static struct sw_ending
archived_ending(struct sw_state *state, const char *name, struct sw_arena *arena)
{
	struct sw_ending row = {0}, found = {0};
	struct sw_reader r;
	struct sw_error ignored;

	if (sw_reader_open_strict(
		&r, sw_files_path(arena, state->dir, "archive.tsv"), "job", &ignored) == 0) {
		sw_reader_bind(&r, ending_fields);
		for (; sw_reader_next(&r, &row, NULL, &ignored) == 1; row = (struct sw_ending){0})
			if (strcmp(r.cell[sw_reader_column(&r, "job")], name) == 0) {
				found = row;
				found.detail = row.detail ? sw_arena_text(arena, row.detail) : NULL;
			}
	}
	sw_reader_close(&r);
	return found;
}

struct sw_ending
sw_task_ending_of(struct sw_state *state, const char *name, struct sw_arena *arena)
{
	const char *folder = sw_arena_printf(arena, "%s/jobs/%s", state->dir, name);
	const char *path = sw_files_path(arena, folder, "end.tsv");
	struct sw_ending ending;
	struct sw_error ignored;
	bool archived = sw_files_exist(sw_files_path(arena, folder, "archived"));

	/* The first release left no copies, and the admin may have removed the folder. */
	if (!sw_files_exist(sw_files_path(arena, folder, "owner.tsv")) ||
	    read_ending(&ending, path, arena, &ignored) == -1 ||
	    (archived && ending.outcome == SW_NO_OUTCOME))
		return archived_ending(state, name, arena);
	return ending;
}

int
sw_task_become_owner(struct sw_task *task, struct sw_error *e)
{
	const char *folder = sw_request_unpack(task->request.folder, &task->arena)[0];
	const char *path = sw_task_public(task, "log");
	int log = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);
	sigset_t none;

	if (log == -1 || dup2(log, STDOUT_FILENO) == -1 || dup2(log, STDERR_FILENO) == -1)
		return sw_files_fail(path, e);
	if (geteuid() != 0 && geteuid() != (uid_t)task->owner.uid)
		return sw_fail(e, "only root can run another user's job");
	if (sw_user_become((uid_t)task->owner.uid, (gid_t)task->owner.gid, e) == -1)
		return -1;
	if (chdir(folder) == -1)
		return sw_files_fail(folder, e);
	umask((mode_t)task->request.umask);
	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	return 0;
}

void
sw_task_log(struct sw_task *task, const char *format, ...)
{
	char text[sizeof(struct sw_error)], when[SW_WALLCLOCK_TEXT];
	va_list args;

	va_start(args, format);
	vsnprintf(text, sizeof text, format, args);
	va_end(args);

	int fd = open(
	    sw_task_public(task, "log"), O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

	if (fd == -1)
		return;

	const char *line = sw_arena_printf(&task->arena, "%ssw-exec-local: %s: %s\n",
	    sw_files_is_torn(fd) ? "\n" : "", sw_wallclock_show(when, sw_wallclock_now()), text);

	sw_files_write(fd, line, strlen(line));
	close(fd);
}

void
sw_task_free(struct sw_task *task)
{
	sw_job_free(&task->request.job);
	sw_arena_free(&task->arena);
	*task = (struct sw_task){0};
}
