#include "exec-local/lookup.h"

#include "exec-local/journal.h"
#include "exec-local/upgrade.h"
#include "os/files.h"
#include "table/reader.h"

bool
sw_lookup_events(struct sw_task *task)
{
	return sw_journal_read(task) || sw_upgrade_read(task);
}

void
sw_lookup_archive(struct sw_task *const *task, size_t count)
{
	static const struct sw_field fields[] = {
	    {SW_FIELD("outcome", SW_WORD, struct sw_ending, outcome), .words = sw_outcome_words},
	    {SW_FIELD("finish", SW_TIME, struct sw_ending, finish), 0, SW_MAX_SECONDS},
	    {SW_FIELD("ending", SW_TEXT, struct sw_ending, detail)},
	    {0},
	};
	struct sw_ending row = {0};
	struct sw_index names = {0};
	struct sw_reader r;
	struct sw_error ignored;

	if (count == 0)
		return;
	for (size_t i = 0; i < count; i++)
		sw_index_add(&names, task[i]->name, i);
	if (sw_reader_open_strict(&r,
		sw_files_path(&task[0]->arena, task[0]->host->state.dir, "archive.tsv"), "job",
		&ignored) == 0)
		sw_reader_bind(&r, fields);
	for (; sw_reader_next(&r, &row, NULL, &ignored) == 1; row = (struct sw_ending){0}) {
		size_t i = sw_index_find(&names, r.cell[sw_reader_column(&r, "job")]);

		if (i != SW_NONE) {
			task[i]->ending = row;
			task[i]->ending.detail = sw_arena_text(&task[i]->arena, row.detail);
		}
	}
	sw_reader_close(&r);
	sw_index_free(&names);
}

enum sw_outcome
sw_lookup_outcome(struct sw_host *host, const char *name)
{
	struct sw_task task = sw_task_blank(host, name), *const one[] = {&task};

	sw_lookup_events(&task);
	if (!sw_task_ended(&task))
		sw_lookup_archive(one, 1);

	enum sw_outcome outcome = task.ending.outcome;

	sw_task_free(&task);
	return outcome;
}
