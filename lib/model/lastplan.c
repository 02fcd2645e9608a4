#include "model/lastplan.h"

#include <stdlib.h>
#include <string.h>

#include "model/settings.h"
#include "table/reader.h"
#include "table/writer.h"

static const struct sw_field fields[] = {
    {SW_FIELD("job", SW_NAME, struct sw_planned, job)},
    {SW_FIELD("now", SW_TIME, struct sw_planned, now), 0, SW_MAX_SECONDS},
    {SW_FIELD("rank", SW_INT, struct sw_planned, rank), 1, SW_MAX_INT},
    {SW_FIELD("pool", SW_NAME, struct sw_planned, pool)},
    {SW_FIELD("width", SW_INT, struct sw_planned, width), 1, SW_MAX_INT},
    {0},
};

bool
sw_lastplan_add(struct sw_lastplan *plan, const struct sw_planned *row)
{
	struct sw_planned copy = *row;

	copy.job = sw_arena_text(&plan->arena, row->job);
	copy.pool = sw_arena_text(&plan->arena, row->pool);
	copy.run = sw_arena_copy(&plan->arena, row->run, (size_t)plan->window);
	if (sw_index_add(&plan->index, copy.job, plan->count) != plan->count)
		return false;
	*SW_PUSH(plan->row, plan->count, plan->room) = copy;
	return true;
}

const struct sw_planned *
sw_lastplan_find(const struct sw_lastplan *plan, const char *job)
{
	size_t i = sw_index_find(&plan->index, job);

	return i == SW_NONE ? NULL : &plan->row[i];
}

static int
read_row(struct sw_lastplan *plan, struct sw_reader *r, const size_t *column, struct sw_error *e)
{
	unsigned char run[SW_MAX_WINDOW];
	struct sw_planned row = {.run = run};
	int got = sw_reader_next(r, &row, NULL, e);

	for (int t = 0; got == 1 && t < plan->window; t++) {
		const char *cell = r->cell[column[t]];

		if (strcmp(cell, "0") != 0 && strcmp(cell, "1") != 0)
			return sw_reader_fail(r, e, "r%d: '%.80s' is not 0 or 1", t, cell);
		run[t] = cell[0] == '1';
	}
	if (got == 1 && row.rank != 0 && !sw_lastplan_add(plan, &row))
		return sw_reader_fail(r, e, "job: '%.80s' is repeated", row.job);
	return got;
}

int
sw_lastplan_read(struct sw_lastplan *plan, const char *path, struct sw_error *e)
{
	size_t column[SW_MAX_WINDOW] = {0};
	struct sw_reader r;

	if (path == NULL)
		return 0;

	int got = sw_reader_open(&r, path, "job now rank? r0", e) == -1 ? -1 : 1;

	sw_reader_bind(&r, fields);
	while (plan->window < SW_MAX_WINDOW &&
	    (column[plan->window] = sw_reader_column(
		 &r, sw_arena_printf(&plan->arena, "r%d", plan->window))) != SW_NONE)
		plan->window++;
	while (got == 1)
		got = read_row(plan, &r, column, e);
	sw_reader_close(&r);
	return got;
}

int
sw_lastplan_write(const struct sw_lastplan *plan, const char *path, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(path);

	sw_put_names(&w, fields);
	for (int t = 0; t == 0 || t < plan->window; t++)
		sw_writef(&w, "\tr%d", t);
	sw_put_end(&w);
	for (size_t i = 0; i < plan->count; i++) {
		sw_put_record(&w, fields, &plan->row[i]);
		for (int t = 0; t < plan->window; t++)
			sw_put_number(&w, plan->row[i].run[t]);
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}

void
sw_lastplan_free(struct sw_lastplan *plan)
{
	free(plan->row);
	sw_index_free(&plan->index);
	sw_arena_free(&plan->arena);
	*plan = (struct sw_lastplan){0};
}
