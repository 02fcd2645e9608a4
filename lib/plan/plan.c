#include "plan/plan.h"

#include <string.h>

#include "estimate/estimate.h"
#include "estimate/load.h"
#include "os/files.h"
#include "place/place.h"
#include "plan/output.h"
#include "predict/predict.h"
#include "solve/lazy.h"

/* The stages up to and including this one. The budget counts only if there is one. */
static unsigned
up_to(const struct sw_plan *plan, const struct sw_snapshot *s, enum sw_stage stage)
{
	bool budget = s->ledger.listed > 0 || (plan->replaced & SW_BUDGET);

	return (2 * stage - 1) & SW_PIPELINE & ~(budget ? 0U : SW_BUDGET);
}

/* Runs stage i's command, and takes over its output. */
static int
run_command(
    struct sw_plan *plan, struct sw_snapshot *s, int i, const char *output, struct sw_error *e)
{
	enum sw_stage stage = sw_stage_names[i].stage;
	const char *command = plan->commands.text[i];

	if (command != NULL) {
		const char *input =
		    sw_tmpdir_path(&plan->scratch, stage == SW_PREDICT ? "epochs.tsv" : ".input");

		if ((stage != SW_PREDICT &&
			sw_jobs_write(&s->jobs, input, SW_INPUT | up_to(plan, s, stage / 2), e) ==
			    -1) ||
		    sw_command_run(command, input, output, &plan->scratch, plan->live, e) == -1)
			return -1;
	}
	/* The solver may leave its last line open: no cut within it could stop a job unnoticed. */
	if (stage != SW_SOLVE && sw_files_path_is_torn(output))
		return sw_fail(e, "%s ends within a line, so it may be cut short", output);
	if (stage == SW_LEASE)
		return sw_output_read_actions(s, output, &plan->actions, e);
	return sw_output_read(
	    s, output, &sw_stage_names[i], up_to(plan, s, stage), &plan->ignored, e);
}

/* Says which command a message is about. Its output is no file that the user knows. */
static void
name_command(const struct sw_plan *plan, int i, const char *output, struct sw_error *e)
{
	struct sw_error cause = *e;

	if (plan->commands.text[i] == NULL)
		return;
	if (strncmp(cause.text, output, strlen(output)) == 0)
		sw_error_set(e, "its output%s", cause.text + strlen(output));
	if (plan->when != NULL)
		sw_error_prefix(e, "%s", plan->when);
	if (plan->live != NULL)
		sw_error_prefix(e, "%s, in the place of sw-%s", sw_stage_names[i].option,
		    sw_stage_names[i].name);
	else
		sw_error_prefix(e, "--%s", sw_stage_names[i].option);
}

static int
replace(struct sw_plan *plan, struct sw_snapshot *s, int i, struct sw_error *e)
{
	const char *record = plan->live != NULL ? plan->live->record : plan->replay;
	const char *output = record != NULL
	    ? sw_command_kept(record, sw_stage_names[i].name, &s->jobs.notes)
	    : sw_tmpdir_path(&plan->scratch, ".output");
	bool warned = plan->ignored.text[0] != '\0';

	if (run_command(plan, s, i, output, e) == -1) {
		name_command(plan, i, output, e);
		return -1;
	}
	if (!warned && plan->ignored.text[0] != '\0' && plan->commands.text[i] != NULL) {
		name_command(plan, i, output, &plan->ignored);
		sw_warn("%s", plan->ignored.text);
	}
	if (sw_stage_names[i].stage == SW_SOLVE && s->settings.replan == SW_LAZY)
		sw_lazy_remember(&s->jobs);
	return 0;
}

static int
built_in(struct sw_plan *plan, struct sw_snapshot *s, enum sw_stage stage, struct sw_error *e)
{
	switch (stage) {
	case SW_PREDICT:
		sw_predict(&s->jobs, &s->priors, &s->cluster, &s->settings);
		if (plan->shed && plan->keep == NULL && plan->replaced == 0)
			sw_jobs_shed(&s->jobs, false);
		return 0;
	case SW_ESTIMATE:
		sw_estimate(&s->jobs, &s->cluster, &s->settings);
		return 0;
	case SW_BUDGET:
		sw_ledger_set_weights(&s->ledger, &s->jobs, &s->cluster, &s->settings);
		return 0;
	case SW_SOLVE:
		return sw_solve(&s->jobs, &s->cluster, &s->settings, plan->files, &plan->stats, e);
	case SW_PLACE:
		return sw_place(&s->jobs, &s->cluster, &s->settings, e);
	default:
		return sw_lease_decide(&plan->actions, &s->jobs, &s->settings, e);
	}
}

/* Writes what the pipe would carry after stage i. */
static int
keep(const struct sw_plan *plan, struct sw_snapshot *s, int i, struct sw_error *e)
{
	enum sw_stage stage = sw_stage_names[i].stage;

	if (plan->keep == NULL || !(up_to(plan, s, stage) & stage))
		return 0;

	const char *path =
	    sw_arena_printf(&s->jobs.notes, "%s/%s.tsv", plan->keep, sw_stage_names[i].name);

	if (sw_snapshot_folder(plan->keep, e) == -1)
		return -1;
	return stage == SW_LEASE ? sw_lease_write(&plan->actions, path, &s->jobs, NULL, 0, e)
				 : sw_jobs_write(&s->jobs, path, up_to(plan, s, stage), e);
}

/* The built-in predictor runs even if it is replaced: it keeps the logs and priors up to date. */
static int
run_stages(struct sw_plan *plan, struct sw_snapshot *s, unsigned stages, struct sw_error *e)
{
	for (int i = 0; i < SW_STAGES; i++) {
		enum sw_stage stage = sw_stage_names[i].stage;
		bool replaced = plan->replaced & stage;

		if ((stages & stage) &&
		    (((!replaced || stage == SW_PREDICT) && built_in(plan, s, stage, e) == -1) ||
			(replaced && replace(plan, s, i, e) == -1) || keep(plan, s, i, e) == -1))
			return -1;
	}
	return 0;
}

static int
begin(struct sw_plan *plan, struct sw_snapshot *s, struct sw_error *e)
{
	struct sw_jobs *jobs = &s->jobs;
	unsigned commands = plan->replaced = sw_commands_stages(&plan->commands);

	for (int i = 0; plan->replay != NULL && i < SW_STAGES; i++)
		if (sw_files_exist(
			sw_command_kept(plan->replay, sw_stage_names[i].name, &jobs->notes)))
			plan->replaced |= sw_stage_names[i].stage;
	if (commands == 0)
		return 0;
	sw_output_clear(jobs, SW_PIPELINE);
	jobs->window = 0;
	plan->before = *jobs;
	plan->before.job = sw_arena_alloc(&jobs->notes, jobs->count * sizeof *jobs->job);
	for (size_t i = 0; i < jobs->count; i++)
		plan->before.job[i] = jobs->job[i];
	return sw_command_prepare(&plan->scratch, s, e);
}

int
sw_plan_assess(struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e)
{
	struct sw_plan plain = {0};

	if (plan != NULL && begin(plan, snapshot, e) == -1)
		return -1;
	return run_stages(
	    plan != NULL ? plan : &plain, snapshot, SW_PREDICT | SW_ESTIMATE | SW_BUDGET, e);
}

int
sw_plan_solve(struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e)
{
	return run_stages(plan, snapshot, SW_SOLVE, e);
}

/* Whoever needs the built-in actions asks for them: the simulator goes by the places. */
int
sw_plan_place(struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e)
{
	return run_stages(plan, snapshot, SW_PLACE | (plan->replaced & SW_LEASE), e);
}

void
sw_plan_end(struct sw_plan *plan, struct sw_jobs *jobs)
{
	sw_tmpdir_remove(&plan->scratch);
	if (plan->before.job == NULL)
		return;
	jobs->header = plan->before.header;
	jobs->columns = plan->before.columns;
	for (size_t i = 0; i < jobs->count; i++) {
		jobs->job[i].row = plan->before.job[i].row;
		jobs->job[i].weight = plan->before.job[i].weight;
		jobs->job[i].priority_class = plan->before.job[i].priority_class;
	}
	plan->before.job = NULL;
}

void
sw_plan_archive(struct sw_snapshot *snapshot, const struct sw_job *job)
{
	sw_priors_learn(&snapshot->priors, job);
	sw_load_archive(&snapshot->jobs, job);
}

int
sw_plan_make(struct sw_plan *plan, struct sw_snapshot *snapshot, struct sw_error *e)
{
	bool failed =
	    begin(plan, snapshot, e) == -1 || run_stages(plan, snapshot, SW_PIPELINE, e) == -1;

	sw_tmpdir_remove(&plan->scratch);
	return failed ? -1 : 0;
}
