#include "exec-local/verbs.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/submit.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/trust.h"

#define POLL_S 0.1

enum { CHUNK = 1 << 16 };

static int
copy_rest(int fd, const char *path, struct sw_error *e)
{
	char data[CHUNK];
	struct stat log;

	/* The log has been cut at its cap. */
	if (fstat(fd, &log) == 0 && log.st_size < lseek(fd, 0, SEEK_CUR))
		lseek(fd, 0, SEEK_END);
	for (ssize_t got; (got = read(fd, data, sizeof data)) != 0;)
		if (got == -1 || sw_files_write(STDOUT_FILENO, data, (size_t)got) == -1)
			return sw_files_fail(got == -1 ? path : "stdout", e);
	return 0;
}

static int
copy_log(struct sw_selected *job, bool follow, struct sw_error *e)
{
	const char *path = sw_task_public(&job->task, "log");
	int fd = -1, ended;

	/* The end is looked for first, so that the last copy has all that the job wrote. */
	for (; (ended = follow ? sw_job_set_poll(job, e) : 1) != -1; sw_clock_sleep(POLL_S)) {
		if (fd == -1 && (fd = open(path, O_RDONLY | O_CLOEXEC)) == -1 && errno != ENOENT &&
		    (ended || job->spooled == NULL))
			return sw_files_fail(path, e);
		if (fd != -1 && copy_rest(fd, path, e) == -1)
			ended = -1;
		if (ended != 0)
			break;
	}
	if (fd != -1)
		close(fd);
	return ended == -1 ? -1 : 0;
}

int
sw_verb_log(struct sw_job_set *s, bool follow, struct sw_error *e)
{
	int status = sw_job_set_check_owner(s, "read", e);

	for (size_t i = 0; status == 0 && i < s->count; i++) {
		const char *title = sw_arena_printf(
		    &s->arena, "%s==> %s <==\n", i > 0 ? "\n" : "", s->job[i].task.name);

		if (s->count > 1 && sw_files_write(STDOUT_FILENO, title, strlen(title)) == -1)
			return sw_files_fail("stdout", e);
		status = copy_log(&s->job[i], follow, e);
	}
	return status;
}

int
sw_verb_wait(struct sw_job_set *s, struct sw_notes *notes, struct sw_error *e)
{
	for (struct sw_selected *job = s->job; job < s->job + s->count; job++) {
		const struct sw_ending *end = &job->task.ending;
		int ended;

		while ((ended = sw_job_set_poll(job, e)) == 0)
			sw_clock_sleep(POLL_S);
		if (ended == -1)
			sw_notes_add(notes, NULL, SW_PROBLEM, "%s", e->text);
		else if (end->outcome != SW_DONE)
			sw_notes_add(notes, job->task.name, SW_PROBLEM, "%s",
			    sw_task_ending_text(&job->task));
	}
	e->text[0] = '\0';
	return notes->count > 0 ? -1 : 0;
}

int
sw_verb_cancel(struct sw_job_set *s, struct sw_error *e)
{
	const char **name = sw_arena_alloc(&s->arena, (s->count + 1) * sizeof *name);
	size_t count = 0;

	if (sw_job_set_check_owner(s, "cancel", e) == -1)
		return -1;
	for (struct sw_selected *job = s->job; job < s->job + s->count; job++) {
		job->passed_over = job->task.ending.outcome != SW_NO_OUTCOME;
		if (!job->passed_over)
			name[count++] = job->task.name;
	}
	return sw_submit_change(&s->host->state, name, NULL, e);
}

int
sw_verb_change(struct sw_job_set *s, const struct sw_job_update *changes, struct sw_error *e)
{
	const char **name = sw_arena_alloc(&s->arena, (s->count + 1) * sizeof *name);
	size_t count = 0;

	if (sw_job_set_check_owner(s, "change", e) == -1)
		return -1;
	if (!s->admin && (!isnan(changes->weight) || !isnan(changes->priority_class)))
		return sw_fail(e, "only the admin may set a weight or a class");
	for (struct sw_selected *job = s->job; job < s->job + s->count; job++) {
		const struct sw_task *task = &job->task;
		/* A hold may have come just as the job started, so a release is never too late. */
		const char *why = task->ending.outcome != SW_NO_OUTCOME ? "it has ended"
		    : sw_task_open_run(task) != NULL && changes->held != SW_NO
		    ? "it is running, and only a queued job can be changed"
		    : task->request.interactive && changes->preemptible == SW_YES
		    ? "an interactive job cannot be preemptible"
		    : NULL;

		job->passed_over = why != NULL;
		if (why == NULL)
			name[count++] = task->name;
		else if (job->named)
			return sw_fail(e, "%s: %s", task->name, why);
	}
	return sw_submit_change(&s->host->state, name, changes, e);
}

/* The names with commas between, or NULL if there is none. */
static const char *
join_names(const char *const *name, size_t count, struct sw_arena *arena)
{
	char *list = sw_arena_alloc(arena, count * (SW_REQUEST_NAME + 1) + 1), *to = list;

	for (size_t i = 0; i < count; i++)
		to = stpcpy(stpcpy(to, i > 0 ? "," : ""), name[i]);
	return count > 0 ? list : NULL;
}

int
sw_verb_resolve_after(struct sw_host *host, struct sw_request *request, struct sw_error *e)
{
	struct sw_arena *arena = &host->state.arena;
	struct sw_job_set s = {host};

	if (request->job.after == NULL)
		return 0;

	const char **word = sw_request_after(request, arena);
	int status = word[0] != NULL ? sw_job_set_make(&s, word, e) : sw_fail(e, "it names no job");
	const char **name = sw_arena_alloc(arena, (s.count + 1) * sizeof *name);

	for (size_t i = 0; i < s.count; i++) {
		struct sw_task *task = &s.job[i].task;

		name[i] = task->name;
		if (status == 0 && task->ending.outcome != SW_NO_OUTCOME &&
		    task->ending.outcome != SW_DONE)
			status = sw_fail(e, "%s was not done, so this job could never start (%s)",
			    task->name, sw_task_ending_text(task));
	}
	request->job.after = join_names(name, s.count, arena);
	sw_job_set_free(&s);
	if (status == 0 && strlen(request->job.after) > SW_REQUEST_BYTES / 8)
		status = sw_fail(e, "it names too many jobs");
	return status == -1 ? sw_fail_in(e, "after") : 0;
}

/* A job that is run again needs the latest run of each job that it needed before. */
struct rerun {
	struct sw_job_set *s, own;
	struct sw_index selected; /* from an old name to its place in s */
	struct sw_index replaced; /* from an old name to the place of its rerun in own */
	const char **name;        /* by place in s: the new name, once it has one */
	size_t *order, count;     /* places in s: each comes after those that it needs */
};

static int plan_rerun(struct rerun *r, size_t i, struct sw_error *e);

static int
follow_needed(
    struct rerun *r, const char **name, struct sw_error *e) /* NOLINT(misc-no-recursion) */
{
	size_t i;

	for (size_t steps = 0; (i = sw_index_find(&r->selected, *name)) == SW_NONE; steps++) {
		size_t later = sw_index_find(&r->replaced, *name);

		if (later == SW_NONE || steps > r->own.count)
			break;
		*name = r->own.job[later].task.name;
	}
	if (i != SW_NONE) {
		int status = plan_rerun(r, i, e);

		*name = r->name[i];
		return status;
	}

	int outcome = sw_task_ending_of(&r->s->host->state, *name, &r->s->arena).outcome;

	if (outcome == SW_FAILED || outcome == SW_CANCELLED || !sw_request_name_ok(*name))
		return sw_fail(e, "it needs %.80s, which was not done; rerun that too", *name);
	return 0;
}

static int
plan_rerun(struct rerun *r, size_t i, struct sw_error *e) /* NOLINT(misc-no-recursion) */
{
	struct sw_task *task = &r->s->job[i].task;
	struct sw_request *request = &task->request;
	const char **needed = sw_request_after(request, &task->arena);
	/* A row stays SWEEP.ROW-suffix, and any other job NAME-suffix. */
	const char *row = request->sweep != NULL ? strrchr(task->name, '.') : NULL;
	const char *suffix = strrchr(row != NULL ? row : task->name, '-');
	int stem = (int)(suffix != NULL ? (size_t)(suffix - task->name) : strlen(task->name));
	size_t count = 0;

	if (r->name[i] != NULL)
		return 0;
	r->name[i] = sw_submit_new_name(
	    sw_arena_printf(&task->arena, "%.*s", stem, task->name), &task->arena, e);
	if (r->name[i] == NULL)
		return -1;
	for (; needed[count] != NULL; count++)
		if (follow_needed(r, &needed[count], e) == -1)
			return sw_fail_in(e, "%s", task->name);
	request->job.after = join_names(needed, count, &task->arena);
	request->job.name = r->name[i];
	request->replaces = task->name;
	r->order[r->count++] = i;
	return 0;
}

/* The admin may not: the job would run as the admin. */
static int
find_reruns(struct rerun *r, struct sw_error *e)
{
	bool chained = false;

	for (size_t i = 0; i < r->s->count; i++) {
		struct sw_task *task = &r->s->job[i].task;
		const char *why = task->ending.outcome == SW_NO_OUTCOME ? "it has not ended"
		    : !sw_request_has_command(&task->request)           ? "its command was not kept"
		    : task->request.interactive                         ? "it was interactive"
									: NULL;

		if (task->owner.uid != geteuid())
			return sw_fail(e, "%s: only its owner may rerun it", task->name);
		if (why != NULL && r->s->job[i].named)
			return sw_fail(e, "%s: %s", task->name, why);
		if (why == NULL &&
		    sw_trust_check(sw_task_public(task, "request.tsv"), SW_TRUST_GROUP, e) == -1)
			return -1;
		if (why == NULL)
			sw_index_add(&r->selected, task->name, i);
		r->s->job[i].passed_over = why != NULL;
		chained |= task->request.job.after != NULL;
	}
	if (chained && sw_job_set_make(&r->own, (const char *const[]){NULL}, e) == -1)
		return -1;
	for (size_t i = r->own.count; i-- > 0;)
		if (r->own.job[i].task.request.replaces != NULL)
			sw_index_add(&r->replaced, r->own.job[i].task.request.replaces, i);
	for (size_t i = 0; i < r->s->count; i++)
		if (sw_index_find(&r->selected, r->s->job[i].task.name) != SW_NONE &&
		    plan_rerun(r, i, e) == -1)
			return -1;
	return 0;
}

int
sw_verb_rerun(struct sw_job_set *s, const struct sw_job_update *changes, struct sw_error *e)
{
	struct rerun r = {s, {s->host, .mine = true, .replaced = true},
	    .name = sw_arena_alloc(&s->arena, (s->count + 1) * sizeof *r.name),
	    .order = sw_arena_alloc(&s->arena, (s->count + 1) * sizeof *r.order)};
	int status = find_reruns(&r, e);

	/* Each name is written once its job is on disk, since a later one may fail. */
	for (size_t i = 0; status == 0 && i < r.count; i++) {
		struct sw_request *request = &s->job[r.order[i]].task.request;
		const char *line = sw_arena_printf(&s->arena, "%s\n", request->job.name);

		sw_job_update_apply(changes, &request->job);
		if ((status = sw_submit_send(&s->host->state, request, e)) == 0 &&
		    sw_files_write(STDOUT_FILENO, line, strlen(line)) == -1)
			status = sw_files_fail("stdout", e);
	}
	sw_index_free(&r.selected);
	sw_index_free(&r.replaced);
	sw_job_set_free(&r.own);
	return status;
}
