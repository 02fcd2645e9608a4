#include "gen/gen.h"

#include <math.h>
#include <stdlib.h>

#include "base/number.h"
#include "model/columns.h"
#include "model/fluid.h"
#include "table/writer.h"

enum { BISECTIONS = 30 };

const struct sw_gen_options sw_gen_defaults = {.count = 120,
    .seed = 1,
    .min_s = NAN,
    .mode_weight = {NAN, NAN, NAN},
    .contention = NAN,
    .load = NAN,
    .jobs_per_hour = 80};

/* Jobs present per GPU under equal sharing, on average until the last one ends. */
static double
contention_at(const struct sw_drawn *row, const struct sw_gen_options *o, double gap_s)
{
	struct sw_fluid_job *fluid = sw_alloc((size_t)o->count, sizeof *fluid);
	double job_s = 0, end = 0;
	size_t count = 0;

	for (int i = 0; i < o->count; i++)
		if (row[i].job.gpus > 0)
			fluid[count++] = (struct sw_fluid_job){
			    row[i].job.submit * gap_s, sw_drawn_s(&row[i]), row[i].job.gpus};
	sw_fluid_run(fluid, count, o->gpus);
	for (size_t i = 0; i < count; i++) {
		job_s += fluid[i].finish - fluid[i].arrival;
		end = fmax(end, fluid[i].finish);
	}
	free(fluid);
	return count == 0 ? 0 : job_s / end / o->gpus;
}

/* The mean time between arrivals that gives the rate, load or contention that was asked for. */
static int
choose_gap(
    double *gap_s, const struct sw_drawn *row, const struct sw_gen_options *o, struct sw_error *e)
{
	double work_s = 0, low_s = 0;

	*gap_s = 3600 / o->jobs_per_hour;
	if (o->count == 0 || (isnan(o->contention) && isnan(o->load)))
		return 0;
	for (int i = 0; i < o->count; i++)
		work_s += row[i].job.gpus * sw_drawn_s(&row[i]);
	*gap_s = work_s / o->gpus / fmax(1, row[o->count - 1].job.submit) /
	    (isnan(o->contention) ? o->load : 1);
	if (isnan(o->contention))
		return 0;
	if (contention_at(row, o, 0) < o->contention)
		return sw_fail(e,
		    "--contention: %d jobs on %d GPUs reach only %.2f; ask for more jobs", o->count,
		    o->gpus, contention_at(row, o, 0));
	for (int i = 0; i < BISECTIONS && contention_at(row, o, *gap_s) > o->contention; i++)
		*gap_s *= 2;
	for (int i = 0; i < BISECTIONS; i++) {
		double middle_s = (low_s + *gap_s) / 2;

		*(contention_at(row, o, middle_s) > o->contention ? &low_s : gap_s) = middle_s;
	}
	return 0;
}

/* The columns after `regimes` are written only for a catalog or an option that uses them. */
static int
write_trace(
    const struct sw_drawn *row, size_t count, bool fleet, const char *path, struct sw_error *e)
{
	static const char *const names[] = {"job", "submit", "gpus", "user", "model", "mode",
	    "epochs", "profile", "regimes", "preemptible", "priority_class", "types", "cpus",
	    "mem_gib", "pod_gpus", "same_rack", "group", "spread", "max_skew", "spread_rule"};
	static const struct sw_field regimes = {
	    SW_FIELD("regimes", SW_PAIRS, struct sw_drawn, regimes)};
	struct sw_field columns[SW_COUNT(names) + 3] = {0};
	bool scaling = false, speeds = false;
	size_t n = 0;

	for (size_t i = 0; i < SW_COUNT(names); i++) {
		const struct sw_field *field = sw_column_find(SW_INPUT, names[i]);

		columns[n++] = field != NULL ? *field : regimes;
		if (field == NULL && !fleet)
			break;
	}
	for (size_t i = 0; i < count; i++) {
		scaling |= row[i].job.scaling.text != NULL;
		speeds |= row[i].job.speeds.text != NULL;
	}
	if (scaling)
		columns[n++] = *sw_column_find(SW_INPUT, "scaling");
	if (speeds)
		columns[n] = *sw_column_find(SW_INPUT, "speeds");
	return sw_table_write(columns, path, row, count, sizeof *row, e);
}

int
sw_gen_write(const struct sw_catalog *catalog, const struct sw_gen_options *options,
    const char *path, struct sw_error *e)
{
	size_t count = (size_t)options->count;
	struct sw_drawn *row = sw_alloc(count, sizeof *row);
	struct sw_arena arena = {0};
	double gap_s;
	int status = -1;

	if (sw_draw_jobs(row, catalog, options, &arena, e) == -1 ||
	    choose_gap(&gap_s, row, options, e) == -1)
		goto out;
	for (size_t i = 0; i < count; i++)
		row[i].job.submit =
		    sw_number_round(row[i].job.submit * gap_s + row[i].delay_s, gap_s < 1 ? 3 : 0);
	if (options->cluster == NULL ||
	    sw_nodes_write(row, count, options->nodes, options->cluster, e) == 0)
		status = write_trace(row, count, sw_catalog_is_fleet(catalog), path, e);
out:
	for (size_t i = 0; i < count; i++) {
		sw_job_free(&row[i].job);
		sw_pairs_free(&row[i].regimes);
	}
	free(row);
	sw_arena_free(&arena);
	return status;
}
