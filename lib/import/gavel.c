/* The .trace files of Gavel and of the Shockwave authors, with their measured throughputs. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "gen/catalog.h"
#include "import/workload.h"
#include "model/scaling.h"
#include "model/trajectory.h"
#include "table/rows.h"

#define BATCH_SIZE " (batch size "

/*
 * Gavel writes ten fields, or seven that end with steps, arrival and GPUs. Shockwave adds to the
 * ten a mode after the GPUs, and a duration that it ignores.
 */
enum {
	SHORT_FIELDS = 7,
	GAVEL_FIELDS = 10,
	SHOCKWAVE_FIELDS = 12,
	STEPS = 5,
	GPUS = 6,
	MODE = 7,
	MAX_TYPE = 256
};

struct throughput {
	const char *type, *gpu_type;
	int gpus;
	double steps_per_s;
};

/* What a trace does not say of its job types: their throughputs and batch size schedules. */
struct job_types {
	struct throughput *rate;
	const char **gpu_type; /* a trace's times are those of the first */
	size_t gpu_types;
	struct sw_index index; /* into rate: by key_of, and the first of each type of GPU by name */
	struct sw_catalog rules;
};

struct gavel_job {
	const char *type;
	int gpus, mode;
	double steps, weight, arrival;
};

static uint64_t
key_of(const char *gpu_type, const char *type, int gpus)
{
	return sw_key_mix(sw_key_mix(sw_name_hash(gpu_type), sw_name_hash(type)), (uint64_t)gpus);
}

static int
read_rates(struct job_types *types, struct sw_import *im, struct sw_error *e)
{
	static const struct sw_field fields[] = {
	    {SW_FIELD("job_type", SW_NAME, struct throughput, type)},
	    {SW_FIELD("gpus", SW_INT, struct throughput, gpus), 1, SW_MAX_INT},
	    {SW_FIELD("steps_per_s", SW_REAL, struct throughput, steps_per_s), 0, 1e9},
	    {SW_FIELD("type", SW_NAME, struct throughput, gpu_type)},
	    {0},
	};
	static const struct throughput untyped = {.gpu_type = ""};
	static const struct sw_table table = {.fields = fields,
	    .defaults = &untyped,
	    .required = "job_type gpus steps_per_s",
	    .size = sizeof(struct throughput)};
	size_t count;

	types->rate = sw_rows_read(&table, im->opt.throughputs, &count, &im->arena, e);
	for (size_t i = 0; i < count; i++) {
		const struct throughput *rate = &types->rate[i];

		if ((rate->gpu_type[0] == '\0') != (types->rate[0].gpu_type[0] == '\0') ||
		    strchr(rate->gpu_type, ',') != NULL)
			return sw_fail(e,
			    "%s: type: give one type, without a comma, in every row or in none",
			    im->opt.throughputs);
		if (sw_index_add(&types->index, rate->gpu_type, i) == i)
			*SW_APPEND(types->gpu_type, types->gpu_types, &im->arena) = rate->gpu_type;
		if (sw_index_add_key(
			&types->index, key_of(rate->gpu_type, rate->type, rate->gpus), i) != i)
			return sw_fail(e, "%s: job_type: '%.80s' is repeated for %d GPUs",
			    im->opt.throughputs, rate->type, rate->gpus);
	}
	return types->rate == NULL ? -1 : 0;
}

/* Steps a second, or 0 if that was not measured. */
static double
steps_per_second(const struct job_types *types, size_t gpu_type, const char *type, int gpus)
{
	size_t i = gpu_type < types->gpu_types
	    ? sw_index_find_key(&types->index, key_of(types->gpu_type[gpu_type], type, gpus))
	    : SW_NONE;

	return i == SW_NONE ? 0 : types->rate[i].steps_per_s;
}

static int
parse_row(struct gavel_job *row, char *line, struct sw_error *e)
{
	static const char *const modes[] = {"", "static", "accordion", "gns", NULL};
	static const struct sw_field fields[] = {
	    {SW_FIELD("type", SW_NAME, struct gavel_job, type)},
	    {SW_FIELD("steps", SW_REAL, struct gavel_job, steps), 0, 1e15},
	    {SW_FIELD("gpus", SW_INT, struct gavel_job, gpus), 0, SW_MAX_INT},
	    {SW_FIELD("weight", SW_REAL, struct gavel_job, weight), 0, 1e30},
	    {SW_FIELD("arrival", SW_SECONDS, struct gavel_job, arrival), 0, SW_MAX_SECONDS},
	    {SW_FIELD("mode", SW_WORD, struct gavel_job, mode), .words = modes},
	};
	char *cell[SHOCKWAVE_FIELDS];
	size_t n = sw_lines_split(line, strlen(line), cell, SHOCKWAVE_FIELDS);

	if (n != SHORT_FIELDS && n != GAVEL_FIELDS && n != SHOCKWAVE_FIELDS)
		return sw_fail(e,
		    "the line has %zu fields; Gavel writes %d or %d, and Shockwave %d", n,
		    SHORT_FIELDS, GAVEL_FIELDS, SHOCKWAVE_FIELDS);

	bool has_mode = n == SHOCKWAVE_FIELDS, is_short = n == SHORT_FIELDS;
	const char *text[] = {cell[0], cell[STEPS - is_short], cell[GPUS],
	    is_short ? "1" : cell[MODE + has_mode], cell[n - 1 - is_short],
	    has_mode ? cell[MODE] : ""};

	for (size_t i = 0; i < SW_COUNT(fields); i++)
		if (sw_field_parse(&fields[i], text[i], row, NULL, e) == -1)
			return sw_fail_in(e, "%s", fields[i].name);
	return 0;
}

/* Splits a type such as "LM (batch size 10)". Returns the batch size, or 0 if it names none. */
static int
split_type(const char *type, char model[MAX_TYPE])
{
	const char *at = strstr(type, BATCH_SIZE), *end;
	double batch;

	if (at == NULL || (end = sw_number_scan(at + strlen(BATCH_SIZE), &batch)) == NULL ||
	    strcmp(end, ")") != 0 || batch < 1 || batch > SW_MAX_INT) {
		snprintf(model, MAX_TYPE, "%s", type);
		return 0;
	}
	snprintf(model, MAX_TYPE, "%.*s", (int)(at - type), type);
	return (int)batch;
}

/* Sets the profile's times. Returns false if a batch size was not measured. */
static bool
set_epoch_times(struct sw_workload_job *job, const struct job_types *types)
{
	for (size_t i = 0; i < job->profile.count; i++) {
		struct sw_pair *p = &job->profile.pair[i];
		char type[MAX_TYPE];

		snprintf(type, sizeof type, "%.200s" BATCH_SIZE "%d)", job->model, p->batch);

		double epoch_s = sw_samples_per_epoch(job->model) / p->batch /
		    steps_per_second(types, 0, type, (int)job->gpus);

		if (epoch_s > SW_MAX_SECONDS)
			return false;
		p->value = fmax(sw_number_round(epoch_s, 6), SW_MIN_EPOCH_S);
	}
	return true;
}

/* In the authors' traces, a GNS job that doubles twice runs its last epoch at its first size. */
static void
follow_rule(struct sw_workload_job *job, const struct sw_job_kind *rule, int epochs)
{
	struct sw_pairs *regimes = &job->regimes;

	sw_catalog_regimes(regimes, rule,
	    &(struct sw_catalog_job){job->mode, (int)job->gpus, epochs, 1, &job->profile});
	if (job->mode == SW_GNS && regimes->count > 2) {
		if (--regimes->pair[regimes->count - 1].value == 0)
			regimes->count--;
		sw_trajectory_add(regimes, regimes->pair[0].batch, 1);
	}
}

/* Gavel runs exactly the given steps. Shockwave rounds them up to whole epochs. */
static int
count_epochs(struct sw_workload_job *job, const struct gavel_job *row,
    const struct sw_job_kind *rule, struct sw_error *e)
{
	int batch = job->profile.pair[0].batch;
	double steps = sw_samples_per_epoch(job->model) / batch;
	double epochs = row->mode == SW_NO_MODE ? sw_number_round(row->steps / steps, 6)
						: ceil(row->steps / ceil(steps));

	if (epochs > SW_MAX_INT)
		return sw_fail(e, "steps: %.15g make more than %g epochs", row->steps, SW_MAX_INT);
	if (rule != NULL)
		follow_rule(job, rule, (int)epochs);
	else
		sw_trajectory_add(&job->regimes, batch, epochs);
	return 0;
}

/* The job's `speeds` at its first batch size, or NULL if there is only one type of GPU. */
static const char *
list_speeds(const struct job_types *types, const struct gavel_job *row, struct sw_arena *arena)
{
	double first = steps_per_second(types, 0, row->type, row->gpus);
	struct sw_rate *rate = sw_alloc(types->gpu_types, sizeof *rate);
	size_t count = 0;

	for (size_t i = 0; i < types->gpu_types && types->gpu_types > 1 && first > 0; i++) {
		double speed = steps_per_second(types, i, row->type, row->gpus) / first;

		if (speed >= SW_MIN_SPEED)
			rate[count++] = (struct sw_rate){.type = types->gpu_type[i],
			    .speed = sw_number_digits(fmin(speed, SW_MAX_SPEED), 4)};
	}

	const char *text = sw_rates_make(rate, count, arena).text;

	free(rate);
	return text;
}

static int
add_row(struct sw_import *im, const struct job_types *types, const struct gavel_job *row,
    size_t line, struct sw_error *e)
{
	struct sw_workload_job job = sw_workload_blank;
	char model[MAX_TYPE];
	int batch = split_type(row->type, model), status = 0;
	bool in_epochs = batch > 0 && sw_samples_per_epoch(model) > 0;
	const struct sw_job_kind *rule = in_epochs && row->mode > SW_STATIC
	    ? sw_catalog_find(&types->rules, model, batch)
	    : NULL;
	double rate = steps_per_second(types, 0, row->type, row->gpus);

	job.model = model;
	job.submit = row->arrival;
	job.gpus = row->gpus;
	job.speeds = list_speeds(types, row, &im->arena);
	job.weight = row->weight == 1 ? NAN : row->weight;
	job.mode = rule != NULL ? row->mode : in_epochs ? SW_STATIC : SW_NO_MODE;
	if (rule != NULL)
		sw_catalog_profile(&job.profile, rule, job.mode);
	else if (in_epochs)
		sw_pairs_add(&job.profile, batch, 0);
	else if (rate > 0)
		job.run_s = row->steps / rate;
	if (rule == NULL && row->mode > SW_STATIC)
		sw_import_note(im, line, "the type's schedule is unknown, so the job is static");
	if (rate == 0 || !set_epoch_times(&job, types))
		sw_import_skip(im, line, "there is no throughput for the job's type and GPUs");
	else if (in_epochs && count_epochs(&job, row, rule, e) == -1)
		status = sw_fail_in(e, "%s:%zu", sw_import_file(im), line);
	else
		status = sw_workload_add(im, &job, line, e);
	sw_pairs_free(&job.profile);
	sw_pairs_free(&job.regimes);
	return status;
}

static int
read_trace(struct sw_import *im, const struct job_types *types, struct sw_error *e)
{
	struct sw_lines lines;
	struct gavel_job row = {0};
	char *line;
	int status = sw_lines_open(&lines, im->opt.path, e);

	while (status == 0 && (status = sw_lines_next_text(&lines, &line, e)) == 1) {
		im->rows++;
		status = parse_row(&row, line, e) == -1
		    ? sw_fail_in(e, "%s:%zu", lines.name, lines.number)
		    : add_row(im, types, &row, lines.number, e);
	}
	if (status == 0 && im->rows == 0)
		status = sw_fail(e, "%s: the file is empty", lines.name);
	if (status == 0 && row.mode != SW_NO_MODE && !im->opt.reveal)
		sw_import_note(im, 0,
		    "no job declares its epochs and profile; add --reveal to run as the authors did");
	sw_lines_close(&lines);
	return status;
}

int
sw_import_gavel(struct sw_import *im, struct sw_error *e)
{
	struct job_types types = {0};
	bool read = read_rates(&types, im, e) == 0 &&
	    sw_catalog_read(&types.rules, "shockwave", e) == 0 && read_trace(im, &types, e) == 0;

	sw_index_free(&types.index);
	sw_catalog_free(&types.rules);
	return read ? sw_workload_write(im, e) : -1;
}
