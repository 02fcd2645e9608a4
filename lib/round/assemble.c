#include "round/assemble.h"

#include <string.h>

#include "estimate/load.h"
#include "model/reservations.h"
#include "os/files.h"
#include "plan/plan.h"
#include "round/damage.h"
#include "table/reader.h"
#include "table/writer.h"

int
sw_assemble_read(struct sw_snapshot *snapshot, const struct sw_record *record,
    struct sw_state *state, struct sw_error *e)
{
	struct sw_snapshot_files files = {0};

	*snapshot = (struct sw_snapshot){0};
	if (sw_snapshot_locate(&files, record->folder, &state->arena, e) == -1)
		return -1;
	return sw_snapshot_read(snapshot, &files, &sw_settings_default, e);
}

static void
add_warning(void *notes, const char *text)
{
	sw_notes_add(notes, NULL, SW_WARNING, "%s", text);
}

int
sw_assemble_check_tables(struct sw_state *state, struct sw_notes *notes, struct sw_error *e)
{
	const char *machine = sw_files_optional(sw_state_path(state, "cluster.tsv"));
	const char *accounts, *reservations;
	struct sw_error passed_over = {""};
	struct sw_cluster cluster = {0};
	struct sw_tree tree = {0};

	sw_warn_into(add_warning, notes);

	bool failed = sw_snapshot_find(&accounts, state->dir, "accounts", &state->arena, e) == -1 ||
	    (accounts != NULL && sw_tree_read(&tree, accounts, e) == -1) ||
	    (machine != NULL && sw_state_local(state) &&
		(sw_cluster_read(&cluster, machine, e) == -1 ||
		    sw_snapshot_find(&reservations, state->dir, "reservations", &state->arena, e) ==
			-1 ||
		    sw_reservations_read(&cluster, reservations, &passed_over, e) == -1));

	sw_warn_into(NULL, NULL);
	sw_cluster_free(&cluster);
	sw_tree_free(&tree);
	return failed ? -1 : 0;
}

const char *
sw_assemble_source(struct sw_state *state, const struct sw_record *latest, const char *name)
{
	return latest->damaged ? sw_record_holding(state, name) : latest->folder;
}

static bool
was_archived(const struct sw_job_history *history, const char *job)
{
	const struct sw_history_entry *row = sw_job_history_find(history, job);

	return row != NULL && row->archived;
}

/* Rewrites a table without the jobs that the new history marks as archived. */
static int
remove_archived_rows(const struct sw_assembly *a, const char *path, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(path);
	struct sw_reader r;
	int got;

	if (sw_reader_open(&r, path, "job", e) == 0)
		sw_put_row(&w, r.header, r.columns);
	while ((got = sw_reader_next(&r, NULL, NULL, e)) == 1)
		if (!was_archived(a->history, r.cell[sw_reader_column(&r, "job")]))
			sw_put_row(&w, r.cell, r.columns);
	if (got == 0)
		got = sw_writer_close(&w, e);
	sw_writer_abandon(&w);
	sw_reader_close(&r);
	return got;
}

/* An executor may list an archived job again. An unfinished job of that name is a new job. */
static int
drop_archived(
    const struct sw_assembly *a, const struct sw_snapshot_files *files, struct sw_error *e)
{
	const char *table[] = {files->jobs, files->leases, files->epochs};
	struct sw_jobs jobs;
	int status = sw_jobs_read(&jobs, files->jobs, SW_PREDICT, e);

	for (size_t i = 0; status == 0 && i < jobs.count; i++)
		if (was_archived(a->old, jobs.job[i].name) &&
		    sw_job_ended(&jobs.job[i], SW_MAX_SECONDS))
			sw_job_history_add(a->history, a->old, jobs.job[i].name);
	for (size_t i = 0; status == 0 && a->history->count > 0 && i < SW_COUNT(table); i++)
		if (table[i] != NULL)
			status = remove_archived_rows(a, table[i], e);
	sw_jobs_free(&jobs);
	return status;
}

/* Copies a table into the record, unless the record has one already or the source is missing. */
static int
copy_table(const struct sw_assembly *a, const char *name, const char *folder, const char *source,
    struct sw_error *e)
{
	struct sw_arena *arena = &a->state->arena;
	const char *present, *from = NULL;
	struct sw_content content;

	if (sw_snapshot_find(&present, a->record->folder, name, arena, e) == -1 ||
	    (folder != NULL && sw_snapshot_find(&from, folder, source, arena, e) == -1))
		return -1;
	if (present != NULL || from == NULL)
		return 0;

	const char *to = sw_arena_printf(
	    arena, "%s/%s%s", a->record->folder, name, strchr(strrchr(from, '/'), '.'));

	if (sw_content_load(&content, from, SIZE_MAX, arena, e) == -1)
		return -1;
	return sw_files_create(to, 0644, content.data, content.size, e);
}

/* Only a round that acted writes next-usage and next-plan. Else its inputs are reused. */
static int
carry_over(const struct sw_assembly *a, const char *name, struct sw_error *e)
{
	struct sw_arena *arena = &a->state->arena;
	const char *source[] = {sw_arena_printf(arena, "next-%s", name), name};

	for (size_t i = 0; i < SW_COUNT(source); i++) {
		const char *folder = sw_assemble_source(
		    a->state, a->latest, sw_arena_printf(arena, "%s.tsv", source[i]));

		if (copy_table(a, name, folder, source[i], e) == -1)
			return -1;
	}
	return 0;
}

/* Without the roster the finished jobs are listed again, and the next round learns from them. */
static bool
can_learn(const struct sw_assembly *a)
{
	static const char needed[] =
	    "round.tsv,roster.tsv,jobs.tsv,leases.tsv,settings.tsv,cluster.tsv";
	const char *folder =
	    a->latest->damaged ? sw_record_holding(a->state, needed) : a->latest->folder;

	return a->latest->finished > 0 && folder != NULL && strcmp(folder, a->latest->folder) == 0;
}

static void
add_finished_jobs(const struct sw_assembly *a, struct sw_snapshot *s)
{
	struct sw_snapshot before;
	struct sw_error e;
	int status = sw_assemble_read(&before, a->latest, a->state, &e);

	if (status == -1)
		sw_damage_report(a->state, a->latest->folder, (struct sw_content){0},
		    "cannot be read, so nothing is learned from its finished jobs: %s", e.text);
	for (size_t i = 0; status == 0 && i < before.jobs.count; i++)
		if (sw_job_ended(&before.jobs.job[i], before.settings.now))
			sw_plan_archive(s, &before.jobs.job[i]);
	sw_snapshot_free(&before);
}

/* The first to give a setting wins: the executor, then the command line, then the admin's file. */
static int
merge_settings(const struct sw_assembly *a, struct sw_settings *settings, struct sw_error *e)
{
	const char *forced = sw_record_path(a->record, a->state, "forced.tsv");
	const char *admins = sw_state_path(a->state, "settings.tsv");
	uint64_t given = settings->given;

	settings->given = 0;
	if (sw_files_exist(forced) && sw_settings_read(settings, forced, e) == -1)
		return -1;
	settings->given |= given;
	if (sw_files_exist(admins) && sw_settings_read(settings, admins, e) == -1)
		return -1;
	settings->now = a->record->time;
	return 0;
}

static int
write_summaries(const struct sw_assembly *a, const struct sw_snapshot_files *gathered,
    const struct sw_settings *settings, struct sw_error *e)
{
	struct sw_snapshot_files files = {.jobs = gathered->jobs};
	struct sw_state *state = a->state;
	struct sw_snapshot s;
	const char *priors = sw_assemble_source(state, a->latest, "priors.tsv");
	const char *load = sw_assemble_source(state, a->latest, "load.tsv");

	files.priors = priors != NULL ? sw_files_path(&state->arena, priors, "priors.tsv") : NULL;
	files.load = load != NULL ? sw_files_path(&state->arena, load, "load.tsv") : NULL;

	bool failed = sw_snapshot_read(&s, &files, settings, e) == -1;

	if (!failed && can_learn(a))
		add_finished_jobs(a, &s);
	failed = failed ||
	    sw_priors_write(&s.priors, sw_record_path(a->record, state, "priors.tsv"), e) == -1 ||
	    sw_load_write(
		&s.jobs, settings->now, sw_record_path(a->record, state, "load.tsv"), e) == -1;

	sw_snapshot_free(&s);
	return failed ? -1 : 0;
}

int
sw_assemble(const struct sw_assembly *a, const struct sw_settings *given, struct sw_error *e)
{
	struct sw_snapshot_files files = {0};
	struct sw_settings settings = *given;

	if (sw_snapshot_locate(&files, a->record->folder, &a->state->arena, e) == -1 ||
	    merge_settings(a, &settings, e) == -1 || drop_archived(a, &files, e) == -1 ||
	    copy_table(a, "accounts", a->state->dir, "accounts", e) == -1 ||
	    copy_table(a, "reservations", sw_state_local(a->state) ? a->state->dir : NULL,
		"reservations", e) == -1 ||
	    carry_over(a, "usage", e) == -1 || carry_over(a, "plan", e) == -1 ||
	    write_summaries(a, &files, &settings, e) == -1)
		return -1;
	return sw_settings_write(&settings, sw_record_path(a->record, a->state, "settings.tsv"), e);
}
