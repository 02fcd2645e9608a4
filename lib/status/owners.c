#include "status/owners.h"

#include <math.h>
#include <pwd.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/acl.h"
#include "os/clock.h"
#include "os/files.h"
#include "round/privacy.h"
#include "status/status.h"
#include "table/rows.h"
#include "table/writer.h"

#define ESTIMATE_S 1
#define FILE_NAME "why.tsv"

/* A row of that file, and a line of sw-why: the text, and then the time if there is one. */
struct owner_line {
	const char *job, *label, *text;
	double time;
};

static const struct sw_field fields[] = {
    {SW_FIELD("job", SW_NAME, struct owner_line, job)},
    {SW_FIELD("label", SW_NAME, struct owner_line, label)},
    {SW_FIELD("text", SW_TEXT, struct owner_line, text)},
    {SW_FIELD("time", SW_TIME, struct owner_line, time), 0, SW_MAX_SECONDS},
    {0},
};

struct owner {
	struct owner_line *line;
	size_t lines;
};

/* The plan's own reason for a job that waits its turn may name other jobs, so it is left out. */
static const char *
reason_of(struct sw_view *view, const struct sw_job *job, enum sw_job_state state)
{
	const char *unmodelled = sw_job_history_unmodelled(&view->jobs, job);

	if (state <= SW_IS_STOPPING)
		return sw_view_text(view, "%s %s",
		    state == SW_IS_STARTING ? "the plan gives it" : "it is on",
		    sw_view_place(view, job).text);
	if (unmodelled != NULL)
		return sw_view_text(view, "not yet: Slurm decides, since %s", unmodelled);
	if (job->status != SW_ACTIVE)
		return job->reason != NULL ? job->reason : "not yet: it is held";
	return "not yet: the GPUs that suit it are in use, or go first to more urgent jobs";
}

static void
add_job(struct owner *o, struct sw_view *view, const struct sw_job *job,
    const struct sw_start_estimate *expected)
{
#define say(label, when, ...)                                                                      \
	(*SW_APPEND(o->line, o->lines, &view->state.arena) =                                       \
		(struct owner_line){job->name, label, sw_view_text(view, __VA_ARGS__), when})
	enum sw_job_state state = sw_view_job_state(view, job);

	say("job:", NAN, "%s, %s, user %s", job->name, sw_view_count(view, job->gpus, "GPU"),
	    job->user);
	say("state:", view->record.time, "%s, as of", sw_view_word(view, job));
	if (state == SW_IS_FINISHED)
		return;
	say("reason:", NAN, "%s", reason_of(view, job, state));
	if (state != SW_IS_RUNNING && expected->start <= SW_MAX_SECONDS)
		say("start:", fmax(expected->start, view->record.time), "expected%s",
		    expected->reported ? " by Slurm's estimate" : "");
	if (state > SW_IS_STOPPING && expected->latest > expected->earliest &&
	    expected->latest <= SW_MAX_SECONDS) {
		say("range:", expected->earliest, "for 8 in 10 such jobs, earliest");
		say("range:", expected->latest, "and latest");
	}
	if (expected->finish <= SW_MAX_SECONDS)
		say("finish:", expected->finish, "expected");
	say("work:", NAN, "about %s left", sw_view_duration(view, job->forecast.remaining_s));
	for (const struct sw_note *n = view->notes.note; n < view->notes.note + view->notes.count;
	     n++)
		if (n->job != NULL && strcmp(n->job, job->name) == 0)
			say("note:", NAN, "%s", n->text);
#undef say
}

/* Makes the user's folder unless it is there. Returns its name, or NULL for a user unknown here. */
static const char *
open_folder(struct sw_state *state, const char *user, struct sw_notes *warnings)
{
	const struct passwd *account = getpwnam(user);
	struct sw_error cause;

	if (account == NULL)
		return NULL;

	const char *name = sw_arena_printf(&state->arena, "%lu", (unsigned long)account->pw_uid);
	const char *path = sw_files_path(&state->arena, sw_state_path(state, SW_OWNERS), name);
	bool first = mkdir(path, 0700) == 0;

	if (sw_acl_admit(path, account->pw_uid, &cause) == -1 && first)
		sw_notes_add(warnings, NULL, SW_WARNING,
		    "%s cannot use sw-why, which under PrivateData needs POSIX ACLs: %s", user,
		    cause.text);
	return name;
}

/* Each folder's file is replaced, so that its time does not tell whether the user has jobs. */
static int
write_all(struct sw_state *state, const struct sw_index *folders, const struct owner *owner,
    struct sw_error *e)
{
	const char *top = sw_state_path(state, SW_OWNERS);
	struct sw_dir_entries all;

	if (sw_files_list(&all, top, &state->arena, e) == -1)
		return -1;
	for (size_t k = 0; k < all.count; k++) {
		size_t i = sw_index_find(folders, all.name[k]);
		struct sw_writer w = sw_writer_to(
		    sw_arena_printf(&state->arena, "%s/%s/" FILE_NAME, top, all.name[k]));

		w.unsynced = true;
		fchmod(w.fd, 0644);
		sw_put_names(&w, fields);
		sw_put_end(&w);
		for (size_t n = 0; i != SW_NONE && n < owner[i].lines; n++) {
			sw_put_record(&w, fields, &owner[i].line[n]);
			sw_put_end(&w);
		}
		if (sw_writer_close(&w, e) == -1)
			return -1;
	}
	return 0;
}

static int
publish(struct sw_view *view, struct sw_notes *warnings, struct sw_error *e)
{
	const struct sw_jobs *jobs = &view->jobs;
	struct sw_start_estimate *expected = sw_view_estimates(view, NULL, ESTIMATE_S);
	struct owner *owner = sw_view_alloc(view, jobs->count, sizeof *owner);
	struct sw_index users = {0}, folders = {0}; /* each leads to the user's first job */

	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];

		if (job->user == NULL || job->gpus == 0)
			continue;

		size_t first = sw_index_add(&users, job->user, i);
		const char *name =
		    first == i ? open_folder(&view->state, job->user, warnings) : NULL;

		if (name != NULL)
			sw_index_add(&folders, name, i);
		add_job(&owner[first], view, job, &expected[i]);
	}

	int status = write_all(&view->state, &folders, owner, e);

	sw_index_free(&users);
	sw_index_free(&folders);
	return status;
}

int
sw_owners_publish(struct sw_state *state, struct sw_notes *warnings, struct sw_error *e)
{
	struct sw_view view;

	if (!sw_privacy_is_on(state))
		return 0;
	if (sw_privacy_enforce(state, e) == -1)
		return -1;

	int status = sw_view_open(&view, state->dir, e) == -1 ? -1 : publish(&view, warnings, e);

	sw_view_close(&view);
	return status;
}

/* Another's job gets the same answer as one that does not exist. */
static int
print_job(struct sw_view *view, const char *job, struct sw_error *e)
{
	struct sw_state *state = &view->state;
	static const struct owner_line blank = {.label = "", .text = "", .time = NAN};
	static const struct sw_table table = {.fields = fields,
	    .required = "job",
	    .strict = true,
	    .size = sizeof blank,
	    .defaults = &blank};
	const char *folder = sw_arena_printf(
	    &state->arena, "%s/" SW_OWNERS "/%lu", state->dir, (unsigned long)geteuid());
	size_t count, first = 0;

	if (sw_files_exist(folder) && access(folder, X_OK) == -1)
		return sw_fail(e,
		    "%s: under PrivateData this needs POSIX ACLs, which the filesystem lacks; "
		    "squeue --start has Slurm's reason and estimate",
		    state->dir);

	const struct owner_line *line = sw_rows_read(&table,
	    sw_files_exist(folder) ? sw_files_path(&state->arena, folder, FILE_NAME) : NULL, &count,
	    &state->arena, e);

	if (line == NULL)
		return -1;
	while (first < count && strcmp(line[first].job, job) != 0)
		first++;
	if (first == count)
		return sw_fail(
		    e, "%.80s: you have no such job with GPUs, as of the last round", job);

	struct sw_writer w = sw_writer_to(NULL);

	for (size_t i = first; i < count && strcmp(line[i].job, job) == 0; i++)
		sw_writef(&w, "%-9s %s%s%s\n", line[i].label, line[i].text,
		    isnan(line[i].time) ? "" : " ",
		    isnan(line[i].time) ? "" : sw_view_time(view, line[i].time));
	return sw_writer_close(&w, e);
}

int
sw_owners_why(const char *dir, const char *job, struct sw_error *e)
{
	struct sw_view view = {.now = sw_wallclock_now()};
	int status =
	    sw_state_open(&view.state, dir, e) == 0 && sw_privacy_excludes_caller(&view.state)
	    ? print_job(&view, job, e)
	    : 1;

	sw_view_close(&view);
	return status;
}
