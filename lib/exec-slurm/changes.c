#include "exec-slurm/changes.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "os/files.h"
#include "round/backup.h"
#include "round/damage.h"
#include "round/record.h"
#include "round/results.h"
#include "slurm-parse/values.h"
#include "table/rows.h"

#define COLUMN(name, type) SW_FIELD(#name, type, struct sw_job_change, name)
#define FILE_NAME "exec/changes.tsv"
#define MAX_FACTOR 2147483645

static const struct sw_field fields[] = {
    {COLUMN(job, SW_NAME)},
    {COLUMN(original, SW_REAL), -MAX_FACTOR, MAX_FACTOR},
    {COLUMN(factor, SW_REAL), -MAX_FACTOR, MAX_FACTOR},
    {COLUMN(former, SW_REAL), -MAX_FACTOR, MAX_FACTOR},
    {COLUMN(requeue, SW_INT), 1, SW_MAX_INT},
    {COLUMN(failures, SW_INT), 1, SW_MAX_INT},
    {COLUMN(not_before, SW_TIME), 0, SW_MAX_SECONDS},
    {COLUMN(ordered, SW_BOOL)},
    {0},
};

static const struct sw_job_change blank = {
    .original = NAN, .factor = NAN, .former = NAN, .not_before = NAN};

/* The names are put into scontrol commands, so each must be a job id. */
static int
check_entry(void *record, size_t line, struct sw_error *e)
{
	struct sw_slurm_id id;

	(void)line;
	return sw_slurm_id(((struct sw_job_change *)record)->job, &id, e) == 0
	    ? 0
	    : sw_fail_in(e, "job");
}

static const struct sw_table table = {.fields = fields,
    .required = "job original? requeue?",
    .key = "job",
    .strict = true,
    .size = sizeof(struct sw_job_change),
    .defaults = &blank,
    .check = check_entry};

/* Whether some round of the history has set a SiteFactor. */
static bool
history_has_changes(struct sw_state *state)
{
	struct sw_record latest = {0};
	struct sw_error ignored;
	bool found = false;

	sw_record_latest(&latest, state, &ignored);
	for (int64_t number = latest.number; number > 0 && !found; number--) {
		const char *folder = sw_record_folder(state, number);
		struct sw_results results = {0};

		if (!sw_files_exist(folder))
			break;
		sw_results_read(
		    &results, sw_files_path(&state->arena, folder, "results.tsv"), &ignored);
		for (size_t i = 0; i < results.count; i++)
			found |= results.result[i].result == SW_RESULT_DONE &&
			    strcmp(results.result[i].action, "priority") == 0;
		sw_results_free(&results);
	}
	return found;
}

int
sw_changes_read(struct sw_changes *c, struct sw_state *state, struct sw_error *e)
{
	const char *folder = sw_state_path(state, "exec"), *path = sw_state_path(state, FILE_NAME);

	*c = (struct sw_changes){.state = state, .arena = &state->arena};
	if ((!sw_files_exist(folder) && sw_files_folder(folder, 0755, e) == -1) ||
	    (c->entry = sw_backup_read(state, FILE_NAME, &table, &c->count, e)) == NULL)
		return -1;
	c->stored = c->count > 0;
	for (size_t i = 0; i < c->count; i++)
		sw_index_add(&c->index, c->entry[i].job, i);
	if (sw_files_exist(path) || !history_has_changes(state))
		return 0;
	sw_damage_report(state, path, (struct sw_content){0},
	    "was lost with its copy, so the SiteFactors of earlier rounds cannot be undone; "
	    "sprio -o '%%i %%S' lists them, and scontrol update JobId=ID SiteFactor=0 clears one");
	c->stored = true;
	return sw_changes_write(c, e);
}

struct sw_job_change *
sw_changes_find(const struct sw_changes *changes, const char *job)
{
	size_t i = sw_index_find(&changes->index, job);

	return i == SW_NONE ? NULL : &changes->entry[i];
}

struct sw_job_change *
sw_changes_add(struct sw_changes *c, const char *job)
{
	struct sw_job_change *entry = sw_changes_find(c, job);

	if (entry != NULL)
		return entry;
	entry = SW_APPEND(c->entry, c->count, c->arena);
	*entry = blank;
	entry->job = sw_arena_text(c->arena, job);
	sw_index_add(&c->index, entry->job, c->count - 1);
	return entry;
}

void
sw_changes_clear(struct sw_job_change *entry)
{
	const char *job = entry->job;

	*entry = blank;
	entry->job = job;
}

int
sw_changes_write(struct sw_changes *changes, struct sw_error *e)
{
	struct sw_job_change *kept = sw_alloc(changes->count, sizeof *kept);
	size_t count = 0;
	int status = 0;

	for (const struct sw_job_change *t = changes->entry; t < changes->entry + changes->count;
	     t++)
		if (!isnan(t->original) || t->ordered || t->requeue > 0 || !isnan(t->not_before))
			kept[count++] = *t;
	if (count > 0 || changes->stored)
		status = sw_backup_write(changes->state, FILE_NAME, &table, kept, count, e);
	changes->stored = count > 0 || status == -1;
	free(kept);
	return status;
}

void
sw_changes_free(struct sw_changes *changes)
{
	sw_index_free(&changes->index);
}
