#include "plan/output.h"

#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "model/columns.h"
#include "model/leases.h"
#include "model/scaling.h"
#include "plan/check.h"
#include "table/reader.h"

/* What is done with a column of the table. */
struct column_use {
	const struct sw_field *taken, *compared; /* at most one is set */
	int round;                               /* of the matrix, if above 0 */
};

struct output {
	struct sw_snapshot *s;
	struct sw_reader r;
	struct sw_index names; /* of the jobs */
	size_t *line;          /* of each job's row; 0 until it is read */
	struct column_use *use;
	const char **header; /* the jobs', and then the command's own columns */
	size_t columns;
	struct sw_error *ignored;
};

static size_t
size_of(const struct sw_field *f)
{
	return f->type == SW_BOOL                      ? sizeof(bool)
	    : f->type == SW_INT || f->type == SW_WORD  ? sizeof(int)
	    : f->type == SW_NAME || f->type == SW_TEXT ? sizeof(char *)
						       : sizeof(double);
}

/* Sets a member from its cell. An empty cell is the default. */
static int
take(struct sw_job *job, const struct sw_field *f, const char *cell, struct sw_arena *arena,
    struct sw_error *e)
{
	void *member = (char *)job + f->offset;

	if (cell[0] != '\0')
		return sw_field_parse(f, cell, job, arena, e) == -1 ? sw_fail_in(e, "%s", f->name)
								    : 0;
	if (f->type == SW_PAIRS)
		sw_pairs_free(member);
	else
		memcpy(member, (const char *)&sw_job_default + f->offset, size_of(f));
	return 0;
}

void
sw_output_clear(struct sw_jobs *jobs, unsigned stages)
{
	for (struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
		for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
			for (const struct sw_field *f = c->fields; f->name != NULL; f++)
				if ((c->writers & ~stages) == 0)
					take(job, f, "", NULL, NULL);
		if (stages & SW_PREDICT)
			job->forecast.type_speeds = (struct sw_rates){0};
		if (stages & SW_PLACE)
			job->place = (struct sw_gpus){0};
	}
}

static bool
differs(const struct sw_job *job, const struct sw_field *f, const char *cell)
{
	struct sw_job copy = *job;
	struct sw_error unused;
	const void *old = (const char *)job + f->offset, *new = (char *)&copy + f->offset;

	if (take(&copy, f, cell, NULL, &unused) == -1)
		return true;
	if (f->type == SW_NAME || f->type == SW_TEXT)
		return sw_name_order(*(const char *const *)old, *(const char *const *)new) != 0;
	return memcmp(old, new, size_of(f)) != 0;
}

static int
round_of(const char *name)
{
	double round;

	return name[0] == 'r' && strspn(name + 1, "0123456789") == strlen(name + 1) &&
		sw_number_parse(name + 1, &round) && round <= SW_MAX_INT
	    ? (int)round
	    : 0;
}

static bool
has_column(const struct sw_jobs *jobs, const char *name)
{
	for (size_t c = 0; c < jobs->columns; c++)
		if (strcmp(jobs->header[c], name) == 0)
			return true;
	return false;
}

/* Of what a job's owner gave, a command may change only how urgent the job is. */
static void
choose_uses(struct output *o, unsigned stages)
{
	struct sw_jobs *jobs = &o->s->jobs;

	o->use = sw_alloc(o->r.columns, sizeof *o->use);
	o->header =
	    sw_arena_alloc(&jobs->notes, (jobs->columns + o->r.columns) * sizeof *o->header);
	for (; o->columns < jobs->columns; o->columns++)
		o->header[o->columns] = jobs->header[o->columns];
	for (size_t c = 0; c < o->r.columns; c++) {
		const char *name = o->r.header[c];
		const struct sw_field *given = sw_column_find(SW_INPUT, name);

		if ((o->use[c].taken = sw_column_find(stages, name)) != NULL)
			continue;
		if (strcmp(name, "weight") == 0 || strcmp(name, "priority_class") == 0)
			o->use[c].taken = given;
		else if (given != NULL)
			o->use[c].compared = given->type != SW_PAIRS ? given : NULL;
		else if (round_of(name) > 0)
			o->use[c].round = stages & SW_SOLVE ? round_of(name) : 0;
		else if (has_column(jobs, name))
			continue;
		else if (sw_column_find(SW_PIPELINE, name) == NULL)
			o->header[o->columns++] = sw_arena_text(&jobs->notes, name);
		else if (o->ignored->text[0] == '\0')
			sw_error_set(o->ignored,
			    "%s: this column is ignored, since a later stage writes it; replace that stage",
			    name);
	}
}

/* The cell that later commands get in a column of o->header. */
static const char *
passed_on(const struct output *o, const struct sw_job *job, size_t c)
{
	const char *name = o->header[c], *old = sw_jobs_cell(&o->s->jobs, job, name);
	size_t own = sw_reader_column(&o->r, name);

	if (own != SW_NONE && (old == NULL || strncmp(name, "x_", 2) == 0))
		return o->r.cell[own];
	return old != NULL ? old : "";
}

static void
extend_row(const struct output *o, struct sw_job *job)
{
	size_t size = 1;

	for (size_t c = 0; c < o->columns; c++)
		size += strlen(passed_on(o, job, c)) + 1;

	char *row = sw_arena_alloc(&o->s->jobs.notes, size), *end = row;

	for (size_t c = 0; c < o->columns; c++)
		end = stpcpy(end, passed_on(o, job, c)) + 1;
	job->row = row;
}

static int
read_cells(struct output *o, struct sw_job *job, struct sw_error *e)
{
	struct sw_jobs *jobs = &o->s->jobs;

	for (size_t c = 0; c < o->r.columns; c++) {
		const struct column_use *use = &o->use[c];
		const char *cell = o->r.cell[c];

		if (use->taken != NULL && take(job, use->taken, cell, &jobs->notes, e) == -1)
			return -1;
		if (use->compared != NULL && o->ignored->text[0] == '\0' &&
		    differs(job, use->compared, cell))
			sw_error_set(o->ignored,
			    "%s: the change for '%.80s' is ignored, since this column is its owner's",
			    use->compared->name, job->name);
		if (use->round > 0 && use->round < jobs->window)
			jobs->matrix[(job - jobs->job) * jobs->window + use->round] =
			    strcmp(cell, "1") == 0;
	}
	if (jobs->window > 0)
		jobs->matrix[(job - jobs->job) * jobs->window] = (unsigned char)job->plan.request;
	extend_row(o, job);

	/* The job's own lists must stay where they are: the notes last only for a decision. */
	struct sw_job parsed = *job;

	if (sw_jobs_check(job, e) == -1 || sw_scaling_parse(&parsed, &jobs->notes, e) == -1)
		return -1;
	job->forecast.type_speeds = parsed.forecast.type_speeds;
	return 0;
}

static int
open_output(struct output *o, const char *path, const char *required, struct sw_error *e)
{
	const struct sw_jobs *jobs = &o->s->jobs;

	o->line = sw_alloc(jobs->count, sizeof *o->line);
	for (size_t i = 0; i < jobs->count; i++)
		sw_index_add(&o->names, jobs->job[i].name, i);
	return sw_reader_open(&o->r, path, required, e);
}

static int
close_output(struct output *o, int status)
{
	sw_reader_close(&o->r);
	sw_index_free(&o->names);
	free(o->line);
	free(o->use);
	return status;
}

static int
read_row(struct output *o, enum sw_stage stage, struct sw_error *e)
{
	const char *name = o->r.cell[sw_reader_column(&o->r, "job")];
	size_t i = sw_index_find(&o->names, name);

	if (i == SW_NONE)
		return sw_fail(e, "job: '%.80s' is not in the snapshot", name);
	if (o->line[i] != 0)
		return sw_fail(e, "job: '%.80s' is repeated from line %zu", name, o->line[i]);
	o->line[i] = o->r.lines.number;

	struct sw_job *job = &o->s->jobs.job[i];

	if (read_cells(o, job, e) == -1)
		return -1;
	job->now = o->s->settings.now;
	return stage >= SW_ESTIMATE ? sw_check_status(job, e) : 0;
}

int
sw_output_read(struct sw_snapshot *s, const char *path, const struct sw_stage_name *stage,
    unsigned stages, struct sw_error *ignored, struct sw_error *e)
{
	struct output o = {.s = s, .ignored = ignored};
	struct sw_jobs *jobs = &s->jobs;
	int got;

	if (open_output(&o, path, stage->required, e) == -1)
		return close_output(&o, -1);
	sw_output_clear(jobs, stage->stage);
	if (stage->stage == SW_SOLVE)
		sw_jobs_clear_matrix(jobs, s->settings.window);
	choose_uses(&o, stages);
	while ((got = sw_reader_next(&o.r, NULL, NULL, e)) == 1)
		if (read_row(&o, stage->stage, e) == -1)
			return close_output(&o, sw_fail_in(e, "%s:%zu", path, o.r.lines.number));
	for (size_t i = 0; got == 0 && i < jobs->count; i++)
		if (o.line[i] == 0)
			got = sw_fail(e, "%s has no row for '%.80s'", path, jobs->job[i].name);
	if (got == -1)
		return close_output(&o, -1);
	jobs->header = o.header;
	jobs->columns = o.columns;
	return close_output(&o, stage->stage == SW_PLACE ? sw_check_places(s, path, o.line, e) : 0);
}

/* Notes an action in `given`, and gives its job the place that follows from it. */
static int
take_action(struct output *o, const struct sw_action *a, struct sw_index *given, struct sw_error *e)
{
	struct sw_jobs *jobs = &o->s->jobs;
	size_t i = sw_index_find(&o->names, a->job), line = o->r.lines.number;
	size_t first = sw_index_add_key(given, sw_key_mix(sw_name_hash(a->job), a->action), line);

	if (first != line)
		return sw_fail(e, "job: '%.80s' is repeated from line %zu", a->job, first);
	if (i == SW_NONE)
		return a->action == SW_LAPSE && jobs->orphans > 0
		    ? 0
		    : sw_fail(e, "job: '%.80s' is not in the snapshot", a->job);

	struct sw_job *job = &jobs->job[i];

	o->line[i] = line;
	if (a->action == SW_EXTEND && sw_lease_live(job->lease))
		job->place = job->lease->place;
	if (a->action == SW_CREATE)
		job->place = (struct sw_gpus){a->place};
	return sw_gpus_check(&job->place, e);
}

/* The command may choose any places, but its actions must be those that lead there. */
static int
compare_actions(const struct sw_actions *needed, const struct sw_index *given, const char *path,
    struct sw_error *e)
{
	for (const struct sw_action *a = needed->action; a < needed->action + needed->count; a++)
		if (sw_index_find_key(given, sw_key_mix(sw_name_hash(a->job), a->action)) ==
		    SW_NONE)
			return sw_fail(e, "%s has no row for '%.80s' that says %s", path, a->job,
			    a->action == SW_COMPLETE ? "complete" : "extend or lapse");
	if (given->count > needed->count)
		return sw_fail(e, "%s has an action that its job's lease does not allow", path);
	return 0;
}

int
sw_output_read_actions(
    struct sw_snapshot *s, const char *path, struct sw_actions *actions, struct sw_error *e)
{
	struct output o = {.s = s};
	struct sw_index given = {0};
	int got = open_output(&o, path, sw_stage_names[SW_STAGES - 1].required, e) == -1 ? -1 : 1;

	sw_output_clear(&s->jobs, SW_PLACE);
	sw_reader_bind(&o.r, sw_action_fields);
	while (got == 1) {
		struct sw_action a = {0};

		got = sw_reader_next(&o.r, &a, &s->jobs.notes, e);
		if (got == 1 && take_action(&o, &a, &given, e) == -1)
			got = sw_fail_in(e, "%s:%zu", path, o.r.lines.number);
	}
	if (got == 0 &&
	    (sw_lease_decide(actions, &s->jobs, &s->settings, e) == -1 ||
		compare_actions(actions, &given, path, e) == -1 ||
		sw_check_places(s, path, o.line, e) == -1))
		got = -1;
	sw_index_free(&given);
	return close_output(&o, got);
}
