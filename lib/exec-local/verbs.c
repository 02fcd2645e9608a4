#include "exec-local/verbs.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/job_log.h"
#include "exec-local/lookup.h"
#include "exec-local/submit.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/trust.h"
#include "table/writer.h"

enum { CHUNK = 1 << 16 };

/* A log that is being copied. */
struct log_copy {
	const char *path;
	int fd;
	bool bare;
	bool in_line, ours; /* some of a line has been read; and that line is one of ours */
};

/* Returns how many bytes it has used. Unless they are the `last`, a line's start may wait. */
static ssize_t
put_output(struct log_copy *c, const char *data, size_t size, bool last)
{
	size_t prefix = strlen(SW_JOB_LOG_PREFIX), at = 0;

	while (at < size) {
		const char *end = c->bare ? memchr(data + at, '\n', size - at) : NULL;
		size_t length = end != NULL ? (size_t)(end - data) - at + 1 : size - at;
		bool alike = c->bare &&
		    memcmp(data + at, SW_JOB_LOG_PREFIX, length < prefix ? length : prefix) == 0;

		if (!c->in_line && alike && length < prefix && !last)
			break;
		if (!c->in_line)
			c->ours = alike && length >= prefix;
		if (!c->ours && sw_files_write(STDOUT_FILENO, data + at, length) == -1)
			return -1;
		c->in_line = end == NULL;
		at += length;
	}
	return (ssize_t)at;
}

static int
copy_rest(struct log_copy *c, bool ended, struct sw_error *e)
{
	char data[CHUNK];
	struct stat log;

	/* The log has been cut at its cap. */
	if (fstat(c->fd, &log) == 0 && log.st_size < lseek(c->fd, 0, SEEK_CUR))
		lseek(c->fd, 0, SEEK_END);
	for (ssize_t got, used = 1; used > 0; lseek(c->fd, used - got, SEEK_CUR)) {
		if ((got = read(c->fd, data, sizeof data)) == -1)
			return sw_files_fail(c->path, e);
		if ((used = put_output(c, data, (size_t)got, ended && got < CHUNK)) == -1)
			return sw_files_fail("stdout", e);
	}
	return 0;
}

static int
copy_log(struct sw_job_set *s, struct sw_selected *job, bool follow, bool bare, struct sw_error *e)
{
	struct log_copy c = {sw_task_public(&job->task, "log"), -1, bare};
	int ended;

	/* The end is looked for first, so that the last copy has all that the job wrote. */
	for (; (ended = follow ? sw_job_set_poll(job, e) : 1) != -1;
	     sw_clock_sleep(SW_JOB_SET_POLL_S)) {
		if (c.fd == -1 && (c.fd = open(c.path, O_RDONLY | O_CLOEXEC)) == -1 &&
		    errno != ENOENT && (ended || job->spooled == NULL))
			return sw_files_fail(c.path, e);
		if (c.fd != -1 && copy_rest(&c, ended, e) == -1)
			ended = -1;
		if (ended != 0)
			break;
		sw_job_set_explain_wait(s, job);
	}
	if (c.fd != -1)
		close(c.fd);
	return ended == -1 ? -1 : 0;
}

int
sw_verb_log(struct sw_job_set *s, bool follow, bool bare, struct sw_error *e)
{
	int status = sw_job_set_check_owner(s, "read", e);

	for (size_t i = 0; status == 0 && i < s->count; i++) {
		const char *title = sw_arena_printf(
		    &s->arena, "%s==> %s <==\n", i > 0 ? "\n" : "", s->job[i].task.name);

		if (s->count > 1 && sw_files_write(STDOUT_FILENO, title, strlen(title)) == -1)
			return sw_files_fail("stdout", e);
		status = copy_log(s, &s->job[i], follow, bare, e);
	}
	return status;
}

/* Returns the first job from `job` on that has not ended, or with `any` NULL once one has. */
static struct sw_selected *
find_awaited(struct sw_job_set *s, struct sw_selected *job, bool any, struct sw_error *e)
{
	struct sw_selected *end = s->job + s->count, *first = job;

	while (job < end && (sw_job_set_poll(job, e) == 0) == any)
		job++;
	if (any)
		return job == end && s->count > 0 ? first : NULL;
	return job < end ? job : NULL;
}

int
sw_verb_wait(
    struct sw_job_set *s, bool any, double timeout_s, struct sw_notes *notes, struct sw_error *e)
{
	double deadline = sw_clock_seconds() + timeout_s;
	struct sw_selected *awaited = s->job;
	struct sw_writer w = sw_writer_to(NULL);

	while ((awaited = find_awaited(s, awaited, any, e)) != NULL &&
	    !(sw_clock_seconds() >= deadline)) {
		sw_job_set_explain_wait(s, awaited);
		sw_clock_sleep(SW_JOB_SET_POLL_S);
	}
	for (size_t i = 0; any && awaited == NULL && i < s->count; i++)
		sw_job_set_poll(&s->job[i], e);
	if (awaited == NULL)
		sw_job_set_await_archive(s);
	for (struct sw_selected *job = s->job; job < s->job + s->count; job++) {
		int ended = job->gone ? -1 : sw_task_ended(&job->task);

		if (ended != 0 && any)
			sw_writef(&w, "%s\n", job->task.name);
		if (ended == -1)
			sw_notes_add(notes, job->task.name, SW_PROBLEM, SW_JOB_SET_GONE);
		else if (ended == 1 && job->task.ending.outcome != SW_DONE)
			sw_notes_add(notes, job->task.name, SW_PROBLEM, "%s",
			    sw_task_ending_text(&job->task));
	}
	if (awaited != NULL)
		sw_notes_add(notes, awaited->task.name, SW_PROBLEM, "it has not ended within %g s",
		    timeout_s);
	e->text[0] = '\0';
	return sw_writer_close(&w, e) == -1 || notes->count > 0 ? -1 : 0;
}

int
sw_verb_cancel(struct sw_job_set *s, struct sw_error *e)
{
	const char **name = sw_arena_alloc(&s->arena, (s->count + 1) * sizeof *name);
	size_t count = 0;
	bool all_ended = true;

	if (sw_job_set_check_owner(s, "cancel", e) == -1)
		return -1;
	for (size_t i = 0; i < s->count; i++)
		all_ended &= sw_task_ended(&s->job[i].task);
	/* Cancelling the rest of a sweep leaves its finished rows their commands for the end. */
	for (struct sw_selected *job = s->job; job < s->job + s->count; job++) {
		job->passed_over = sw_task_ended(&job->task) &&
		    !(sw_task_owes_on_end(&job->task) && (job->named || all_ended));
		if (!job->passed_over)
			name[count++] = job->task.name;
	}
	return sw_submit_change(&s->host->state, name, NULL, e);
}

int
sw_verb_change(struct sw_job_set *s, const struct sw_job_update *changes, struct sw_notes *notes,
    struct sw_error *e)
{
	const char **name = sw_arena_alloc(&s->arena, (s->count + 1) * sizeof *name);
	size_t count = 0;
	double shortest_s = INFINITY;      /* of the limits that the jobs have been given */
	double begin = sw_wallclock_now(); /* the latest that the caller has been told of */
	char when[SW_WALLCLOCK_TEXT];
	/* A hold may have come just as the job started, so a release is never too late. */
	bool suits_running = changes->held != SW_YES && changes->preemptible == SW_UNCHANGED &&
	    isnan(changes->priority) && isnan(changes->weight) && isnan(changes->priority_class);

	if (sw_job_set_check_owner(s, "change", e) == -1)
		return -1;
	if (!s->admin && (!isnan(changes->weight) || !isnan(changes->priority_class)))
		return sw_fail(e, "only the admin may set a weight or a class");
	for (struct sw_selected *job = s->job; job < s->job + s->count; job++) {
		const struct sw_task *task = &job->task;
		const struct sw_run *run = sw_task_open_run(task);
		/* A run with no supervisor in its journal has one of format 1. */
		const char *why = sw_task_ended(task) ? "it has ended"
		    : run != NULL && !suits_running
		    ? "it is running, and only its limit can be changed"
		    : run != NULL && run->supervisor == 0 && !isnan(changes->limit_s)
		    ? "it has run since before the upgrade, so it keeps its limit"
		    : task->request.interactive && changes->preemptible == SW_YES
		    ? "an interactive job cannot be preemptible"
		    : NULL;

		job->passed_over = why != NULL;
		if (why != NULL && job->named)
			return sw_fail(e, "%s: %s", task->name, why);
		if (why != NULL)
			continue;
		name[count++] = task->name;
		if (changes->held == SW_NO && task->request.begin > begin) {
			begin = task->request.begin;
			sw_notes_add(notes, task->name, SW_NOTE,
			    "it is still held until %s, its --begin",
			    sw_wallclock_show(when, begin));
		}
		shortest_s = fmin(shortest_s, job->spooled != NULL ? 0 : task->request.job.limit_s);
	}
	if (!s->admin)
		sw_submit_check_limit(&s->host->state, changes->limit_s, shortest_s, notes);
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

static int
resolve(struct sw_host *host, const char **list, bool any_outcome, struct sw_error *e)
{
	struct sw_arena *arena = &host->state.arena;
	struct sw_job_set s = {host, .latest = true};

	if (*list == NULL)
		return 0;

	const char **word = sw_request_list(*list, arena);
	int status = word[0] != NULL ? sw_job_set_make(&s, word, e) : sw_fail(e, "it names no job");
	const char **name = sw_arena_alloc(arena, (s.count + 1) * sizeof *name);

	for (size_t i = 0; i < s.count; i++) {
		struct sw_task *task = &s.job[i].task;

		name[i] = task->name;
		if (status == 0 && !any_outcome && task->ending.outcome > SW_DONE)
			status = sw_fail(e, "%s was not done, so this job could never start (%s)",
			    task->name, sw_task_ending_text(task));
	}
	*list = join_names(name, s.count, arena);
	sw_job_set_free(&s);
	if (status == 0 && strlen(*list) > SW_REQUEST_BYTES / 8)
		status = sw_fail(e, "it names too many jobs");
	return status == -1 ? sw_fail_in(e, any_outcome ? "after-any" : "after") : 0;
}

int
sw_verb_resolve_after(struct sw_host *host, struct sw_request *request, struct sw_error *e)
{
	return resolve(host, &request->job.after, false, e) == -1
	    ? -1
	    : resolve(host, &request->after_any, true, e);
}

/* A job that is run again needs the latest run of each job that it needed before. */
struct rerun {
	struct sw_job_set *s, earlier; /* the jobs to run again, and all reruns so far */
	struct sw_index selected;      /* from an old name to its place in s */
	struct sw_index replaced;      /* from an old name to the place of its rerun in earlier */
	const char **name;             /* by place in s: the new name, once it has one */
	size_t *order, count;          /* places in s: each comes after those that it needs */
};

static int plan_rerun(struct rerun *r, size_t i, struct sw_error *e);

/* The name of the job's latest run, but one that is being run again now stands. */
static const char *
latest_run(const struct rerun *r, const char *name)
{
	for (size_t steps = 0, later;
	     steps < r->earlier.count && sw_index_find(&r->selected, name) == SW_NONE &&
	     (later = sw_index_find(&r->replaced, name)) != SW_NONE;
	     steps++)
		name = r->earlier.job[later].task.name;
	return name;
}

/* Replaces each job of the list by its latest run, and drops those that need not be waited for. */
static int
follow_list(struct rerun *r, const char **list, bool any_outcome, /* NOLINT(misc-no-recursion) */
    struct sw_error *e)
{
	const char **name = sw_request_list(*list, &r->s->arena);
	size_t kept = 0;

	for (const char **old = name; *old != NULL; old++) {
		const char *job = latest_run(r, *old);
		size_t i = sw_index_find(&r->selected, job);
		int outcome = i != SW_NONE    ? SW_NO_OUTCOME
		    : sw_request_name_ok(job) ? (int)sw_lookup_outcome(r->s->host, job)
					      : SW_FAILED;

		if (i != SW_NONE && plan_rerun(r, i, e) == -1)
			return -1;
		if (outcome > SW_DONE && !any_outcome)
			return sw_fail(e,
			    "it needs %.80s, which was not done; rerun that too if it is yours",
			    job);
		if (outcome == SW_NO_OUTCOME)
			name[kept++] = i != SW_NONE ? r->name[i] : job;
	}
	*list = join_names(name, kept, &r->s->arena);
	return 0;
}

static int
plan_rerun(struct rerun *r, size_t i, struct sw_error *e) /* NOLINT(misc-no-recursion) */
{
	struct sw_task *task = &r->s->job[i].task;
	struct sw_request *request = &task->request;

	/* A row stays SWEEP.ROW-suffix, and any other job NAME-suffix. */
	const char *row = request->sweep != NULL ? strrchr(task->name, '.') : NULL;
	const char *suffix = strrchr(row != NULL ? row : task->name, '-');
	int stem = (int)(suffix != NULL ? (size_t)(suffix - task->name) : strlen(task->name));

	if (r->name[i] != NULL)
		return 0;
	r->name[i] = sw_submit_new_name(
	    sw_arena_printf(&task->arena, "%.*s", stem, task->name), &task->arena, e);
	if (r->name[i] == NULL)
		return -1;
	if (follow_list(r, &request->job.after, false, e) == -1 ||
	    follow_list(r, &request->after_any, true, e) == -1)
		return sw_fail_in(e, "%s", task->name);
	request->changes = sw_no_update;
	request->changes.priority = task->changes.priority;
	request->max_fails = 0;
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
		const char *why = !sw_task_ended(task) ? "it has not ended"
		    : task->request.command == NULL    ? "its command was not kept"
		    : task->request.interactive        ? "it was interactive"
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
		chained |= task->request.job.after != NULL || task->request.after_any != NULL;
	}
	if (chained && sw_job_set_make(&r->earlier, (const char *const[]){NULL}, e) == -1)
		return -1;
	for (size_t i = r->earlier.count; i-- > 0;)
		sw_index_add(&r->replaced, r->earlier.job[i].task.request.replaces, i);
	for (size_t i = 0; i < r->s->count; i++)
		if (sw_index_find(&r->selected, r->s->job[i].task.name) != SW_NONE &&
		    plan_rerun(r, i, e) == -1)
			return -1;
	return 0;
}

static int
resize(struct rerun *r, const struct sw_shape *memory, struct sw_notes *notes, struct sw_error *e)
{
	for (size_t i = 0; i < r->count && (memory->mem_gib > 0 || memory->gpu_mem_gib > 0); i++) {
		struct sw_request *request = &r->s->job[r->order[i]].task.request;
		struct sw_shape *shape = &request->job.shape;

		shape->mem_gib = memory->mem_gib > 0 ? memory->mem_gib : shape->mem_gib;
		shape->gpu_mem_gib =
		    memory->gpu_mem_gib > 0 ? memory->gpu_mem_gib : shape->gpu_mem_gib;
		if (sw_request_check(request, e) == -1 ||
		    sw_submit_check_fit(&r->s->host->state, &request->job, notes, e) == -1)
			return sw_fail_in(e, "%s", request->replaces);
	}
	return 0;
}

int
sw_verb_rerun(struct sw_job_set *s, const struct sw_job_update *changes,
    const struct sw_shape *memory, struct sw_notes *notes, struct sw_error *e)
{
	struct rerun r = {s, {s->host, .reruns = true},
	    .name = sw_arena_alloc(&s->arena, (s->count + 1) * sizeof *r.name),
	    .order = sw_arena_alloc(&s->arena, (s->count + 1) * sizeof *r.order)};
	int status = find_reruns(&r, e) == -1 ? -1 : resize(&r, memory, notes, e);

	sw_submit_check_limit(&s->host->state, changes->limit_s, 0, notes);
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
	sw_job_set_free(&r.earlier);
	return status;
}
