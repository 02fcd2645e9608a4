#include "exec-slurm/changes.h"

#include <math.h>
#include <stdlib.h>

#include "round/backup.h"
#include "slurm-parse/values.h"
#include "table/rows.h"

#define COLUMN(name, type) SW_FIELD(#name, type, struct sw_change, name)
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
    {0},
};

static const struct sw_change blank = {
    .original = NAN, .factor = NAN, .former = NAN, .not_before = NAN};

/* The names are put into scontrol commands, so each must be a job id. */
static int
check_entry(void *record, size_t line, struct sw_error *e)
{
	struct sw_slurm_id id;

	(void)line;
	return sw_slurm_id(((struct sw_change *)record)->job, &id, e) == 0 ? 0
									   : sw_fail_in(e, "job");
}

static const struct sw_table table = {.fields = fields,
    .required = "job original? requeue?",
    .key = "job",
    .strict = true,
    .size = sizeof(struct sw_change),
    .defaults = &blank,
    .check = check_entry};

int
sw_changes_read(struct sw_changes *c, struct sw_state *state, struct sw_error *e)
{
	*c = (struct sw_changes){.state = state, .arena = &state->arena};
	c->entry = sw_backup_read(state, FILE_NAME, &table, &c->count, e);
	c->stored = c->count > 0;
	for (size_t i = 0; i < c->count; i++)
		sw_index_add(&c->index, c->entry[i].job, i);
	return c->entry != NULL ? 0 : -1;
}

struct sw_change *
sw_changes_find(const struct sw_changes *changes, const char *job)
{
	size_t i = sw_index_find(&changes->index, job);

	return i == SW_NONE ? NULL : &changes->entry[i];
}

struct sw_change *
sw_changes_add(struct sw_changes *c, const char *job)
{
	struct sw_change *entry = sw_changes_find(c, job);

	if (entry != NULL)
		return entry;
	c->entry = sw_rows_extend(c->entry, c->count, sizeof *c->entry, c->arena);
	entry = &c->entry[c->count];
	*entry = blank;
	entry->job = sw_arena_text(c->arena, job);
	sw_index_add(&c->index, entry->job, c->count++);
	return entry;
}

void
sw_changes_clear(struct sw_change *entry)
{
	const char *job = entry->job;

	*entry = blank;
	entry->job = job;
}

int
sw_changes_write(struct sw_changes *changes, struct sw_error *e)
{
	struct sw_change *kept = sw_alloc(changes->count, sizeof *kept);
	size_t count = 0;
	int status = 0;

	for (const struct sw_change *t = changes->entry; t < changes->entry + changes->count; t++)
		if (!isnan(t->original) || t->requeue > 0 || !isnan(t->not_before))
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
