#include "round/results.h"

#include "base/text.h"
#include "table/rows.h"
#include "table/writer.h"

static const char *const kinds[] = {"done", "pending", "skipped", "failed", NULL};

static const struct sw_field fields[] = {
    {SW_FIELD("job", SW_NAME, struct sw_result, job)},
    {SW_FIELD("action", SW_NAME, struct sw_result, action)},
    {SW_FIELD("result", SW_WORD, struct sw_result, result), .words = kinds},
    {SW_FIELD("detail", SW_TEXT, struct sw_result, detail)},
    {SW_FIELD("retry", SW_BOOL, struct sw_result, retry)},
    {0},
};

void
sw_results_add(struct sw_results *results, const char *job, const char *action,
    enum sw_result_kind result, const char *detail)
{
	struct sw_arena *arena = &results->arena;

	*SW_APPEND(results->result, results->count, arena) =
	    (struct sw_result){sw_arena_text(arena, job), sw_arena_text(arena, action), result,
		sw_arena_text(arena, detail)};
}

const struct sw_result *
sw_results_find(const struct sw_results *results, const char *job, const char *action)
{
	for (const struct sw_result *r = results->result; r < results->result + results->count; r++)
		if (sw_text_same(r->job, job) && sw_text_same(r->action, action))
			return r;
	return NULL;
}

void
sw_results_report_failure(const struct sw_result *result, struct sw_notes *notes)
{
	sw_notes_add(notes, result->job, SW_PROBLEM, "%s failed: %s", result->action,
	    result->detail != NULL ? result->detail : "no cause was given");
}

int
sw_results_read(struct sw_results *results, const char *path, struct sw_error *e)
{
	static const struct sw_table table = {.fields = fields,
	    .required = "job? action result",
	    .size = sizeof(struct sw_result),
	    .strict = true};

	results->result = sw_rows_read(&table, path, &results->count, &results->arena, e);
	return results->result != NULL ? 0 : -1;
}

int
sw_results_write(const struct sw_results *results, const char *path, struct sw_error *e)
{
	return sw_table_write(
	    fields, path, results->result, results->count, sizeof *results->result, e);
}

void
sw_results_free(struct sw_results *results)
{
	sw_arena_free(&results->arena);
	*results = (struct sw_results){0};
}
