#include "exec-local/job_set.h"

#include <fnmatch.h>
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "base/list.h"
#include "exec-local/journal.h"
#include "exec-local/lookup.h"
#include "exec-local/submit.h"
#include "exec-local/sweep.h"
#include "os/clock.h"
#include "os/files.h"
#include "round/job_history.h"
#include "round/record.h"
#include "sim/sim.h"
#include "table/content.h"

/* The seconds within which a watching round takes a request, and one of cron's. */
enum { WATCHED_S = 10, CRON_S = 70 };

/* A job that may be meant. It is read only if its name could match. */
struct candidate {
	struct sw_selected job;
	const char *name;
	bool read, chosen;
};

struct job_search {
	struct sw_job_set *s;
	struct sw_state *state;
	struct candidate *candidate;
	size_t count;
	struct sw_index names;
	bool listed; /* the folders of jobs/ are among the candidates */
};

static struct candidate *
find_or_add(struct job_search *x, const char *name)
{
	size_t i = sw_index_add(&x->names, name, x->count);

	if (i == x->count)
		*SW_APPEND(x->candidate, x->count, &x->s->arena) = (struct candidate){.name = name};
	return &x->candidate[i];
}

/* Adds the jobs of a request that waits in the spool. Another user's shows only its name. */
static void
add_spooled(struct job_search *x, const char *name)
{
	struct sw_arena *arena = &x->s->arena;
	const char *path = sw_arena_printf(arena, "%s/spool/%s.job", x->state->dir, name);
	struct sw_request request = sw_request_blank();
	struct sw_sweep sweep = {&request, .rows = 1};
	struct sw_error ignored;
	struct stat file;

	if (!sw_request_name_ok(name) || lstat(path, &file) == -1 || !S_ISREG(file.st_mode))
		return;

	bool readable = sw_request_read(&request, path, arena, &ignored) == 0 &&
	    request.verb == SW_REQUEST_SUBMIT && strcmp(request.job.name, name) == 0 &&
	    sw_sweep_open(&sweep, &request, arena, &ignored) == 0;

	if (!readable && !sw_files_exist(path))
		return;
	for (size_t i = 0; i < (readable ? sweep.rows : 1); i++) {
		struct sw_request row =
		    readable ? sw_sweep_row(&sweep, i, arena) : sw_request_blank();
		struct candidate *c = find_or_add(x, readable ? row.job.name : name);

		if (c->job.spooled != NULL)
			continue;
		c->job = (struct sw_selected){sw_task_blank(x->s->host, c->name), path};
		c->job.task.request = row;
		c->job.task.owner =
		    (struct sw_owner){file.st_uid, file.st_gid, sw_submit_time(&file)};
	}
}

/* One who cannot list the spool has their own notes of what they put there. */
static void
search_spool(struct job_search *x, const char *const *word)
{
	struct sw_arena *arena = &x->s->arena;
	struct sw_dir_entries all;
	struct sw_content own = {0};
	struct sw_error ignored;

	if (sw_files_list(&all, sw_state_path(x->state, "spool"), arena, &ignored) == -1)
		sw_content_load(
		    &own, sw_submit_names_path(x->state), SW_REQUEST_BYTES, arena, &ignored);
	for (const char **name = all.name; name < all.name + all.count; name++)
		if (sw_text_ends(*name, ".job"))
			add_spooled(x, sw_arena_span(arena, *name, strlen(*name) - strlen(".job")));
	for (const char *name; (name = sw_list_take(&own.data, "\n", arena)) != NULL;)
		add_spooled(x, name);
	for (; *word != NULL; word++)
		if (sw_index_find(&x->names, *word) == SW_NONE)
			add_spooled(x, *word);
}

/*
 * Returns whether the job exists. Its folder in jobs/ takes precedence over the spool, into which
 * anyone can put any name, and its log tells who owns it.
 */
static bool
read_job(struct job_search *x, struct candidate *c)
{
	struct sw_task *task = &c->job.task;
	struct sw_error ignored;
	struct stat log;

	if (c->read)
		return task->name != NULL;
	c->read = true;

	struct sw_task public = sw_task_blank(x->s->host, c->name);
	bool logged = lstat(sw_task_public(&public, "log"), &log) == 0;

	if (sw_lookup_events(&public)) {
		sw_task_read_request(&public, sw_task_public(&public, "request.tsv"), &ignored);
		c->job.spooled = NULL;
	} else if (!logged ||
	    /* A round may be taking it in just now. */
	    (c->job.spooled != NULL && (task->owner.uid == log.st_uid || log.st_uid == 0))) {
		sw_task_free(&public);
		return c->job.spooled != NULL;
	} else {
		public.owner.uid = log.st_uid;
	}
	sw_task_free(task);
	*task = public;
	return true;
}

static bool
is_own(const struct sw_task *task)
{
	return task->owner.uid == geteuid();
}

/* The job of which this one is a rerun, or NULL. Nobody's job stands for another user's. */
static struct candidate *
replaced_by(struct job_search *x, struct candidate *c)
{
	const char *name = read_job(x, c) ? c->job.task.request.replaces : NULL;
	size_t i = name != NULL ? sw_index_find(&x->names, name) : SW_NONE;

	return i != SW_NONE && read_job(x, &x->candidate[i]) &&
		x->candidate[i].job.task.owner.uid == c->job.task.owner.uid
	    ? &x->candidate[i]
	    : NULL;
}

/* Whether the pattern fits the job's name, or that of a job for which it stands as a rerun. */
static bool
fits(struct job_search *x, struct candidate *c, const char *pattern)
{
	/* Users write their requests, so reruns may form a circle. */
	for (size_t steps = 0; c != NULL && steps < x->count; steps++, c = replaced_by(x, c))
		if (fnmatch(pattern, c->name, 0) == 0)
			return true;
	return false;
}

/* Whether a pattern, the name of a sweep, or what the caller called a job, means this job. */
static bool
matches(struct job_search *x, struct candidate *c, const char *word)
{
	const struct sw_task *task = &c->job.task;
	bool pattern = strpbrk(word, "*?[") != NULL;

	if (!(pattern ? fits(x, c, word) : strncmp(word, c->name, strlen(word)) == 0) ||
	    !read_job(x, c) || task->request.job.name == NULL)
		return false;
	if (is_own(task) && sw_text_same(task->request.job.label, word))
		return true;
	return (is_own(task) || (x->s->admin && !x->s->mine) || x->s->reruns) &&
	    (pattern || sw_text_same(task->request.sweep, word));
}

static int
list_jobs(struct job_search *x, struct sw_error *e)
{
	struct sw_dir_entries all = {0};

	if (!x->listed &&
	    sw_files_list(&all, sw_state_path(x->state, "jobs"), &x->s->arena, e) == -1)
		return -1;
	x->listed = true;
	for (size_t i = 0; i < all.count; i++)
		find_or_add(x, all.name[i]);
	return 0;
}

static void
mark_chosen(struct job_search *x, struct candidate *c, struct sw_job_word *word)
{
	*SW_APPEND(word->job, word->count, &x->s->arena) = c->name;
	c->chosen = true;
}

/* A sweep whose submission was cut has become one job, which stands for each SWEEP.ROW. */
static void
choose_lost_sweep(struct job_search *x, const char *word, struct sw_job_word *meant)
{
	const char *dot = strrchr(word, '.');

	if (dot == NULL || fnmatch(".[0-9*]*", dot, 0) != 0)
		return;

	size_t i =
	    sw_index_find(&x->names, sw_arena_span(&x->s->arena, word, (size_t)(dot - word)));
	struct candidate *c = i != SW_NONE ? &x->candidate[i] : NULL;

	if (c != NULL && read_job(x, c) && c->job.task.request.command == NULL) {
		c->job.named = true;
		mark_chosen(x, c, meant);
	}
}

static int
by_submission(const void *pa, const void *pb)
{
	const struct sw_task *a = pa, *b = pb;
	double x = fmax(a->owner.submit, 0), y = fmax(b->owner.submit, 0);

	return x != y ? SW_ORDER(x, y) : sw_name_order(a->name, b->name);
}

/* The newest of the caller's jobs that were submitted with this --name, or NULL. */
static const struct sw_task *
newest_called(struct job_search *x, const char *word)
{
	const struct sw_task *newest = NULL;

	for (struct candidate *c = x->candidate; c < x->candidate + x->count; c++)
		if (matches(x, c, word) && sw_text_same(c->job.task.request.job.label, word) &&
		    (newest == NULL || by_submission(&c->job.task, newest) > 0))
			newest = &c->job.task;
	return newest;
}

/*
 * Whether the job has ended, and is not of the same submission as the newest. One that failed after
 * that was submitted may come from the same loop, so the caller is told.
 */
static bool
is_past(const struct sw_task *task, const struct sw_task *newest, const char *word)
{
	bool past = newest != NULL && task != newest && sw_task_ended(task) &&
	    !(newest->request.sweep != NULL &&
		sw_text_same(task->request.sweep, newest->request.sweep));

	if (past && task->ending.outcome == SW_FAILED && newest->request.replaces == NULL &&
	    task->ending.finish > newest->owner.submit)
		sw_warn("%s failed, but '%s' means only the latest submission; '%s-*' means all",
		    task->name, word, word);
	return past;
}

/* Except for the admin, another's job of this very name comes last: nobody can take over a word. */
static int
choose(struct job_search *x, const char *word, bool required, struct sw_error *e)
{
	struct candidate *named = sw_request_name_ok(word) ? find_or_add(x, word) : NULL;
	bool exists = named != NULL && read_job(x, named);
	struct sw_job_set *s = x->s;
	struct sw_job_word *meant = SW_APPEND(s->word, s->words, &s->arena);

	*meant = (struct sw_job_word){required ? word : "--mine"};
	if (!exists || (!s->admin && !is_own(&named->job.task))) {
		if (list_jobs(x, e) == -1)
			return -1;

		const struct sw_task *newest = s->latest ? newest_called(x, word) : NULL;

		for (struct candidate *c = x->candidate; c < x->candidate + x->count; c++)
			if (strcmp(c->name, word) != 0 && matches(x, c, word) &&
			    !is_past(&c->job.task, newest, word))
				mark_chosen(x, c, meant);
	}
	if (exists && meant->count == 0) {
		named = find_or_add(x, word);
		named->job.named = true;
		mark_chosen(x, named, meant);
	}
	if (meant->count == 0)
		choose_lost_sweep(x, word, meant);
	return meant->count > 0 || !required ? 0 : sw_fail(e, "%.80s: no such job", word);
}

/* Moves the chosen jobs to the selection, and frees the rest. */
static void
collect(struct job_search *x)
{
	struct sw_job_set *s = x->s;
	struct candidate *end = x->candidate + x->count;
	struct sw_task **unended =
	    sw_arena_alloc(&s->arena, (x->count + 1) * sizeof(struct sw_task *));
	size_t count = 0;

	for (struct candidate *c = x->candidate; c < end; c++) {
		bool rerun = c->job.task.request.replaces != NULL;
		struct candidate *old = rerun ? replaced_by(x, c) : NULL;

		/* Once the old job's folder has gone, only one's own rerun is believed. */
		if (s->reruns)
			c->chosen &= old != NULL || (rerun && is_own(&c->job.task));
		else if (old != NULL)
			old->chosen &= old->job.named;
		/* A job that has left the queue may have a damaged journal, or none. */
		if (c->chosen && c->job.spooled == NULL && !sw_task_ended(&c->job.task))
			unended[count++] = &c->job.task;
	}
	sw_lookup_archive(unended, count);
	for (struct candidate *c = x->candidate; c < end; c++) {
		struct sw_task *task = &c->job.task;

		if (c->chosen &&
		    (!s->failed || task->ending.outcome == SW_FAILED || task->ending.skipped))
			*SW_APPEND(s->job, s->count, &s->arena) = c->job;
		else
			sw_task_free(task);
	}
	sw_sort(s->job, s->count, sizeof *s->job, by_submission);
}

int
sw_job_set_make(struct sw_job_set *s, const char *const *word, struct sw_error *e)
{
	struct job_search x = {s, &s->host->state};
	struct stat folder;

	if (strcmp(x.state->config.executor, "local") != 0)
		return sw_fail(e, "%s: its jobs are submitted and cancelled through %s",
		    x.state->dir, x.state->config.executor);
	s->admin = stat(x.state->dir, &folder) == 0 && folder.st_uid == geteuid();
	/* The spool comes first, because a round may be moving a job out of it. */
	search_spool(&x, word);

	int status = word[0] == NULL ? choose(&x, "*", false, e) : 0;

	for (; status == 0 && *word != NULL; word++)
		status = choose(&x, *word, true, e);
	collect(&x);
	sw_index_free(&x.names);
	return status;
}

int
sw_job_set_check_owner(const struct sw_job_set *s, const char *verb, struct sw_error *e)
{
	for (size_t i = 0; i < s->count && !s->admin; i++)
		if (!is_own(&s->job[i].task))
			return sw_fail(e, "%s: only its owner or the admin may %s it",
			    s->job[i].task.name, verb);
	return 0;
}

void
sw_job_set_note_unused(const struct sw_job_set *s, const char *text, struct sw_notes *notes)
{
	struct sw_index used = {0};

	for (size_t i = 0; i < s->count; i++)
		if (!s->job[i].passed_over)
			sw_index_add(&used, s->job[i].task.name, i);
	for (size_t i = 0; i < s->words; i++) {
		const struct sw_job_word *word = &s->word[i];
		size_t k = 0;

		while (k < word->count && sw_index_find(&used, word->job[k]) == SW_NONE)
			k++;
		if (k == word->count)
			sw_notes_add(notes, NULL, SW_NOTE, "%.80s: %s", word->text, text);
	}
	sw_index_free(&used);
}

int
sw_job_set_poll(struct sw_selected *job, struct sw_error *e)
{
	struct sw_task *task = &job->task;
	struct sw_arena arena = {0};

	if (sw_task_ended(task))
		return 1;
	if (job->spooled != NULL && sw_files_exist(job->spooled))
		return 0;
	job->spooled = NULL;

	bool gone = !sw_files_exist(
	    sw_arena_printf(&arena, "%s/jobs/%s", task->host->state.dir, task->name));

	sw_arena_free(&arena);
	if (!sw_journal_read(task) || gone)
		sw_lookup_archive(&task, 1);
	if (sw_task_ended(task))
		return 1;
	job->gone = gone;
	return gone ? sw_fail(e, "%s: " SW_JOB_SET_GONE, task->name) : 0;
}

static const char *
why_waiting(struct sw_state *state, const struct sw_selected *job, double waited_s)
{
	const char *paused = sw_state_paused(state);
	struct sw_record latest;
	struct sw_error ignored;
	struct stat work;

	if (paused != NULL)
		return sw_arena_printf(&state->arena,
		    "the planner is paused%s%s; no job starts until the admin resumes it",
		    paused[0] != '\0' ? ": " : "", paused);
	if (sw_files_exist(sw_state_path(state, "failure")))
		return "the last round failed, and no job starts until one succeeds; see sw-status";
	if (sw_record_latest(&latest, state, &ignored) == -1)
		return NULL;

	double patience_s =
	    latest.folder == NULL || latest.clock != SW_CLOCK_ROUNDS ? WATCHED_S : CRON_S;

	/* A round may be busy with a large sweep. */
	if (stat(sw_state_path(state, "work"), &work) == 0 &&
	    sw_wallclock_now() - sw_wallclock_of(work.st_mtim) < CRON_S)
		return NULL;
	if ((latest.folder != NULL && sw_record_stale(&latest, sw_wallclock_now())) ||
	    (job->spooled != NULL && waited_s > patience_s))
		return "no rounds are running, and no job starts without them; see sw-status";
	return NULL;
}

void
sw_job_set_explain_wait(struct sw_job_set *s, const struct sw_selected *job)
{
	/* The paths go into an arena of their own, since a wait may last for weeks. */
	struct sw_state state = {s->host->state.dir};

	if (s->waiting_since == 0)
		s->waiting_since = sw_clock_seconds();
	if (s->explained || sw_task_open_run(&job->task) != NULL)
		return;

	const char *why = why_waiting(&state, job, sw_clock_seconds() - s->waiting_since);

	if ((s->explained = why != NULL))
		sw_warn("%s", why);
	sw_arena_free(&state.arena);
}

static bool
archiving_is_due(const struct sw_job_set *s)
{
	struct sw_state state = {s->host->state.dir};
	struct sw_job_history roster = {0};
	struct sw_record latest;
	struct sw_error ignored;
	bool due = false;

	if (sw_record_latest(&latest, &state, &ignored) == 0 && latest.clock == SW_CLOCK_EVENTS)
		sw_job_history_read(&roster, latest.folder, &ignored);
	for (const struct sw_selected *job = s->job; job < s->job + s->count; job++) {
		const struct sw_history_entry *row = sw_job_history_find(&roster, job->task.name);

		due |= sw_task_ended(&job->task) && row != NULL && !row->archived;
	}
	sw_job_history_free(&roster);
	sw_arena_free(&state.arena);
	return due;
}

void
sw_job_set_await_archive(const struct sw_job_set *s)
{
	double deadline = sw_clock_seconds() + WATCHED_S;

	while (archiving_is_due(s) && sw_clock_seconds() < deadline)
		sw_clock_sleep(SW_JOB_SET_POLL_S);
}

void
sw_job_set_free(struct sw_job_set *s)
{
	for (size_t i = 0; i < s->count; i++)
		sw_task_free(&s->job[i].task);
	sw_arena_free(&s->arena);
	s->count = s->words = 0;
}
