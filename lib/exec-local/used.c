#include "exec-local/used.h"

#include <math.h>

#include "plan/show.h"
#include "table/rows.h"
#include "table/writer.h"

#define COLUMN(name, type) SW_FIELD(#name, type, struct sw_used, name), 0, 1e15

static const struct sw_field fields[] = {
    {COLUMN(peak_gpu_mem_gib, SW_REAL)},
    {COLUMN(peak_mem_gib, SW_REAL)},
    {COLUMN(gpu_util, SW_REAL)},
    {COLUMN(util_s, SW_REAL)},
    {COLUMN(idle_gpu_s, SW_REAL)},
    {COLUMN(uptime, SW_REAL)},
    {COLUMN(idle_for_s, SW_REAL)},
    {COLUMN(warned, SW_BOOL)},
    {0},
};

static const struct sw_used nothing = {NAN, NAN, NAN, 0, NAN, NAN};

struct sw_used *
sw_used_read(struct sw_task *task)
{
	static const struct sw_table table = {.fields = fields,
	    .required = "warned",
	    .size = sizeof nothing,
	    .defaults = &nothing,
	    .strict = true};
	struct sw_used *row = sw_arena_alloc(&task->arena, (task->runs + 1) * sizeof *row);
	struct sw_error ignored;
	size_t count = 0;
	const struct sw_used *kept = task->runs == 0
	    ? NULL
	    : sw_rows_read(
		  &table, sw_task_public(task, "used.tsv"), &count, &task->arena, &ignored);

	for (size_t i = 0; i < task->runs; i++)
		row[i] = kept != NULL && i < count ? kept[i] : nothing;
	return row;
}

int
sw_used_write(struct sw_task *task, const struct sw_used *row, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(sw_task_public(task, "used.tsv"));

	w.unsynced = true;
	sw_put_names(&w, fields);
	sw_put_end(&w);
	for (size_t i = 0; i < task->runs; i++) {
		sw_put_record(&w, fields, &row[i]);
		sw_put_end(&w);
	}
	return sw_writer_close(&w, e);
}

void
sw_used_add_util(struct sw_used *m, double percent, double seconds)
{
	if (isnan(percent) || seconds <= 0)
		return;
	m->gpu_util =
	    (fmax(0, m->gpu_util) * m->util_s + percent * seconds) / (m->util_s + seconds);
	m->util_s += seconds;
}

struct sw_used
sw_used_total(struct sw_task *task)
{
	const struct sw_used *row = sw_used_read(task);
	struct sw_used total = nothing;

	for (size_t i = 0; i < task->runs; i++) {
		total.peak_gpu_mem_gib = fmax(total.peak_gpu_mem_gib, row[i].peak_gpu_mem_gib);
		total.peak_mem_gib = fmax(total.peak_mem_gib, row[i].peak_mem_gib);
		sw_used_add_util(&total, row[i].gpu_util, row[i].util_s);
		if (!isnan(row[i].idle_gpu_s))
			total.idle_gpu_s = fmax(0, total.idle_gpu_s) + row[i].idle_gpu_s;
		if (task->run[i].end == SW_END_NONE) {
			total.uptime = row[i].uptime;
			total.idle_for_s = row[i].idle_for_s;
			total.warned = row[i].warned;
		}
	}
	return total;
}

const char *
sw_used_text(const struct sw_used *m, struct sw_arena *arena)
{
	const char *text = "";

	if (!isnan(m->peak_gpu_mem_gib))
		text = sw_arena_printf(
		    arena, ", peak GPU memory %s", sw_show_size(m->peak_gpu_mem_gib, arena));
	if (!isnan(m->peak_mem_gib))
		text = sw_arena_printf(
		    arena, "%s, peak RAM %s", text, sw_show_size(m->peak_mem_gib, arena));
	if (!isnan(m->gpu_util))
		text = sw_arena_printf(arena, "%s, GPU %.0f%% busy", text, m->gpu_util);
	return *text != '\0' ? text + 2 : NULL;
}
