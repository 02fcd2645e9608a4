/* Carrying a round's plan out on Slurm, and undoing what all rounds did. */
#include "exec-slurm/executor.h"

#include <math.h>
#include <string.h>

#include "exec-slurm/capture.h"
#include "exec-slurm/reservation.h"
#include "exec-slurm/steer.h"
#include "lease/lease.h"
#include "model/leases.h"
#include "os/clock.h"
#include "plan/snapshot.h"
#include "round/job_history.h"
#include "table/rows.h"

/* A limit on one round's preemptions. What is left waits for the next round. */
enum { MAX_PREEMPTING_S = 120 };

struct round_plan {
	struct sw_jobs jobs;
	struct sw_settings settings;
	struct sw_planned_job *order;
};

static int
read_actions(struct round_plan *p, const char *path, struct sw_error *e)
{
	static const struct sw_table table = {.fields = sw_action_fields,
	    .required = "job action place?",
	    .size = sizeof(struct sw_action)};
	size_t count;
	const struct sw_action *action = sw_rows_read(&table, path, &count, &p->jobs.arena, e);

	for (size_t i = 0; i < count; i++) {
		const struct sw_job *job = sw_jobs_find(&p->jobs, action[i].job);

		if (job == NULL)
			return sw_fail(
			    e, "%s: job: '%.80s' is not in %s", path, action[i].job, p->jobs.file);
		p->order[job - p->jobs.job].starts |= action[i].action == SW_CREATE;
		p->order[job - p->jobs.job].stops |= action[i].action == SW_LAPSE;
	}
	return action != NULL ? 0 : -1;
}

static int
read_plan(struct round_plan *p, const char *actions, struct sw_arena *arena, struct sw_error *e)
{
	const char *slash = strrchr(actions, '/'), *decisions, *leases, *settings;
	const char *record = slash == NULL
	    ? "."
	    : sw_arena_printf(arena, "%.*s", (int)(slash - actions) + 1, actions);

	if (sw_snapshot_find(&decisions, record, "decisions", arena, e) == -1 ||
	    sw_snapshot_find(&leases, record, "leases", arena, e) == -1 ||
	    sw_snapshot_find(&settings, record, "settings", arena, e) == -1 ||
	    (settings != NULL && sw_settings_read(&p->settings, settings, e) == -1))
		return -1;
	if (decisions == NULL)
		return sw_fail(e, "%s: there is no decisions.tsv beside it", actions);
	if (sw_jobs_read(&p->jobs, decisions, SW_PIPELINE, e) == -1 ||
	    sw_leases_read(&p->jobs, leases, e) == -1)
		return -1;
	p->order = sw_arena_alloc(arena, p->jobs.count * sizeof *p->order);
	for (size_t i = 0; i < p->jobs.count; i++)
		p->order[i].job = &p->jobs.job[i];
	if (read_actions(p, actions, e) == -1)
		return -1;
	sw_steering_sort(p->order, p->jobs.count);
	return 0;
}

/* The job, if the plan starts it and something may still be preempted for it; or NULL. */
static const struct sw_slurm_job *
candidate(const struct sw_job_control *ctl, const struct sw_planned_job *p)
{
	const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, p->job->name);

	if (!sw_squeue_awaits_turn(&ctl->queue, job) || !sw_exec_config_covers(ctl->config, job) ||
	    sw_results_find(&ctl->results, job->name, "create") != NULL)
		return NULL;
	return job;
}

/* The most urgent job that can start only in the place of others, or NULL. */
static const char *
next_preemptor(struct sw_job_control *ctl, struct sw_victims *v)
{
	for (const struct sw_planned_job *p = v->order; p < v->order + v->jobs->count; p++) {
		const struct sw_slurm_job *job = p->starts ? candidate(ctl, p) : NULL;
		const struct sw_job_change *c = sw_changes_find(&ctl->changes, p->job->name);
		const char *obstacle;

		if (job == NULL || sw_node_fit_fits(&v->fit, job, true))
			continue;
		if (c != NULL && c->not_before > ctl->queue.now)
			obstacle = "Slurm did not start it at the last try";
		else if (job->other_needs != NULL)
			obstacle = job->other_needs;
		else if (sw_job_control_room(ctl, job) < SW_MIN_SWAP_ROOM)
			obstacle = "the site's weights leave no room to raise it";
		else if (!sw_victims_choose(v, job))
			obstacle = "it would not fit on what the plan frees";
		else if ((obstacle = sw_victims_class_obstacle(v, job)) == NULL &&
		    (obstacle = sw_job_history_unmodelled(v->jobs, p->job)) == NULL)
			return p->job->name;
		sw_results_add(&ctl->results, job->name, "create", SW_RESULT_SKIPPED, obstacle);
	}
	return NULL;
}

static int
preempt(struct sw_job_control *ctl, const struct round_plan *p, struct sw_error *e)
{
	struct sw_victims v = {.control = ctl,
	    .jobs = &p->jobs,
	    .order = p->order,
	    .min_lease_s = p->settings.min_lease_s};
	double deadline = sw_clock_seconds() + MAX_PREEMPTING_S;
	const char *preemptor;
	int status = 0;

	for (int n = 0; status == 0 && n < SW_MAX_PREEMPTIONS && sw_clock_seconds() < deadline;
	     n++) {
		if (sw_state_paused(ctl->state) != NULL ||
		    (status = sw_victims_refresh(&v, e)) == -1 ||
		    (preemptor = next_preemptor(ctl, &v)) == NULL)
			break;
		if ((status = sw_preempt(ctl, &v, preemptor, e)) == 0)
			status = sw_job_control_refresh(ctl, e);
	}
	sw_node_fit_free(&v.fit);
	return status;
}

static int
apply_plan(struct sw_job_control *ctl, const struct round_plan *p, struct sw_error *e)
{
	bool lapses = false;

	if (sw_reservation_delete(ctl->state, ctl->config->call_timeout_s, e) == -1)
		return -1;
	if (ctl->config->level == SW_LEVEL_REPORT && ctl->changes.count == 0)
		return 0;
	if (sw_job_control_refresh(ctl, e) == -1 ||
	    sw_job_control_end_requeue_delay(ctl, &ctl->queue, e) == -1 ||
	    sw_advise(ctl, p->order, p->jobs.count, e) == -1)
		return -1;
	for (const struct sw_planned_job *j = p->order; j < p->order + p->jobs.count; j++) {
		const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, j->job->name);

		lapses |= j->stops;
		if (j->starts && job != NULL && sw_exec_config_covers(ctl->config, job))
			sw_job_control_log(ctl, job->name, SW_START_PLANNED);
	}
	if (lapses && ctl->config->level == SW_LEVEL_PREEMPT && preempt(ctl, p, e) == -1)
		return -1;
	return sw_mark_raised(ctl, e);
}

static void
add_remaining_results(struct sw_job_control *ctl, const struct round_plan *plan)
{
	struct sw_results *results = &ctl->results;

	for (const struct sw_planned_job *p = plan->order; p < plan->order + plan->jobs.count;
	     p++) {
		const char *name = p->job->name;

		if (p->stops && sw_results_find(results, name, "lapse") == NULL)
			sw_results_add(results, name, "lapse", SW_RESULT_SKIPPED,
			    "no job would gain, or it cannot be stopped now");
		if (!p->starts || sw_results_find(results, name, "create") != NULL)
			continue;
		if (candidate(ctl, p) != NULL &&
		    isnan(sw_job_history_time(&plan->jobs, p->job, "expected_start")))
			sw_results_add(results, name, "create", SW_RESULT_PENDING,
			    "Slurm has yet to start it");
		else
			sw_results_add(
			    results, name, "create", SW_RESULT_SKIPPED, "that is left to Slurm");
	}
}

int
sw_slurm_act(struct sw_state *state, const struct sw_exec_config *config, const char *actions,
    struct sw_error *e)
{
	struct sw_job_control ctl = {.config = config};
	struct round_plan plan = {.settings = sw_settings_default};
	int status = -1;

	if (sw_state_paused(state) != NULL)
		return sw_fail(e, "%s: it is paused", state->dir);
	if (read_plan(&plan, actions, &ctl.arena, e) == -1 ||
	    sw_job_control_open(&ctl, state, e) == -1 ||
	    sw_levels_record(state, config->level, e) == -1)
		goto out;
	ctl.time = plan.settings.now;
	/* What was done before a failure must still be recorded. */
	if (apply_plan(&ctl, &plan, e) == -1)
		sw_results_add(&ctl.results, NULL, "steer", SW_RESULT_FAILED, e->text);
	if (sw_job_control_save_log(&ctl, e) == -1)
		sw_results_add(&ctl.results, NULL, "log", SW_RESULT_FAILED, e->text);
	add_remaining_results(&ctl, &plan);
	sw_capture_remove_old_events(sw_exec_config_events(config, state), &plan.jobs);
	status = sw_results_write(&ctl.results, NULL, e);
out:
	sw_job_control_close(&ctl);
	sw_jobs_free(&plan.jobs);
	return status;
}

/* A victim that is still completing is left alone: Slurm ends its delay by itself. */
static int
revert_changes(struct sw_job_control *ctl, struct sw_state *state, struct sw_error *e)
{
	if (sw_reservation_delete(state, ctl->config->call_timeout_s, e) == -1 ||
	    sw_job_control_open(ctl, state, e) == -1)
		return -1;
	if (ctl->changes.count == 0)
		return 0;
	if (sw_job_control_refresh(ctl, e) == -1 ||
	    sw_job_control_end_requeue_delay(ctl, &ctl->queue, e) == -1 ||
	    sw_advise(ctl, NULL, 0, e) == -1)
		return -1;
	return sw_mark_raised(ctl, e);
}

void
sw_slurm_withdraw(
    struct sw_state *state, const struct sw_exec_config *config, struct sw_notes *notes)
{
	struct sw_job_control ctl = {.config = config};
	struct sw_error e;

	if (revert_changes(&ctl, state, &e) == -1)
		sw_results_add(&ctl.results, NULL, "steer", SW_RESULT_FAILED, e.text);
	for (size_t i = 0; i < ctl.results.count; i++)
		if (ctl.results.result[i].result == SW_RESULT_FAILED)
			sw_results_report_failure(&ctl.results.result[i], notes);
	sw_job_control_close(&ctl);
}

static int
forget_failed_swaps(struct sw_job_control *ctl, struct sw_error *e)
{
	for (struct sw_job_change *c = ctl->changes.entry;
	     c < ctl->changes.entry + ctl->changes.count; c++) {
		c->failures = 0;
		c->not_before = NAN;
	}
	return sw_changes_write(&ctl->changes, e);
}

int
sw_slurm_undo(struct sw_state *state, struct sw_error *e)
{
	struct sw_exec_config config;
	struct sw_job_control ctl = {.config = &config};
	int status = -1;

	/* A mistake in executor.tsv must not stand in the way. */
	if (sw_exec_config_read(&config, state, e) == -1) {
		if (strcmp(state->config.executor, "slurm") != 0)
			return -1;
		config = sw_exec_config_default;
	}
	config.level = SW_LEVEL_REPORT;

	/* The pause comes first, so that no new round takes the lock and acts. */
	if ((sw_state_paused(state) == NULL &&
		sw_state_pause(state, "undone by the admin", e) == -1) ||
	    sw_state_lock(state, state->config.timeout_s, e) == -1 ||
	    revert_changes(&ctl, state, e) == -1 || forget_failed_swaps(&ctl, e) == -1 ||
	    sw_levels_record(state, SW_LEVEL_REPORT, e) == -1)
		goto out;
	status = sw_results_write(&ctl.results, NULL, e);
	for (size_t i = 0; i < ctl.results.count && status == 0; i++) {
		const struct sw_result *r = &ctl.results.result[i];

		if (r->result == SW_RESULT_FAILED || r->result == SW_RESULT_PENDING)
			status =
			    sw_fail(e, "job %s: not undone, so try again: %s", r->job, r->detail);
	}
out:
	sw_job_control_close(&ctl);
	return status;
}
