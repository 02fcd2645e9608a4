#include "status/status.h"

#include <string.h>

#include "model/columns.h"
#include "model/fit.h"
#include "model/leases.h"
#include "model/reservations.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/plan.h"
#include "round/assemble.h"

const char *const sw_job_state_words[] = {
    "running", "starting", "stopping", "waiting", "held", "unfit", "finished"};

static int
read_reservations(struct sw_view *view, const char *path, struct sw_error *e)
{
	struct sw_error warning = {""};
	int status = sw_reservations_read(&view->cluster, path, &warning, e);

	if (warning.text[0] != '\0')
		sw_notes_add(&view->notes, NULL, SW_WARNING, "%s", warning.text);
	return status;
}

int
sw_view_open(struct sw_view *view, const char *dir, struct sw_error *e)
{
	struct sw_state *state = &view->state;
	struct sw_record *record = &view->record;
	struct sw_snapshot_files files = {0};

	*view = (struct sw_view){0};
	if (sw_state_open(state, dir, e) == -1)
		return -1;

	int status = sw_record_latest(record, state, e);

	if ((record->folder != NULL && sw_record_check(record, state, e) == -1) || status == -1)
		return -1;
	view->now = sw_wallclock_now();
	if (record->folder == NULL)
		return 0;

	const char *decisions = sw_record_path(record, state, "decisions.tsv.gz");
	const char *results = sw_record_path(record, state, "results.tsv");

	if (sw_snapshot_locate(&files, record->folder, &state->arena, e) == -1 ||
	    sw_cluster_read(&view->cluster, files.cluster, e) == -1 ||
	    sw_jobs_read(&view->jobs, decisions, SW_PIPELINE, e) == -1 ||
	    sw_leases_read(&view->jobs, files.leases, e) == -1 ||
	    sw_fit_leases(&view->jobs, &view->cluster, e) == -1 ||
	    sw_job_history_read(&view->history, record->folder, e) == -1 ||
	    sw_notes_read(&view->notes, record->folder, e) == -1 ||
	    read_reservations(view, files.reservations, e) == -1)
		return -1;
	view->has_results = sw_files_exist(results);
	return view->has_results ? sw_results_read(&view->results, results, e) : 0;
}

int
sw_view_open_snapshot(struct sw_view *view, const char *dir, struct sw_error *e)
{
	struct sw_plan plan = {0};
	struct sw_snapshot s;

	*view = (struct sw_view){.state = {.dir = dir, .config = sw_config_default, .lock = -1},
	    .record.folder = dir,
	    .of_snapshot = true};

	int status = sw_assemble_read(&s, &view->record, &view->state, e);

	if (status == 0)
		status = sw_plan_make(&plan, &s, e);
	for (size_t i = 0; i < plan.actions.count; i++)
		sw_results_add(&view->results, plan.actions.action[i].job,
		    sw_field_find(sw_action_fields, "action")->words[plan.actions.action[i].action],
		    SW_RESULT_PENDING, NULL);
	view->now = view->record.time = s.settings.now;
	view->record.round_s = s.settings.round_s;
	view->cluster = s.cluster;
	view->jobs = s.jobs;
	s.cluster = (struct sw_cluster){0};
	s.jobs = (struct sw_jobs){0};
	sw_actions_free(&plan.actions);
	sw_snapshot_free(&s);
	return status;
}

int
sw_view_open_archive(
    struct sw_view *view, struct sw_reader *r, const char *required, struct sw_error *e)
{
	const char *path = sw_state_path(&view->state, "archive.tsv");
	struct stat status;

	*r = (struct sw_reader){0};
	if (stat(path, &status) == -1 || status.st_size == 0)
		return 0;
	return sw_reader_open_strict(r, path, required, e) == -1 ? -1 : 1;
}

static int
result_of(const struct sw_view *view, const struct sw_job *job, const char *action)
{
	const struct sw_result *r = sw_results_find(&view->results, job->name, action);

	return r != NULL ? r->result : SW_RESULT_SKIPPED;
}

/* The plan also leaves out jobs that will run: after maintenance, say, or where Slurm puts them. */
static bool
never_fits(const struct sw_view *view, const struct sw_job *job)
{
	return job->status == SW_UNFIT && sw_job_history_unmodelled(&view->jobs, job) == NULL &&
	    (job->reason == NULL || strncmp(job->reason, "not yet", strlen("not yet")) != 0);
}

enum sw_job_state
sw_view_job_state(const struct sw_view *view, const struct sw_job *job)
{
	if (job->status == SW_FINISHED)
		return SW_IS_FINISHED;
	if (job->lease->state == SW_STOPPING ||
	    (sw_lease_live(job->lease) && result_of(view, job, "lapse") <= SW_RESULT_PENDING))
		return SW_IS_STOPPING;
	if (sw_lease_live(job->lease))
		return job->lease->state == SW_RUNNING ? SW_IS_RUNNING : SW_IS_STARTING;
	if (job->place.count > 0 && result_of(view, job, "create") <= SW_RESULT_PENDING)
		return result_of(view, job, "create") == SW_RESULT_DONE ? SW_IS_RUNNING
									: SW_IS_STARTING;
	if (never_fits(view, job))
		return SW_IS_UNFIT;
	return job->status == SW_HELD || (job->status == SW_UNFIT && job->held) ? SW_IS_HELD
										: SW_IS_WAITING;
}

const char *
sw_view_word(const struct sw_view *view, const struct sw_job *job)
{
	if (job->status == SW_FINISHED && job->outcome != SW_NO_OUTCOME)
		return sw_column_find(SW_INPUT, "outcome")->words[job->outcome];
	return sw_job_state_words[sw_view_job_state(view, job)];
}

struct sw_gpus
sw_view_place(const struct sw_view *view, const struct sw_job *job)
{
	if (sw_view_job_state(view, job) > SW_IS_STOPPING)
		return (struct sw_gpus){0};
	return sw_lease_live(job->lease) || job->lease->state == SW_STOPPING ? job->lease->place
									     : job->place;
}

int
sw_view_gpus(const struct sw_view *view, const struct sw_job *job)
{
	int held = sw_view_place(view, job).count;

	return held > 0 ? held : job->gpus;
}

bool
sw_view_stale(const struct sw_view *view)
{
	return sw_record_stale(&view->record, view->now);
}

void
sw_view_close(struct sw_view *view)
{
	sw_results_free(&view->results);
	sw_job_history_free(&view->history);
	sw_notes_free(&view->notes);
	sw_jobs_free(&view->jobs);
	sw_cluster_free(&view->cluster);
	sw_state_close(&view->state);
}
