/* A snapshot: everything that a decision depends on. See sw-snapshot(5). */
#ifndef SW_PLAN_SNAPSHOT_H
#define SW_PLAN_SNAPSHOT_H

#include "budget/ledger.h"
#include "predict/priors.h"

struct sw_snapshot {
	struct sw_settings settings;
	struct sw_cluster cluster;
	struct sw_jobs jobs; /* with their leases, logs and archived load */
	struct sw_priors priors;
	struct sw_ledger ledger;
	const char *epochs_file; /* that the logs were read from, or NULL; borrowed */
	struct sw_error warning; /* from reading the tables; empty if there is none */
};

/* The files of a snapshot. NULL is a table that is absent. */
struct sw_snapshot_files {
	const char *jobs, *cluster, *epochs, *leases, *settings, *priors, *load, *plan;
	const char *accounts, *usage, *reservations;
};

/* The path of a folder's NAME.tsv or NAME.tsv.gz, in the arena, or NULL if it has neither. */
int sw_snapshot_find(const char **path, const char *folder, const char *name,
    struct sw_arena *arena, struct sw_error *e);

/* Fills in the members of *files that are NULL with what the folder has. */
int sw_snapshot_locate(struct sw_snapshot_files *files, const char *folder, struct sw_arena *arena,
    struct sw_error *e);

/*
 * Fills *s; the settings that were given win over its own. Release it with
 * sw_snapshot_free, even after a failure.
 */
int sw_snapshot_read(struct sw_snapshot *s, const struct sw_snapshot_files *files,
    const struct sw_settings *given, struct sw_error *e);

/*
 * The same for a filter: it reads only the tables that its stage uses, from `folder` unless *files
 * names them. `folder` may be NULL. After sw-predict, the jobs are files->jobs or standard input.
 */
int sw_snapshot_read_stage(struct sw_snapshot *s, const char *folder,
    const struct sw_snapshot_files *files, enum sw_stage stage, const struct sw_settings *given,
    struct sw_error *e);

/* The option that names that folder. */
#define SW_SNAPSHOT_OPTION(record, member)                                                         \
	{                                                                                          \
		SW_FIELD("snapshot", SW_TEXT, record, member),                                     \
		    .argument = "DIR", .help = "take the other tables and the settings from there" \
	}

/* Warns of an account, and of a type of GPU, that these jobs give and the snapshot lacks. */
void sw_snapshot_name_unknown(struct sw_snapshot *s, const struct sw_jobs *jobs);

/* Writes every table to a folder, which it makes if need be. */
int sw_snapshot_write(const struct sw_snapshot *s, const char *folder, struct sw_error *e);

/* Makes a folder unless it is there. */
int sw_snapshot_folder(const char *folder, struct sw_error *e);

void sw_snapshot_free(struct sw_snapshot *snapshot);

#endif
