/* The latest round in Prometheus's text format. sw-status(1) lists the metrics. */
#include "status/status.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/number.h"
#include "model/reservations.h"
#include "os/files.h"
#include "round/privacy.h"
#include "table/spelling.h"
#include "table/writer.h"

#define PROBLEMS_HELP "Problems that sw-status reports."

static void
begin_gauge(struct sw_writer *w, const char *name, const char *help)
{
	sw_writef(w, "# HELP shockwave_%s %s\n# TYPE shockwave_%s gauge\n", name, help, name);
}

/* One byte that is not UTF-8 would cost the whole file, so such a value is written as %XX. */
static void
put_sample(struct sw_writer *w, const char *name, const char *label, const char *text, double value)
{
	sw_writef(w, "shockwave_%s", name);
	if (label != NULL) {
		bool utf8 = sw_spelling_is_utf8(text, strlen(text));

		sw_writef(w, "{%s=\"", label);
		for (const unsigned char *p = (const unsigned char *)text; *p != '\0'; p++)
			if (*p > '~' && !utf8)
				sw_writef(w, "%%%02X", *p);
			else
				sw_writef(w, "%s%c", *p == '"' || *p == '\\' ? "\\" : "", *p);
		sw_writef(w, "\"}");
	}
	sw_writef(w, " %.15g\n", value);
}

static void
put_gauge(struct sw_writer *w, const char *name, double value, const char *help)
{
	begin_gauge(w, name, help);
	put_sample(w, name, NULL, NULL, value);
}

static void
put_health(struct sw_writer *w, struct sw_view *view)
{
	int problems = 0, warnings = 0, failed = 0, stuck = 0;

	for (const struct sw_note *n = view->notes.note; n < view->notes.note + view->notes.count;
	     n++) {
		problems += n->kind == SW_PROBLEM;
		warnings += n->kind == SW_WARNING && sw_status_is_for_admin(view, n);
	}
	for (size_t i = 0; i < view->results.count; i++)
		failed += view->results.result[i].result == SW_RESULT_FAILED;
	for (size_t i = 0; i < view->history.count; i++)
		stuck += view->history.row[i].stuck;
	put_gauge(w, "problems", problems, PROBLEMS_HELP);
	put_gauge(w, "warnings", warnings, "Warnings that it prints, as of a swap that failed.");
	put_gauge(w, "last_round_timestamp_seconds", view->record.time,
	    "Unix time of the latest round; 0 before the first.");
	put_gauge(w, "stale", sw_record_stale(&view->record, view->now),
	    "1 if the latest round is too old.");
	put_gauge(w, "paused", sw_state_paused(&view->state) != NULL, "1 if actions are paused.");
	put_gauge(w, "round_failed", sw_files_exist(sw_state_path(&view->state, "failure")),
	    "1 if the last attempt at a round failed.");
	put_gauge(w, "failed_actions", failed, "Actions of the latest round that failed.");
	put_gauge(w, "stuck_jobs", stuck, "Jobs that keep restarting without progress.");
}

/* Marks GPUs, and returns how many of them were not marked yet. */
static int
mark(bool *marked, const int *gpu, size_t count)
{
	int fresh = 0;

	for (size_t i = 0; i < count; i++)
		if (gpu[i] != -1 && !marked[gpu[i]]) {
			marked[gpu[i]] = true;
			fresh++;
		}
	return fresh;
}

/* A GPU counts once, though a job may be starting where another stops, and reservations overlap. */
static void
put_gpus(struct sw_writer *w, struct sw_view *view)
{
	const struct sw_cluster *cluster = &view->cluster;
	bool *marked = sw_alloc(2 * (size_t)cluster->gpus, sizeof *marked);
	int used = 0, reserved = 0;

	for (struct sw_job *job = view->jobs.job; job < view->jobs.job + view->jobs.count; job++) {
		struct sw_gpus place = sw_view_place(view, job);

		sw_gpus_resolve(&place, cluster, &view->jobs.arena);
		used += mark(marked, place.gpu, (size_t)place.count);
	}
	for (size_t i = 0; i < cluster->reservations; i++) {
		const struct sw_reservation *r = &cluster->reservation[i];

		if (sw_reservation_holds(r, view->record.time))
			reserved += mark(marked + cluster->gpus, r->gpu, r->gpus);
	}
	put_gauge(w, "gpus", cluster->gpus, "GPUs in the cluster.");
	put_gauge(w, "gpus_up", cluster->up, "GPUs on nodes that are up.");
	put_gauge(w, "gpus_used", used, "GPUs that jobs hold or are starting on.");
	put_gauge(w, "gpus_reserved", reserved, "GPUs that are reserved or out of service.");
	free(marked);
}

static void
put_queue(struct sw_writer *w, struct sw_view *view)
{
	int count[SW_IS_FINISHED + 1] = {0};
	double wait_s = 0, rho = 0;

	for (struct sw_job *job = view->jobs.job; job < view->jobs.job + view->jobs.count; job++) {
		enum sw_job_state state = sw_view_job_state(view, job);

		count[state]++;
		if (state == SW_IS_WAITING)
			wait_s =
			    fmax(wait_s, job->age_s - sw_job_history_run_s(job, view->record.time));
		if (job->status == SW_ACTIVE)
			rho = fmax(rho, job->rho);
	}
	begin_gauge(w, "jobs", "Jobs that have not ended.");
	for (int state = 0; state < SW_IS_FINISHED; state++)
		put_sample(w, "jobs", "state", sw_job_state_words[state], count[state]);
	put_gauge(
	    w, "longest_wait_seconds", round(wait_s), "The most that a waiting job has waited.");
	put_gauge(w, "worst_rho", rho, "The largest estimated finish-time fairness.");
}

/* For each user, the GPUs of the jobs in this state. */
static void
put_users(struct sw_writer *w, const struct sw_view *view, enum sw_job_state state,
    const char *name, const char *help)
{
	const struct sw_jobs *jobs = &view->jobs;
	double *gpus = sw_alloc(jobs->count, sizeof *gpus); /* at each user's first job */
	struct sw_index first = {0};

	for (size_t i = 0; i < jobs->count; i++) {
		const struct sw_job *job = &jobs->job[i];

		if (job->user != NULL)
			gpus[sw_index_add(&first, job->user, i)] +=
			    sw_view_job_state(view, job) == state
			    ? sw_view_gpus(view, job) * sw_job_share(job)
			    : 0;
	}
	begin_gauge(w, name, help);
	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->job[i].user != NULL && sw_index_find(&first, jobs->job[i].user) == i)
			put_sample(w, name, "user", jobs->job[i].user, gpus[i]);
	sw_index_free(&first);
	free(gpus);
}

/* What has been measured of each job. The label is not "job", which is Prometheus's own. */
static void
put_readings(struct sw_writer *w, const struct sw_view *view)
{
	static const struct {
		const char *name, *column;
		double factor;
		const char *help;
	} metric[] = {
	    {"job_peak_gpu_memory_bytes", "peak_gpu_mem_gib", 1 << 30, "The most on any one GPU."},
	    {"job_peak_memory_bytes", "peak_mem_gib", 1 << 30, "The most RAM."},
	    {"job_gpu_utilization_ratio", "gpu_util", 0.01, "The mean over its GPUs and runs."},
	    {"job_idle_gpu_seconds", "idle_gpu_seconds", 1, "GPU time that it has held idle."},
	};
	const struct sw_jobs *jobs = &view->jobs;

	for (size_t i = 0; i < SW_COUNT(metric); i++) {
		begin_gauge(w, metric[i].name, metric[i].help);
		for (const struct sw_job *job = jobs->job; job < jobs->job + jobs->count; job++) {
			const char *cell = sw_jobs_cell(jobs, job, metric[i].column);
			double value;

			if (cell != NULL && sw_number_parse(cell, &value))
				put_sample(
				    w, metric[i].name, "name", job->name, value * metric[i].factor);
		}
	}
}

int
sw_status_prometheus(struct sw_view *view, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(NULL);

	put_health(&w, view);
	put_gpus(&w, view);
	put_queue(&w, view);
	/* An exporter shows its metrics to anybody. */
	if (sw_privacy_is_on(&view->state))
		return sw_writer_close(&w, e);
	put_users(&w, view, SW_IS_RUNNING, "user_running_gpus", "GPUs of the user's running jobs.");
	put_users(&w, view, SW_IS_WAITING, "user_waiting_gpus", "GPUs of the user's waiting jobs.");
	put_readings(&w, view);
	return sw_writer_close(&w, e);
}

int
sw_status_prometheus_unreadable(struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(NULL);

	put_gauge(&w, "problems", 1, PROBLEMS_HELP);
	return sw_writer_close(&w, e);
}
