/* The capture with which a round begins, adjusted to the level in force. */
#include "exec-slurm/executor.h"

#include <math.h>

#include "exec-slurm/capture.h"
#include "exec-slurm/changes.h"
#include "exec-slurm/node_fit.h"
#include "os/files.h"
#include "plan/snapshot.h"
#include "round/privacy.h"
#include "round/record.h"
#include "slurm-sched/steering.h"

/* Also list jobs that ended this long before the last round, in case sacct was late. */
enum { OVERLAP_S = 120 };

/* Reads the jobs of the last round whose record is whole, if there was one. */
static int
read_last_round(struct sw_capture *c, struct sw_state *state, struct sw_error *e)
{
	const char *latest = sw_record_holding(state, "jobs.tsv,settings.tsv");
	struct sw_settings settings = sw_settings_default;

	c->since = c->now - SW_SLURM_PAST_S;
	if (latest == NULL)
		return 0;
	if (sw_settings_read(&settings, sw_files_path(&state->arena, latest, "settings.tsv"), e) ==
		-1 ||
	    sw_jobs_read(
		&c->before, sw_files_path(&state->arena, latest, "jobs.tsv"), SW_PREDICT, e) == -1)
		return -1;
	c->before_now = fmin(settings.now, c->now);
	c->since = c->before_now - OVERLAP_S;
	return 0;
}

/* Whether a job that had done several epochs did its first again: it keeps no checkpoint. */
static bool
restarted_from_scratch(const struct sw_events *events)
{
	int most = 0;

	for (const struct sw_event *v = events->event; v < events->event + events->count; v++) {
		if (isnan(v->row.seconds))
			continue;
		if (v->row.epoch == 1 && most > 1)
			return true;
		most = v->row.epoch > most ? v->row.epoch : most;
	}
	return false;
}

/* A swap that failed is shown for as long as no other is tried for the job. */
static bool
report_failed_swap(struct sw_capture *c, const struct sw_changes *changes, const char *job)
{
	const struct sw_job_change *change = sw_changes_find(changes, job);

	if (change == NULL || !(change->not_before > c->now))
		return false;
	sw_notes_add(&c->notes, job, SW_NOTE, "%s, so nothing is preempted for it for %.0f minutes",
	    change->failures > 0 ? "a swap failed: Slurm did not start it in the place of others"
				 : "a swap was given up before any job was stopped",
	    ceil((change->not_before - c->now) / 60));
	if (change->failures > 0)
		sw_notes_add(&c->notes, NULL, SW_WARNING,
		    "a swap failed: jobs were stopped for %s, but Slurm did not start it", job);
	return true;
}

/* Keeps Slurm's estimate of the start, unless the plan decides when the job starts. */
static void
choose_forecast(
    struct sw_capture *c, struct sw_captured_job *row, struct sw_node_fit *fit, bool covered)
{
	bool planned = covered && row->unmodelled == NULL;

	if (planned && sw_node_fit_blocked_by_shape(fit, row->source))
		sw_notes_add(&c->notes, row->job.name, SW_NOTE,
		    "the GPUs that are idle do not suit it: it needs other nodes, features, CPUs or memory");
	if (planned)
		row->expected_start = NAN;
	else if (!isnan(row->expected_start))
		sw_notes_add(
		    &c->notes, row->job.name, SW_NOTE, "the start is Slurm's own estimate");
	else if (row->unmodelled == NULL)
		sw_notes_add(&c->notes, row->job.name, SW_NOTE,
		    "Slurm has no estimate of its start yet, and the plan's need not come true");
}

static void
apply_level(struct sw_capture *c, struct sw_captured_job *row, struct sw_node_fit *fit,
    const struct sw_exec_config *config, const struct sw_changes *changes)
{
	const struct sw_slurm_job *job = row->source;
	bool covered = sw_exec_config_covers(config, job);

	if (job->phase == SW_SLURM_ENDED || job->gpus == 0)
		return;
	if (!covered && config->level != SW_LEVEL_REPORT)
		sw_notes_add(&c->notes, job->name, SW_NOTE,
		    "the planner leaves this partition or account to Slurm");
	if (job->phase == SW_SLURM_PENDING && report_failed_swap(c, changes, job->name) &&
	    row->unmodelled == NULL)
		row->unmodelled = "the last swap for it did not come about";
	if (job->phase == SW_SLURM_PENDING && covered && !row->job.held &&
	    row->unmodelled == NULL &&
	    sw_steering_room(
		&c->slurm.conf, &c->slurm.qos, &c->slurm.limits, job->user, job->qos) == 0)
		row->unmodelled = "the site's weights leave no room to raise it";
	if (job->phase == SW_SLURM_PENDING && !row->job.held)
		choose_forecast(c, row, fit, covered);
	row->job.preemptible &= covered && config->level == SW_LEVEL_PREEMPT;
	if (row->job.preemptible && job->restarts > 0 && restarted_from_scratch(&row->events)) {
		row->job.preemptible = false;
		sw_notes_add(&c->notes, job->name, SW_WARNING,
		    "it began again at epoch 1 after a restart, so it is not preempted again");
	}
}

/* Slurm chooses the nodes, so the plan cannot move a job to make room. */
static int
force_settings(const char *out, struct sw_arena *arena, struct sw_error *e)
{
	static const char text[] = "key\tvalue\nrepack\tno\n";

	return sw_files_create(
	    sw_files_path(arena, out, "forced.tsv"), 0644, text, sizeof text - 1, e);
}

int
sw_slurm_gather(struct sw_state *state, struct sw_exec_config *config, double now, const char *out,
    struct sw_error *e)
{
	static const char *const meaning[] = {
	    [SW_LEVEL_REPORT] = "Slurm alone decides, and the plan is not applied",
	    [SW_LEVEL_ADVISORY] = "the plan orders the queue, and no job is preempted",
	    [SW_LEVEL_PREEMPT] = "the plan orders the queue, and preempts jobs that opt in"};
	struct sw_node_fit fit = {0};
	struct sw_changes changes = {0};
	struct sw_capture c = {.now = now, .events = sw_exec_config_events(config, state)};
	const char *own_tree; /* the admin's, which comes before Slurm's */
	int status = -1, stored = config->level;

	if (sw_state_paused(state) != NULL) {
		config->level = SW_LEVEL_REPORT;
		if (sw_levels_record(state, SW_LEVEL_REPORT, e) == -1)
			return -1;
		sw_slurm_withdraw(state, config, &c.notes);
	}
	if (read_last_round(&c, state, e) == -1 ||
	    sw_snapshot_find(&own_tree, state->dir, "accounts", &state->arena, e) == -1 ||
	    sw_changes_read(&changes, state, e) == -1)
		goto out;
	config->fair_share &= own_tree == NULL;

	bool captured = sw_capture_make(&c, config, e) == 0;

	/* Even if PrivateData keeps the planner out, what it saw before must be closed. */
	if ((c.slurm.is_private && sw_privacy_turn_on(state, e) == -1) || !captured ||
	    sw_node_fit_make(&fit, &c.slurm.nodes, &c.slurm.queue, &c.slurm.conf, e) == -1)
		goto out;
	for (size_t i = 0; i < c.count; i++)
		apply_level(&c, &c.row[i], &fit, config, &changes);
	sw_notes_add(&c.notes, NULL, SW_NOTE, "level %s%s: %s", sw_level_words[stored],
	    stored != config->level ? ", but paused" : "", meaning[config->level]);
	/* No watch.tsv is written: it would let a job trigger rounds, and so flood Slurm. */
	status = sw_capture_write(&c, out, e) == -1 ? -1 : force_settings(out, &c.arena, e);
out:
	sw_changes_free(&changes);
	sw_node_fit_free(&fit);
	sw_capture_free(&c);
	return status;
}
