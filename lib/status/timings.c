#include "status/timings.h"

#include <math.h>

#include "base/number.h"
#include "lease/lease.h"
#include "model/leases.h"
#include "os/files.h"
#include "table/rows.h"

static struct sw_job_timing *
timing_of(struct sw_timings *t, const char *job)
{
	size_t i = sw_index_find(&t->index, job);

	if (i != SW_NONE)
		return &t->job[i];
	sw_index_add(&t->index, sw_arena_text(&t->arena, job), t->count);
	*SW_APPEND(t->job, t->count, &t->arena) =
	    (struct sw_job_timing){.granted = NAN, .told = NAN, .since = NAN};
	return &t->job[t->count - 1];
}

static double
whole_ms(double seconds)
{
	return sw_number_round(fmax(0, seconds), 3);
}

static void
note_end(struct sw_job_timing *x, const struct sw_job *job)
{
	double end = x->since + job->lease->served_s - x->before_s;

	if (isnan(end) || (job->lease->starts == x->run && job->lease->state != SW_SUSPENDED))
		return;
	if (!isnan(job->finish))
		x->overrun_s = whole_ms(end - job->finish);
	else if (!isnan(x->told))
		sw_pairs_add(&x->recorded.stop_s, x->run, whole_ms(end - x->told));
	x->since = x->told = NAN;
}

/* A job that no round started took over the GPUs of its sweep. That moment counts as a round. */
static void
note_start(struct sw_timings *t, struct sw_job_timing *x, const struct sw_job *job, double first)
{
	const struct sw_lease *lease = job->lease;
	double since = lease->starts == 1 ? first : lease->since;

	if (isnan(since) || lease->starts == x->run)
		return;
	if (!isnan(x->granted)) {
		sw_pairs_add(&x->recorded.launch_s, lease->starts, whole_ms(since - x->granted));
	} else if (t->rounds.count > 0) {
		sw_pairs_add(&t->rounds, t->rounds.pair[t->rounds.count - 1].batch, since);
	}
	x->run = lease->starts;
	x->since = since;
	x->before_s = lease->starts == 1 ? 0 : lease->served_s;
	x->granted = NAN;
}

static void
note_job(struct sw_timings *t, const struct sw_jobs *jobs, const struct sw_job *job, int round)
{
	struct sw_job_timing *x = timing_of(t, job->name);
	struct sw_pairs *measured = &x->recorded.measured_restart_s;

	note_end(x, job);
	note_start(t, x, job, sw_job_history_time(jobs, job, "start"));
	note_end(x, job);
	if (!isnan(job->restart_s) &&
	    (measured->count == 0 || measured->pair[measured->count - 1].value != job->restart_s))
		sw_pairs_add(measured, round, job->restart_s);
}

static void
note_round(struct sw_timings *t, double time, const struct sw_jobs *jobs, struct sw_actions actions)
{
	int round = t->rounds.count == 0 ? 1 : t->rounds.pair[t->rounds.count - 1].batch + 1;

	for (size_t i = 0; i < jobs->count; i++)
		if (jobs->job[i].lease->starts > 0)
			note_job(t, jobs, &jobs->job[i], round);
	sw_pairs_add(&t->rounds, round, time);
	for (size_t i = 0; i < actions.count; i++)
		if (actions.action[i].action == SW_CREATE)
			timing_of(t, actions.action[i].job)->granted = time;
		else if (actions.action[i].action == SW_LAPSE)
			timing_of(t, actions.action[i].job)->told = time;
}

static void
read_record(struct sw_timings *t, const char *folder)
{
	static const struct sw_table table = {.fields = sw_action_fields,
	    .required = "job action place?",
	    .size = sizeof(struct sw_action)};
	struct sw_record record;
	struct sw_jobs jobs = {0};
	struct sw_actions actions = {0};
	struct sw_arena arena = {0};
	struct sw_error e;

	if (sw_record_open(&record, folder, &e) == 0 && record.mode == SW_ROUND_ACT &&
	    sw_jobs_read(&jobs, sw_files_path(&arena, folder, "jobs.tsv"), SW_PREDICT, &e) == 0 &&
	    sw_leases_read(&jobs, sw_files_path(&arena, folder, "leases.tsv"), &e) == 0)
		actions.action = sw_rows_read(&table, sw_files_path(&arena, folder, "actions.tsv"),
		    &actions.count, &arena, &e);
	if (actions.action != NULL)
		note_round(t, record.time, &jobs, actions);
	sw_jobs_free(&jobs);
	sw_arena_free(&arena);
}

int
sw_timings_read(struct sw_timings *t, struct sw_state *state, struct sw_error *e)
{
	const char *history = sw_state_path(state, "history");
	struct sw_dir_entries records;

	if (sw_files_list(&records, history, &t->arena, e) == -1)
		return -1;
	for (size_t i = 0; i < records.count; i++)
		read_record(t, sw_files_path(&t->arena, history, records.name[i]));
	sw_recorded_sort_rounds(&t->rounds);
	return 0;
}

struct sw_job_timing
sw_timings_take(struct sw_timings *t, const char *job)
{
	struct sw_job_timing *x = timing_of(t, job), taken = *x;

	x->recorded = (struct sw_recorded){0};
	return taken;
}

void
sw_timings_free(struct sw_timings *t)
{
	for (size_t i = 0; i < t->count; i++)
		sw_recorded_free(&t->job[i].recorded);
	sw_pairs_free(&t->rounds);
	sw_index_free(&t->index);
	sw_arena_free(&t->arena);
}
