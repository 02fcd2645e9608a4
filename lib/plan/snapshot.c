#include "plan/snapshot.h"

#include <errno.h>
#include <math.h>
#include <string.h>
#include <sys/stat.h>

#include "estimate/load.h"
#include "model/fit.h"
#include "model/leases.h"
#include "model/reservations.h"
#include "os/files.h"
#include "predict/predict.h"
#include "table/spelling.h"

int
sw_snapshot_find(const char **path, const char *folder, const char *name, struct sw_arena *arena,
    struct sw_error *e)
{
	static const char *const endings[] = {"tsv", "tsv.gz", "csv"};
	const char *slash = folder[0] != '\0' && folder[strlen(folder) - 1] == '/' ? "" : "/";
	struct stat status;

	*path = NULL;
	for (size_t i = 0; i < SW_COUNT(endings); i++) {
		const char *candidate =
		    sw_arena_printf(arena, "%s%s%s.%s", folder, slash, name, endings[i]);

		/* A dangling link or a closed folder is an error to report, not an absent table. */
		if (lstat(candidate, &status) == -1 && errno == ENOENT)
			continue;
		if (*path != NULL)
			return sw_fail(
			    e, "%s: there is also %s; keep one of them", *path, candidate);
		if (stat(candidate, &status) == -1)
			return sw_files_fail(candidate, e);
		*path = candidate;
	}
	return 0;
}

/* Warns of files that look as if they were meant as this absent table, such as Leases.txt. */
static void
name_near_misses(const char *folder, const char *table, struct sw_arena *arena)
{
	struct sw_dir_entries list;
	struct sw_error unused;

	if (sw_files_list(&list, folder, arena, &unused) == -1)
		return;
	for (size_t i = 0; i < list.count; i++) {
		char *stem =
		    sw_arena_printf(arena, "%.*s", (int)strcspn(list.name[i], "."), list.name[i]);

		sw_spelling_normalize(stem);
		if (strcmp(stem, table) == 0 || sw_spelling_is_typo(stem, table))
			sw_warn(
			    "%s/%s: the file is ignored; the table is read from %s.tsv, %s.tsv.gz or %s.csv",
			    folder, list.name[i], table, table, table);
	}
}

/* Finds only the tables that these stages read. */
static int
locate(struct sw_snapshot_files *files, const char *folder, unsigned stages, struct sw_arena *arena,
    struct sw_error *e)
{
	const struct {
		const char *name, **path;
		unsigned readers;
		bool required;
	} table[] = {
	    {"jobs", &files->jobs, SW_PREDICT, true},
	    {"cluster", &files->cluster, SW_PIPELINE, true},
	    {"epochs", &files->epochs, SW_PREDICT},
	    {"leases", &files->leases, SW_PIPELINE},
	    {"settings", &files->settings, SW_PIPELINE},
	    {"priors", &files->priors, SW_PREDICT},
	    {"load", &files->load, SW_ESTIMATE},
	    {"plan", &files->plan, SW_SOLVE},
	    {"accounts", &files->accounts, SW_BUDGET},
	    {"usage", &files->usage, SW_BUDGET},
	    {"reservations", &files->reservations, SW_ESTIMATE | SW_SOLVE | SW_PLACE},
	};
	struct stat status;

	if (stat(folder, &status) == -1)
		return sw_files_fail(folder, e);
	if (!S_ISDIR(status.st_mode))
		return sw_fail(
		    e, "%s: a snapshot is a folder, with jobs.tsv and cluster.tsv", folder);
	for (size_t i = 0; i < SW_COUNT(table); i++) {
		if (!(table[i].readers & stages))
			continue;
		if (*table[i].path == NULL &&
		    sw_snapshot_find(table[i].path, folder, table[i].name, arena, e) == -1)
			return -1;
		if (*table[i].path == NULL && table[i].required)
			return sw_fail(e, "%s: the snapshot has no %s.tsv", folder, table[i].name);
		/* A last plan is optional, and `plan` is a likely name for sw-plan's own output. */
		if (*table[i].path == NULL && table[i].path != &files->plan)
			name_near_misses(folder, table[i].name, arena);
	}
	return 0;
}

int
sw_snapshot_locate(
    struct sw_snapshot_files *files, const char *folder, struct sw_arena *arena, struct sw_error *e)
{
	return locate(files, folder, SW_PIPELINE, arena, e);
}

/* The latest time in the tables. */
static double
latest_time(const struct sw_jobs *jobs)
{
	double latest = 0;

	for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		latest = fmax(latest, fmax(job->submit, job->finish));
		latest = fmax(
		    latest, fmax(job->lease->since, job->log->batch != 0 ? job->log->time : 0));
	}
	return latest;
}

static int
read_tables(struct sw_snapshot *s, const struct sw_snapshot_files *files, enum sw_stage stage,
    const struct sw_settings *given, struct sw_error *e)
{
	*s = (struct sw_snapshot){.settings = *given, .epochs_file = files->epochs};
	if (files->settings != NULL && sw_settings_read(&s->settings, files->settings, e) == -1)
		return -1;
	if ((files->cluster != NULL && sw_cluster_read(&s->cluster, files->cluster, e) == -1) ||
	    (files->cluster != NULL &&
		sw_reservations_read(&s->cluster, files->reservations, &s->warning, e) == -1) ||
	    sw_jobs_read(&s->jobs, files->jobs, stage, e) == -1 ||
	    sw_leases_read(&s->jobs, files->leases, e) == -1 ||
	    sw_load_read(&s->jobs, files->load, e) == -1 ||
	    sw_ledger_read(&s->ledger, files->accounts, files->usage, e) == -1 ||
	    (files->priors != NULL && sw_priors_read(&s->priors, files->priors, e) == -1))
		return -1;
	if (files->cluster != NULL)
		sw_fit_lease_speeds(&s->jobs, &s->cluster);
	if (files->cluster != NULL && (stage & (SW_PREDICT | SW_PLACE)))
		sw_fit_check_leases(&s->jobs, &s->cluster, &s->warning);
	if (files->epochs != NULL &&
	    sw_epochs_read(&s->jobs, files->epochs, s->settings.now, &s->warning, e) == -1)
		return -1;
	if (s->settings.replan == SW_LAZY && sw_lastplan_read(&s->jobs.last, files->plan, e) == -1)
		return -1;
	if (stage == SW_PREDICT && s->settings.rule == SW_ORACLE)
		return sw_fail(e, "rule: only sw-sim, given a trace, has an oracle");
	if (stage == SW_PREDICT && isnan(s->settings.now))
		s->settings.now = latest_time(&s->jobs);
	return 0;
}

int
sw_snapshot_read(struct sw_snapshot *s, const struct sw_snapshot_files *files,
    const struct sw_settings *given, struct sw_error *e)
{
	return read_tables(s, files, SW_PREDICT, given, e);
}

/* A snapshot that does not say what time it is has the time that sw-predict finds in it. */
static int
find_now(double *now, const char *folder, struct sw_arena *paths, struct sw_error *e)
{
	struct sw_snapshot_files files = {0};
	struct sw_snapshot whole = {0};
	bool failed = locate(&files, folder, SW_PREDICT, paths, e) == -1 ||
	    sw_snapshot_read(&whole, &files, &sw_settings_default, e) == -1;

	*now = whole.settings.now;
	sw_snapshot_free(&whole);
	return failed ? -1 : 0;
}

int
sw_snapshot_read_stage(struct sw_snapshot *s, const char *folder,
    const struct sw_snapshot_files *files, enum sw_stage stage, const struct sw_settings *given,
    struct sw_error *e)
{
	struct sw_snapshot_files all = *files;
	struct sw_arena paths = {0};

	*s = (struct sw_snapshot){0};

	bool failed = (folder != NULL && locate(&all, folder, stage, &paths, e) == -1) ||
	    read_tables(s, &all, stage, given, e) == -1 ||
	    (folder != NULL && stage == SW_ESTIMATE && isnan(s->settings.now) &&
		find_now(&s->settings.now, folder, &paths, e) == -1);

	s->epochs_file = NULL;
	sw_arena_free(&paths);
	return failed ? -1 : 0;
}

void
sw_snapshot_name_unknown(struct sw_snapshot *s, const struct sw_jobs *jobs)
{
	sw_ledger_name_unknown(&s->ledger, jobs);
	sw_fit_name_ignored(jobs, &s->cluster);
}

int
sw_snapshot_folder(const char *folder, struct sw_error *e)
{
	if (mkdir(folder, 0777) == -1 && errno != EEXIST)
		return sw_files_fail(folder, e);
	return 0;
}

int
sw_snapshot_write(const struct sw_snapshot *s, const char *folder, struct sw_error *e)
{
	struct sw_arena paths = {0};

#define PATH(name) sw_arena_printf(&paths, "%s/%s.tsv", folder, name)
	bool failed = sw_snapshot_folder(folder, e) == -1 ||
	    sw_settings_write(&s->settings, PATH("settings"), e) == -1 ||
	    sw_cluster_write(&s->cluster, PATH("cluster"), e) == -1 ||
	    (s->cluster.reservations > 0
		    ? sw_reservations_write(&s->cluster, PATH("reservations"), e)
		    : sw_files_remove(PATH("reservations"), e)) == -1 ||
	    sw_jobs_write(&s->jobs, PATH("jobs"), SW_INPUT, e) == -1 ||
	    sw_epochs_write(&s->jobs, PATH("epochs"), e) == -1 ||
	    sw_leases_write(&s->jobs, PATH("leases"), e) == -1 ||
	    sw_priors_write(&s->priors, PATH("priors"), e) == -1 ||
	    sw_ledger_write(&s->ledger, PATH("accounts"), PATH("usage"), e) == -1 ||
	    sw_load_write(&s->jobs, s->settings.now, PATH("load"), e) == -1 ||
	    (s->settings.replan == SW_LAZY &&
		sw_lastplan_write(&s->jobs.last, PATH("plan"), e) == -1);
#undef PATH

	sw_arena_free(&paths);
	return failed ? -1 : 0;
}

void
sw_snapshot_free(struct sw_snapshot *snapshot)
{
	sw_cluster_free(&snapshot->cluster);
	sw_jobs_free(&snapshot->jobs);
	sw_priors_free(&snapshot->priors);
	sw_ledger_free(&snapshot->ledger);
}
