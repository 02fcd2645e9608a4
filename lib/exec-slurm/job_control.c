#include "exec-slurm/job_control.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "os/clock.h"
#include "slurm-parse/command.h"

/* Slurm delays a requeued job by cred_expire + 1, or 121 s. A longer delay is somebody's choice. */
enum { REQUEUE_DELAY_S = 125 };

/* A job that starts on its node in the second of its requeue fails: its credential is revoked. */
enum { RESTART_MARGIN_S = 2 };

enum { PATIENCE_S = 20 };

struct sw_pending_update {
	const char *name;
	double factor;
	bool back; /* to its own */
};

int
sw_job_control_open(struct sw_job_control *h, struct sw_state *state, struct sw_error *e)
{
	h->state = state;
	return sw_changes_read(&h->changes, sw_state_path(state, "exec/changes.tsv"), e);
}

double
sw_job_control_factor(const struct sw_job_control *h, const struct sw_slurm_job *job)
{
	const struct sw_sprio_job *row = sw_sprio_find(&h->sprio, job->id);

	/* No SiteFactor moves a priority that was set by hand. A priority of 1 is only the minimum.
	 */
	return row != NULL && (isnan(row->fixed_priority) || row->fixed_priority == 1) ? row->site
										       : NAN;
}

int
sw_job_control_look(struct sw_job_control *h, struct sw_error *e)
{
	if (sw_squeue_ask(&h->queue, NULL, h->mandate->call_timeout_s, e) == -1 ||
	    sw_sprio_query(&h->sprio, h->mandate->call_timeout_s, e) == -1)
		return -1;
	for (struct sw_touch *t = h->changes.entry; t < h->changes.entry + h->changes.count; t++) {
		const struct sw_slurm_job *job = sw_squeue_find(&h->queue, t->job);

		if (job == NULL) {
			sw_changes_forget(t);
			continue;
		}

		double factor = sw_job_control_factor(h, job);

		/* The factor is its own again, or somebody has set another since. */
		if (!isnan(factor) && factor != t->factor && factor != t->former)
			t->original = t->factor = t->former = NAN;
	}
	return 0;
}

void
sw_job_control_wish(struct sw_job_control *h, const struct sw_slurm_job *job, double factor)
{
	struct sw_touch *t = sw_changes_enter(&h->changes, job->name);
	double present = sw_job_control_factor(h, job);
	double own = !isnan(t->original) ? t->original : present;
	bool back = !(factor > own);

	if (isnan(own) || (back && isnan(t->original)) || job->phase == SW_SLURM_ENDED)
		return;
	t->original = own;
	t->former = isnan(present) ? t->factor : present;
	t->factor = back ? own : factor;
	h->wish = sw_grow(h->wish, &h->wish_room, h->wishes + 1, sizeof *h->wish);
	h->wish[h->wishes++] = (struct sw_pending_update){t->job, t->factor, back};
}

/*
 * scontrol takes many commands on its input, and goes on after one that fails. Returns 1 if it
 * failed only for the moment.
 */
static int
run_script(const struct sw_job_control *h, const char *script, struct sw_error *e)
{
	static const char *const argv[] = {"scontrol", NULL};
	struct sw_call call = {
	    .argv = argv, .input = script, .timeout_s = h->mandate->call_timeout_s};
	int status = sw_call_run(&call, e);

	if (status == 0 && strstr(call.err.data, " for job ") != NULL)
		status = sw_fail(e, "scontrol: %.600s", call.err.data);
	if (status == -1 && strstr(call.err.data, "the DB index is being set") != NULL)
		status = 1;
	sw_call_free(&call);
	return status;
}

/* Slurm refuses updates for some seconds while it enters a job in its database. */
static bool
run_updates(const struct sw_job_control *h, const char *script, struct sw_error *e)
{
	int status = run_script(h, script, e);

	for (int tries = 0; status == 1 && tries < PATIENCE_S; tries++) {
		sw_wallclock_sleep(1);
		status = run_script(h, script, e);
	}
	return status == 0;
}

/* `refusal` is NULL if Slurm accepted every command. Returns whether the wish came true. */
static bool
check_wish(struct sw_job_control *h, const struct sw_pending_update *w, const char *refusal)
{
	const struct sw_slurm_job *job = sw_squeue_find(&h->queue, w->name);
	struct sw_touch *t = sw_changes_find(&h->changes, w->name);
	double factor = job == NULL ? NAN : sw_job_control_factor(h, job);
	bool met = isnan(factor) ? refusal == NULL : factor == w->factor;
	const char *detail = sw_arena_printf(&h->arena, "SiteFactor=%.0f", w->factor);

	if (met) {
		t->former = NAN;
		if (w->back)
			t->original = t->factor = NAN;
		sw_results_add(&h->results, w->name, "priority", SW_RESULT_DONE, detail);
	} else if (job == NULL || job->phase == SW_SLURM_ENDED ||
	    job->phase == SW_SLURM_COMPLETING) {
		sw_results_add(&h->results, w->name, "priority", SW_RESULT_SKIPPED, "it has ended");
	} else if (isnan(factor) && refusal != NULL &&
	    strstr(refusal, "already finished") != NULL) {
		sw_results_add(&h->results, w->name, "priority", SW_RESULT_PENDING, detail);
	} else {
		sw_results_add(&h->results, w->name, "priority", SW_RESULT_FAILED,
		    sw_arena_printf(&h->arena, "%s did not take: %.200s", detail,
			refusal != NULL ? refusal : "sprio shows another"));
	}
	return met;
}

int
sw_job_control_apply(struct sw_job_control *h, bool *met, struct sw_error *e)
{
	const char *script = "";
	struct sw_error refusal;
	size_t count = h->wishes;

	*met = true;
	h->wishes = 0;
	if (count == 0)
		return 0;
	if (sw_changes_write(&h->changes, e) == -1)
		return -1;
	for (const struct sw_pending_update *w = h->wish; w < h->wish + count; w++)
		script = sw_arena_printf(
		    &h->arena, "%supdate JobId=%s SiteFactor=%.0f\n", script, w->name, w->factor);

	bool accepted = run_updates(h, script, &refusal);

	/* An update gives a task of an array an id of its own, so the queue is read again too. */
	if (sw_job_control_look(h, e) == -1)
		return -1;
	for (const struct sw_pending_update *w = h->wish; w < h->wish + count; w++)
		*met &= check_wish(h, w, accepted ? NULL : refusal.text);
	return sw_changes_write(&h->changes, e);
}

int
sw_job_control_requeue(struct sw_job_control *h, const struct sw_slurm_job *const *job,
    size_t count, struct sw_error *refusal, struct sw_error *e)
{
	const char *script = "";

	for (size_t i = 0; i < count; i++)
		sw_changes_enter(&h->changes, job[i]->name)->requeue = job[i]->restarts + 1;
	if (sw_changes_write(&h->changes, e) == -1)
		return -1;
	/* Without "Incomplete" this would run a job again that has ended since we looked. */
	for (size_t i = 0; i < count; i++)
		script =
		    sw_arena_printf(&h->arena, "%srequeue Incomplete %s\n", script, job[i]->name);
	if (run_script(h, script, refusal) == 0)
		refusal->text[0] = '\0';
	return 0;
}

static bool
waits_for_us(const struct sw_slurm_job *job, const struct sw_touch *t, double now)
{
	return job->phase == SW_SLURM_PENDING && job->restarts == t->requeue && job->priority > 0 &&
	    job->eligible > now + 2 * RESTART_MARGIN_S &&
	    job->eligible <= job->submit + REQUEUE_DELAY_S;
}

/* Closes the entries that need nothing, and returns the names of the jobs that need readmitting. */
static const char *
list_delayed(struct sw_job_control *h, const struct sw_squeue *queue)
{
	const char *names = NULL;

	for (struct sw_touch *t = h->changes.entry; t < h->changes.entry + h->changes.count; t++) {
		const struct sw_slurm_job *job = sw_squeue_find(queue, t->job);

		/* While a job is completing, Slurm would overwrite the time that we set. */
		if (t->requeue == 0 || job == NULL || job->phase == SW_SLURM_COMPLETING)
			continue;
		if (!waits_for_us(job, t, queue->now))
			t->requeue = 0;
		else
			names = names ? sw_arena_printf(&h->arena, "%s,%s", names, t->job) : t->job;
	}
	return names;
}

int
sw_job_control_readmit(struct sw_job_control *h, const struct sw_squeue *queue, struct sw_error *e)
{
	const char *names = list_delayed(h, queue);
	struct sw_squeue after = {0};
	struct sw_error refusal = {"Slurm still delays it"};

	if (names == NULL)
		return sw_changes_write(&h->changes, e);
	run_updates(h,
	    sw_arena_printf(&h->arena, "update JobId=%s StartTime=now+%.0f\n", names,
		RESTART_MARGIN_S + fmax(0, queue->now - (double)time(NULL))),
	    &refusal);
	if (sw_squeue_ask(&after, names, h->mandate->call_timeout_s, e) == -1)
		return -1;

	const char *left = list_delayed(h, &after);

	for (const struct sw_slurm_job *job = after.job; job < after.job + after.count; job++) {
		bool failed = sw_list_has(left, job->name);

		sw_results_add(&h->results, job->name, "readmit",
		    failed ? SW_RESULT_FAILED : SW_RESULT_DONE, failed ? refusal.text : NULL);
	}
	sw_squeue_free(&after);
	return sw_changes_write(&h->changes, e);
}

void
sw_job_control_close(struct sw_job_control *h)
{
	sw_changes_free(&h->changes);
	sw_squeue_free(&h->queue);
	sw_results_free(&h->results);
	sw_sprio_free(&h->sprio);
	free(h->wish);
	sw_arena_free(&h->arena);
}
