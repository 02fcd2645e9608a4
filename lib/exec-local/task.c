#include "exec-local/task.h"

#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/number.h"
#include "exec-local/machine.h"
#include "exec-local/sweep.h"
#include "os/files.h"
#include "table/content.h"

const char *const sw_end_words[] = {
    "", "withdrawn", "done", "failed", "stopped", "limit", "interrupted", "lost", NULL};
const char *const sw_stop_words[] = {
    "", "preempted", "resized", "cancelled", "memory", "idle", NULL};

struct sw_task
sw_task_blank(struct sw_host *host, const char *name)
{
	struct sw_task task = {.host = host,
	    .owner = {-1, -1, NAN},
	    .request = sw_request_blank(),
	    .changes = sw_no_update};

	task.name = sw_arena_text(&task.arena, name);
	return task;
}

const char *
sw_task_public(struct sw_task *task, const char *name)
{
	return sw_arena_printf(
	    &task->arena, "%s/jobs/%s/%s", task->host->state.dir, task->name, name);
}

/* The name under which it was submitted: SWEEP for the row SWEEP.ROW. */
static const char *
submitted_name(struct sw_task *task)
{
	const char *dot = strrchr(task->name, '.');

	return task->owner.row == 0 || dot == NULL
	    ? task->name
	    : sw_arena_span(&task->arena, task->name, (size_t)(dot - task->name));
}

/* The uid keeps one user from taking the place of another's sweep. */
const char *
sw_task_request_path(struct sw_task *task)
{
	return sw_arena_printf(&task->arena, "%s/exec/requests/%" PRId64 "-%s",
	    task->host->state.dir, task->owner.uid, submitted_name(task));
}

/* A name is LABEL-suffix, or LABEL-suffix.ROW in a sweep. */
void
sw_task_lose_request(struct sw_task *task)
{
	const struct sw_run *run = sw_task_open_run(task);
	const char *name = task->name, *dot = strrchr(name, '.'), *dash = strrchr(name, '-');
	struct sw_request *request = &task->request;

	*request = sw_request_blank();
	request->job.name = name;
	if (dash != NULL && dot != NULL && dot > dash)
		request->sweep = sw_arena_span(&task->arena, name, (size_t)(dot - name));
	if (dash != NULL)
		request->job.label = sw_arena_span(&task->arena, name, (size_t)(dash - name));
	request->replaces = sw_files_line(sw_task_public(task, "replaces"), &task->arena);
	request->job.gpus = run != NULL ? run->place.count : 1;
	sw_job_update_apply(&task->changes, &request->job);
}

/* Rows mostly come one after another, so the host keeps the last sweep that was read. */
static int
read_request(struct sw_task *task, const char *path, struct sw_error *e)
{
	struct sw_host *host = task->host;
	struct sw_arena *arena = task->owner.row > 0 ? &host->state.arena : &task->arena;
	const char *key = sw_task_request_path(task);
	struct sw_sweep *sweep = host->sweep;

	if (task->owner.row == 0 || sweep == NULL || strcmp(key, host->sweep_key) != 0) {
		struct sw_request *request = sw_arena_alloc(arena, sizeof *request);

		sweep = sw_arena_alloc(arena, sizeof *sweep);
		if (sw_request_is_cut(path))
			return sw_fail(e, "%s: it is cut short", path);
		if (sw_request_read(request, path, arena, e) == -1 ||
		    sw_sweep_open(sweep, request, arena, e) == -1)
			return -1;
		if (request->verb != SW_REQUEST_SUBMIT ||
		    strcmp(request->job.name, submitted_name(task)) != 0 ||
		    sw_sweep_is(request) != (task->owner.row > 0))
			return sw_fail(e, "%s: it is not the submission of this job", path);
		if (task->owner.row > 0) {
			host->sweep = sweep;
			host->sweep_key = sw_arena_text(arena, key);
		}
	}
	if ((size_t)task->owner.row > sweep->rows)
		return sw_fail(e, "%s: it has no row %d", path, task->owner.row);
	task->request = sw_sweep_row(sweep, (size_t)task->owner.row - 1, &task->arena);
	sw_job_update_apply(&task->changes, &task->request.job);
	return 0;
}

int
sw_task_read_request(struct sw_task *task, const char *path, struct sw_error *e)
{
	if (read_request(task, path, e) == 0)
		return 0;
	sw_task_lose_request(task);
	return -1;
}

/* The folder stays ours, so the owner cannot replace these files with links. */
static int
give_file(struct sw_task *task, const char *name, mode_t mode, struct sw_content content,
    struct sw_error *e)
{
	const char *path = sw_task_public(task, name);
	int fd =
	    sw_files_open_output(path, (content.size > 0 ? O_WRONLY : O_RDONLY) | O_CREAT, mode, e);
	bool done = fd != -1 &&
	    (geteuid() != 0 || fchown(fd, (uid_t)task->owner.uid, (gid_t)task->owner.gid) == 0) &&
	    sw_files_write(fd, content.data, content.size) == 0;

	return fd == -1 ? -1 : sw_files_close(fd, done, path, e);
}

/* Whether the owner has this file whole. Otherwise it is removed. */
static bool
is_given(struct sw_task *task, const char *name, off_t size)
{
	const char *path = sw_task_public(task, name);
	struct stat file;

	if (lstat(path, &file) == 0 && file.st_size == size)
		return true;
	unlink(path);
	return false;
}

static int
copy_request(struct sw_task *task, const char *shared, struct sw_error *e)
{
	const char *own = sw_task_request_path(task);
	struct sw_content content;
	struct stat file;

	if (lstat(own, &file) == -1 || is_given(task, "request.tsv", file.st_size) ||
	    (shared != NULL && link(shared, sw_task_public(task, "request.tsv")) == 0))
		return 0;
	if (sw_content_load(&content, own, SIZE_MAX, &task->arena, e) == -1)
		return -1;
	return give_file(task, "request.tsv", 0400, content, e);
}

/* A file of one line, unless the text is NULL. */
static int
give_line(struct sw_task *task, const char *name, mode_t mode, const char *text, struct sw_error *e)
{
	const char *line = text != NULL ? sw_arena_printf(&task->arena, "%s\n", text) : NULL;

	return line == NULL || is_given(task, name, (off_t)strlen(line))
	    ? 0
	    : give_file(task, name, mode, (struct sw_content){line, strlen(line)}, e);
}

int
sw_task_publish(struct sw_task *task, const char *shared, struct sw_error *e)
{
	const char *parameters = sw_sweep_parameters(&task->request, &task->arena);

	if (sw_files_folder(sw_task_public(task, ""), 0755, e) == -1 ||
	    give_file(task, "log", 0600, (struct sw_content){0}, e) == -1 ||
	    give_file(task, "events", 0644, (struct sw_content){0}, e) == -1 ||
	    give_line(task, "parameters", 0400, parameters, e) == -1 ||
	    give_line(task, "replaces", 0444, task->request.replaces, e) == -1)
		return -1;
	return copy_request(task, shared, e);
}

struct sw_run *
sw_task_open_run(const struct sw_task *task)
{
	return task->runs > 0 && task->run[task->runs - 1].end == SW_END_NONE
	    ? &task->run[task->runs - 1]
	    : NULL;
}

struct sw_run *
sw_task_supervised_run(struct sw_task *task)
{
	return task->on_end.supervisor != 0 && task->on_end.end == SW_END_NONE
	    ? &task->on_end
	    : sw_task_open_run(task);
}

bool
sw_task_waits(const struct sw_task *task)
{
	return !sw_task_ended(task) && sw_task_open_run(task) == NULL;
}

bool
sw_task_owes_on_end(const struct sw_task *task)
{
	return sw_task_ended(task) && task->request.on_end != NULL && !task->on_end_over;
}

bool
sw_task_holds(const struct sw_task *task, int gpu)
{
	const struct sw_run *run = sw_task_open_run(task);
	const char *place = run != NULL ? run->place.text : NULL;

	for (int held; (held = sw_machine_next_gpu(&task->host->cluster, &place)) != -1;)
		if (held == gpu)
			return true;
	return false;
}

double
sw_task_served_s(const struct sw_task *task)
{
	double sum_s = 0;

	for (size_t i = 0; i < task->runs; i++)
		sum_s += task->run[i].seconds;
	return sw_number_round(sum_s, 3);
}

/* A job that is not preemptible has no checkpoint, and begins again from nothing. */
double
sw_task_wasted_s(const struct sw_task *task)
{
	double sum_s = 0, wasted_s = 0;

	for (size_t i = 0; i < task->runs && !task->request.job.preemptible; i++) {
		sum_s += task->run[i].seconds;
		if (task->run[i].end == SW_END_INTERRUPTED)
			wasted_s = sum_s;
	}
	return sw_number_round(wasted_s, 3);
}

static bool
has_failed(const struct sw_task *task, enum sw_end last)
{
	const struct sw_request *request = &task->request;
	const struct sw_host_options *options = &task->host->options;
	int failures = 0;

	/* A lost run may have succeeded, and only a job that can resume is safe to run again. */
	if (last == SW_END_LIMIT || (last == SW_END_LOST && !request->job.preemptible) ||
	    sw_task_served_s(task) - sw_task_wasted_s(task) >= request->job.limit_s ||
	    (last == SW_END_FAILED && request->retries < 0 && !options->retry_failed) ||
	    (last != SW_END_WITHDRAWN && request->interactive))
		return true;
	for (size_t i = 0; i < task->runs; i++)
		failures += task->run[i].end == SW_END_FAILED ||
		    task->run[i].end == SW_END_INTERRUPTED || task->run[i].end == SW_END_LOST;
	return failures > options->retries ||
	    (request->retries >= 0 && failures > request->retries);
}

struct sw_ending
sw_task_due_ending(const struct sw_task *task)
{
	static const struct sw_run none = {.end = SW_END_WITHDRAWN};
	const struct sw_run *last = task->runs > 0 ? &task->run[task->runs - 1] : &none;

	if (!sw_task_waits(task))
		return task->ending;
	if (last->end == SW_END_DONE)
		return (struct sw_ending){SW_DONE, last->finish, last->detail};
	if (task->cancelled > 0)
		return (struct sw_ending){
		    SW_CANCELLED, fmax(last->finish, task->cancelled), last->detail};
	if (task->damaged > 0)
		return (struct sw_ending){
		    SW_FAILED, fmax(last->finish, task->damaged), SW_TASK_DAMAGED};
	return has_failed(task, last->end)
	    ? (struct sw_ending){SW_FAILED, last->finish, last->detail}
	    : task->ending;
}

const char *
sw_task_ending_text(struct sw_task *task)
{
	const struct sw_ending *end = &task->ending;
	const char *word = sw_outcome_words[end->outcome];

	if (end->detail == NULL)
		return word;
	return strncmp(end->detail, word, strlen(word)) == 0
	    ? end->detail
	    : sw_arena_printf(&task->arena, "%s: %s", word, end->detail);
}

const char *
sw_task_user(struct sw_task *task)
{
	const struct passwd *user = getpwuid((uid_t)task->owner.uid);

	return user != NULL ? sw_arena_text(&task->arena, user->pw_name)
			    : sw_arena_printf(&task->arena, "%" PRId64, task->owner.uid);
}

void
sw_task_free(struct sw_task *task)
{
	free(task->journal.data);
	sw_arena_free(&task->arena);
	*task = (struct sw_task){0};
}
