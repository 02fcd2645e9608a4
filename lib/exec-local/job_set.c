#include "exec-local/job_set.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/submit.h"
#include "exec-local/sweep.h"
#include "os/clock.h"
#include "os/files.h"
#include "table/rows.h"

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

	if (i == x->count) {
		x->candidate =
		    sw_rows_extend(x->candidate, x->count, sizeof *x->candidate, &x->s->arena);
		x->candidate[x->count++] = (struct candidate){.name = name};
	}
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

	sw_job_free(&request.job);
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
		    (struct sw_owner){file.st_uid, file.st_gid, sw_wallclock_of(file.st_ctim)};
	}
}

static void
search_spool(struct job_search *x, const char *const *word)
{
	struct sw_arena *arena = &x->s->arena;
	struct sw_dir_entries all;
	struct sw_error ignored;
	size_t size;

	if (sw_files_list(&all, sw_state_path(x->state, "spool"), arena, &ignored) == 0) {
		for (const char **name = all.name; name < all.name + all.count; name++)
			if (fnmatch("*.job", *name, 0) == 0)
				add_spooled(x,
				    sw_arena_printf(arena, "%.*s",
					(int)(strlen(*name) - strlen(".job")), *name));
		return;
	}

	char *names =
	    sw_files_load(AT_FDCWD, sw_submit_names_path(x->state), SW_REQUEST_BYTES, &size);

	for (char *name = names, *rest; name && (name = strtok_r(name, "\n", &rest)); name = NULL)
		add_spooled(x, sw_arena_text(arena, name));
	free(names);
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
	struct sw_task *task = &c->job.task, public;
	struct sw_error ignored;
	struct stat log;

	if (c->read)
		return task->name != NULL;
	c->read = true;
	if (sw_task_read_public(&public, x->s->host, c->name, &ignored) == 0) {
		c->job.spooled = NULL;
	} else {
		bool logged = lstat(sw_task_public(&public, "log"), &log) == 0;

		sw_task_free(&public);
		if (!logged)
			return c->job.spooled != NULL;
		/* A round may be taking it in just now. */
		if (c->job.spooled != NULL && (task->owner.uid == log.st_uid || log.st_uid == 0))
			return true;
		public = sw_task_blank(x->s->host, c->name);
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

static bool
equal(const char *a, const char *b)
{
	return a != NULL && strcmp(a, b) == 0;
}

/* Whether the pattern fits the job's name, or that of a job for which it stands as a rerun. */
static bool
fits(struct job_search *x, struct candidate *c, const char *pattern)
{
	/* Users write their requests, so reruns may form a circle. */
	for (size_t steps = 0; steps < x->count; steps++) {
		if (fnmatch(pattern, c->name, 0) == 0)
			return true;

		const char *name = read_job(x, c) ? c->job.task.request.replaces : NULL;
		size_t i = name != NULL ? sw_index_find(&x->names, name) : SW_NONE;

		if (i == SW_NONE || !read_job(x, &x->candidate[i]) ||
		    x->candidate[i].job.task.owner.uid != c->job.task.owner.uid)
			break;
		c = &x->candidate[i];
	}
	return false;
}

/* Whether a pattern, the name of a sweep, or what the caller called a job, means this job. */
static bool
matches(struct job_search *x, struct candidate *c, const char *word)
{
	const struct sw_task *task = &c->job.task;
	bool pattern = strpbrk(word, "*?[") != NULL;

	if (!(pattern ? fits(x, c, word) : strncmp(word, c->name, strlen(word)) == 0) ||
	    !read_job(x, c) || task->request.verb == SW_REQUEST_NONE)
		return false;
	if (is_own(task) && equal(task->request.job.label, word))
		return true;
	return (is_own(task) || (x->s->admin && !x->s->mine)) &&
	    (pattern || equal(task->request.sweep, word));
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
	word->job = sw_rows_extend(word->job, word->count, sizeof *word->job, &x->s->arena);
	word->job[word->count++] = c->name;
	c->chosen = true;
}

/* A sweep whose submission was cut has become one job, which stands for each SWEEP.ROW. */
static void
choose_lost_sweep(struct job_search *x, const char *word, struct sw_job_word *meant)
{
	const char *dot = strrchr(word, '.');

	if (dot == NULL || fnmatch(".[0-9*]*", dot, 0) != 0)
		return;

	size_t i = sw_index_find(
	    &x->names, sw_arena_printf(&x->s->arena, "%.*s", (int)(dot - word), word));
	struct candidate *c = i != SW_NONE ? &x->candidate[i] : NULL;

	if (c != NULL && read_job(x, c) && !sw_request_has_command(&c->job.task.request)) {
		c->job.named = true;
		mark_chosen(x, c, meant);
	}
}

/* Except for the admin, another's job of this very name comes last: nobody can take over a word. */
static int
choose(struct job_search *x, const char *word, bool required, struct sw_error *e)
{
	struct candidate *named = sw_request_name_ok(word) ? find_or_add(x, word) : NULL;
	bool exists = named != NULL && read_job(x, named);
	struct sw_job_set *s = x->s;

	s->word = sw_rows_extend(s->word, s->words, sizeof *s->word, &s->arena);

	struct sw_job_word *meant = &s->word[s->words++];

	*meant = (struct sw_job_word){required ? word : "--mine"};
	if (!exists || (!s->admin && !is_own(&named->job.task))) {
		if (list_jobs(x, e) == -1)
			return -1;
		for (struct candidate *c = x->candidate; c < x->candidate + x->count; c++)
			if (strcmp(c->name, word) != 0 && matches(x, c, word))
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

static int
by_submission(const void *pa, const void *pb)
{
	const struct sw_task *a = pa, *b = pb;
	double x = fmax(a->owner.submit, 0), y = fmax(b->owner.submit, 0);

	return x != y ? (x > y) - (x < y) : sw_name_order(a->name, b->name);
}

static void
drop_replaced(struct job_search *x)
{
	for (const struct candidate *c = x->candidate; c < x->candidate + x->count; c++) {
		const char *name = c->job.task.request.replaces;
		size_t i = name != NULL ? sw_index_find(&x->names, name) : SW_NONE;

		if (i != SW_NONE && !x->candidate[i].job.named &&
		    x->candidate[i].job.task.owner.uid == c->job.task.owner.uid)
			x->candidate[i].chosen = false;
	}
}

/* Moves the chosen jobs to the selection, and frees the rest. */
static void
collect(struct job_search *x)
{
	struct sw_job_set *s = x->s;

	s->job = sw_arena_alloc(&s->arena, (x->count + 1) * sizeof *s->job);
	for (struct candidate *c = x->candidate; c < x->candidate + x->count; c++) {
		struct sw_task *task = &c->job.task;

		if (c->chosen && task->request.verb == SW_REQUEST_NONE)
			task->ending = sw_task_ending_of(x->state, task->name, &task->arena);
		if (c->chosen &&
		    (!s->failed || task->ending.outcome == SW_FAILED || task->ending.skipped))
			s->job[s->count++] = c->job;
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
	if (!s->replaced)
		drop_replaced(&x);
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

	if (task->ending.outcome != SW_NO_OUTCOME)
		return 1;
	if (job->spooled != NULL && sw_files_exist(job->spooled))
		return 0;

	struct sw_ending end = sw_task_ending_of(&task->host->state, task->name, &arena);
	bool gone = !sw_files_exist(
	    sw_arena_printf(&arena, "%s/jobs/%s", task->host->state.dir, task->name));

	task->ending = end;
	task->ending.detail = end.detail != NULL ? sw_arena_text(&task->arena, end.detail) : NULL;
	sw_arena_free(&arena);
	if (end.outcome != SW_NO_OUTCOME)
		return 1;
	return gone ? sw_fail(e, "%s: it was refused, or its folder has been removed", task->name)
		    : 0;
}

void
sw_job_set_free(struct sw_job_set *s)
{
	for (size_t i = 0; i < s->count; i++)
		sw_task_free(&s->job[i].task);
	sw_arena_free(&s->arena);
	s->count = s->words = 0;
}
