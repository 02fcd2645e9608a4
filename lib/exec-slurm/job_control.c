#include "exec-slurm/job_control.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/files.h"

/* A delay that is longer than Slurm's own by more than this is somebody's choice. */
enum { DELAY_SLACK_S = 4 };

/* A job that starts on its node in the second of its requeue fails: its credential is revoked. */
enum { RESTART_MARGIN_S = 2 };

enum { RETRY_S = 20 };

struct sw_pending_update {
	const char *name;
	double factor;
	bool restores; /* it sets the original factor again */
};

int
sw_job_control_open(struct sw_job_control *ctl, struct sw_state *state, struct sw_error *e)
{
	ctl->state = state;
	return sw_changes_read(&ctl->changes, state, e);
}

double
sw_job_control_factor(const struct sw_job_control *ctl, const struct sw_slurm_job *job)
{
	const struct sw_sprio_job *row = sw_sprio_find(&ctl->sprio, job->id);

	/* SiteFactor has no effect on a priority set by hand. But 1 is just the minimum. */
	return row != NULL && (isnan(row->fixed_priority) || row->fixed_priority == 1) ? row->site
										       : NAN;
}

double
sw_job_control_room(const struct sw_job_control *ctl, const struct sw_slurm_job *job)
{
	return sw_steering_room(&ctl->conf, &ctl->qos, &ctl->assoc, job->user, job->qos);
}

/* A Nice below 0, which only an admin can give, uses up room. */
double
sw_job_control_most(const struct sw_job_control *ctl, const struct sw_slurm_job *job)
{
	double room = sw_job_control_room(ctl, job) + fmin(job->nice, 0);

	return fmin(fmax(room, 0), ctl->config->site_factor);
}

/* A job that PrivateData hides would seem gone, and we would forget its changes. */
static int
read_policy(struct sw_job_control *ctl, struct sw_error *e)
{
	double timeout_s = ctl->config->call_timeout_s;

	if (sw_cluster_config_query(&ctl->conf, timeout_s, e) == -1)
		return -1;
	/* To take changes back needs no classes, and must work while the database is down. */
	if (ctl->config->level == SW_LEVEL_REPORT || !sw_access_has_database(&ctl->conf))
		return 0;
	if (sw_qos_query(&ctl->qos, timeout_s, e) == -1)
		return -1;
	sw_qos_classify(&ctl->qos, &ctl->conf, ctl->config->same_class);
	if (ctl->qos.levels <= 1)
		return 0;
	return sw_assoc_limits_query(
	    &ctl->assoc, sw_slurm_config_value(&ctl->conf, "ClusterName"), timeout_s, e);
}

int
sw_job_control_refresh(struct sw_job_control *ctl, struct sw_error *e)
{
	double timeout_s = ctl->config->call_timeout_s;

	if ((ctl->conf.file == NULL && read_policy(ctl, e) == -1) ||
	    sw_squeue_query(&ctl->queue, &ctl->conf, NULL, timeout_s, e) == -1 ||
	    sw_sprio_query(&ctl->sprio, timeout_s, e) == -1)
		return -1;
	for (struct sw_job_change *c = ctl->changes.entry;
	     c < ctl->changes.entry + ctl->changes.count; c++) {
		const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, c->job);

		if (job == NULL) {
			sw_changes_clear(c);
			continue;
		}

		double factor = sw_job_control_factor(ctl, job);

		/* It has its original factor again, or somebody has set another since. */
		if (!isnan(factor) && factor != c->factor && factor != c->former)
			c->original = c->factor = c->former = NAN;
	}
	return 0;
}

void
sw_job_control_request_factor(
    struct sw_job_control *ctl, const struct sw_slurm_job *job, double factor)
{
	struct sw_job_change *c = sw_changes_add(&ctl->changes, job->name);
	double present = sw_job_control_factor(ctl, job);
	double own = !isnan(c->original) ? c->original : present;

	factor = isnan(factor) ? own : fmin(factor, sw_job_control_most(ctl, job));

	bool restores = !(factor > own);

	if (isnan(own) || (restores && isnan(c->original)) || job->phase == SW_SLURM_ENDED)
		return;
	c->original = own;
	c->former = isnan(present) ? c->factor : present;
	c->factor = restores ? own : factor;
	*SW_APPEND(ctl->update, ctl->updates, &ctl->arena) =
	    (struct sw_pending_update){c->job, c->factor, restores};
}

/*
 * scontrol takes many commands on its input, and goes on after one that fails. Returns 1 if it
 * failed only for the moment.
 */
static int
run_script(const struct sw_job_control *ctl, const char *script, struct sw_error *e)
{
	static const char *const argv[] = {"scontrol", NULL};
	struct sw_process call = {
	    .argv = argv, .input = script, .timeout_s = ctl->config->call_timeout_s};
	int status = sw_slurm_command_run(&call, e);

	if (status == 0 && strstr(call.err.data, " for job ") != NULL)
		status = sw_fail(e, "scontrol: %.600s", call.err.data);
	if (status == -1 && strstr(call.err.data, "the DB index is being set") != NULL)
		status = 1;
	sw_process_free(&call);
	return status;
}

/* Slurm refuses updates for some seconds while it enters a job in its database. */
bool
sw_job_control_run(const struct sw_job_control *ctl, const char *script, struct sw_error *e)
{
	int status = run_script(ctl, script, e);

	for (int tries = 0; status == 1 && tries < RETRY_S; tries++) {
		sw_clock_sleep(1);
		status = run_script(ctl, script, e);
	}
	return status == 0;
}

/* `refusal` is NULL if Slurm accepted every command. Returns whether the update took effect. */
static bool
check_update(struct sw_job_control *ctl, const struct sw_pending_update *u, const char *refusal)
{
	const struct sw_slurm_job *job = sw_squeue_find(&ctl->queue, u->name);
	struct sw_job_change *c = sw_changes_find(&ctl->changes, u->name);
	double factor = job == NULL ? NAN : sw_job_control_factor(ctl, job);
	bool applied = isnan(factor) ? refusal == NULL : factor == u->factor;
	const char *detail = sw_arena_printf(&ctl->arena, "SiteFactor=%.0f", u->factor);

	if (applied) {
		if (!u->restores && c->former == c->original)
			sw_job_control_log(ctl, u->name, SW_RAISED);
		c->former = NAN;
		if (u->restores)
			c->original = c->factor = NAN;
		sw_results_add(&ctl->results, u->name, "priority", SW_RESULT_DONE, detail);
	} else if (job == NULL || job->phase == SW_SLURM_ENDED ||
	    job->phase == SW_SLURM_COMPLETING) {
		sw_results_add(
		    &ctl->results, u->name, "priority", SW_RESULT_SKIPPED, "it has ended");
	} else if (isnan(factor) && refusal != NULL &&
	    strstr(refusal, "already finished") != NULL) {
		sw_results_add(&ctl->results, u->name, "priority", SW_RESULT_PENDING, detail);
	} else {
		sw_results_add(&ctl->results, u->name, "priority", SW_RESULT_FAILED,
		    sw_arena_printf(&ctl->arena, "%s did not take effect: %.200s", detail,
			refusal != NULL ? refusal : "sprio shows another"));
	}
	return applied;
}

int
sw_job_control_apply(struct sw_job_control *ctl, struct sw_error *e)
{
	const char *script = "";
	struct sw_error refusal;
	size_t count = ctl->updates;

	ctl->applied = true;
	ctl->updates = 0;
	if (sw_changes_write(&ctl->changes, e) == -1)
		return -1;
	if (count == 0)
		return 0;
	for (const struct sw_pending_update *u = ctl->update; u < ctl->update + count; u++)
		script = sw_arena_printf(
		    &ctl->arena, "%supdate JobId=%s SiteFactor=%.0f\n", script, u->name, u->factor);

	bool accepted = sw_job_control_run(ctl, script, &refusal);

	/* An update gives a task of an array an id of its own, so the queue is read again too. */
	if (sw_job_control_refresh(ctl, e) == -1)
		return -1;
	for (const struct sw_pending_update *u = ctl->update; u < ctl->update + count; u++)
		ctl->applied &= check_update(ctl, u, accepted ? NULL : refusal.text);
	return sw_changes_write(&ctl->changes, e);
}

int
sw_job_control_requeue(struct sw_job_control *ctl, const struct sw_slurm_job *const *job,
    size_t count, struct sw_error *refusal, struct sw_error *e)
{
	const char *script = "";

	for (size_t i = 0; i < count; i++)
		sw_changes_add(&ctl->changes, job[i]->name)->requeue = job[i]->restarts + 1;
	if (sw_changes_write(&ctl->changes, e) == -1)
		return -1;
	/* Without "Incomplete" this would run a job again that has ended since we looked. */
	for (size_t i = 0; i < count; i++)
		script =
		    sw_arena_printf(&ctl->arena, "%srequeue Incomplete %s\n", script, job[i]->name);
	if (run_script(ctl, script, refusal) == 0)
		refusal->text[0] = '\0';
	return 0;
}

double
sw_job_control_requeue_delay_s(const struct sw_slurm_config *conf)
{
	double delay_s = 120;

	sw_slurm_config_option(conf, "AuthInfo", "cred_expire", &delay_s);
	sw_slurm_config_option(conf, "SchedulerParameters", "requeue_delay", &delay_s);
	return 1 + delay_s;
}

static bool
has_requeue_delay(const struct sw_job_control *ctl, const struct sw_slurm_job *job,
    const struct sw_job_change *c, double now)
{
	return job->phase == SW_SLURM_PENDING && job->restarts == c->requeue && job->priority > 0 &&
	    job->eligible > now + 2 * RESTART_MARGIN_S &&
	    job->eligible <=
	    job->submit + sw_job_control_requeue_delay_s(&ctl->conf) + DELAY_SLACK_S;
}

/* Lists our requeued jobs that are still delayed, and clears `requeue` for the rest. */
static const char *
list_delayed(struct sw_job_control *ctl, const struct sw_squeue *queue)
{
	const char *names = NULL;

	for (struct sw_job_change *c = ctl->changes.entry;
	     c < ctl->changes.entry + ctl->changes.count; c++) {
		const struct sw_slurm_job *job = sw_squeue_find(queue, c->job);

		/* While a job is completing, Slurm would overwrite the time that we set. */
		if (c->requeue == 0 || job == NULL || job->phase == SW_SLURM_COMPLETING)
			continue;
		if (!has_requeue_delay(ctl, job, c, queue->now))
			c->requeue = 0;
		else
			names = sw_list_append(names, ",", c->job, &ctl->arena);
	}
	return names;
}

int
sw_job_control_end_requeue_delay(
    struct sw_job_control *ctl, const struct sw_squeue *queue, struct sw_error *e)
{
	const char *names = list_delayed(ctl, queue);
	struct sw_squeue after = {0};
	struct sw_error refusal = {"Slurm still delays it"};

	if (names == NULL)
		return sw_changes_write(&ctl->changes, e);
	sw_job_control_run(ctl,
	    sw_arena_printf(&ctl->arena, "update JobId=%s StartTime=now+%.0f\n", names,
		RESTART_MARGIN_S + fmax(0, queue->now - (double)time(NULL))),
	    &refusal);
	if (sw_squeue_query(&after, &ctl->conf, names, ctl->config->call_timeout_s, e) == -1)
		return -1;

	const char *left = list_delayed(ctl, &after);

	for (const struct sw_slurm_job *job = after.job; job < after.job + after.count; job++) {
		bool failed = sw_list_has(left, job->name);

		sw_results_add(&ctl->results, job->name, "readmit",
		    failed ? SW_RESULT_FAILED : SW_RESULT_DONE, failed ? refusal.text : NULL);
	}
	sw_squeue_free(&after);
	return sw_changes_write(&ctl->changes, e);
}

void
sw_job_control_log(struct sw_job_control *ctl, const char *job, int event)
{
	sw_text_addf(&ctl->log, "%.3f\t%s\t%s\n", ctl->time, job, sw_steering_words[event]);
}

int
sw_job_control_save_log(struct sw_job_control *ctl, struct sw_error *e)
{
	const char *path = sw_state_path(ctl->state, "steering.tsv");
	const char *rows = ctl->log.data;
	struct stat file = {0};

	if (rows == NULL)
		return 0;
	if (lstat(path, &file) == -1 || file.st_size == 0)
		rows = sw_arena_printf(&ctl->arena, "time\tjob\tevent\n%s", rows);
	if (sw_files_append(path, rows, strlen(rows), e) == 0)
		return 0;
	/* A full disk must not leave half a row. */
	return S_ISREG(file.st_mode) && truncate(path, file.st_size) == -1 ? sw_files_fail(path, e)
									   : -1;
}

void
sw_job_control_close(struct sw_job_control *ctl)
{
	sw_changes_free(&ctl->changes);
	sw_slurm_config_free(&ctl->conf);
	sw_qos_free(&ctl->qos);
	sw_assoc_limits_free(&ctl->assoc);
	sw_nodes_free(&ctl->nodes);
	free(ctl->log.data);
	sw_squeue_free(&ctl->queue);
	sw_results_free(&ctl->results);
	sw_sprio_free(&ctl->sprio);
	sw_arena_free(&ctl->arena);
}
