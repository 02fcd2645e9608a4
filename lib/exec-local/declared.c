#include "exec-local/declared.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "model/scaling.h"
#include "model/trajectory.h"
#include "os/files.h"
#include "table/keyvalue.h"

/* The job's clock and ours begin and end at slightly different moments. */
#define SLACK_S 1

void
sw_declared_scale_epochs(struct sw_events *events, double served_s)
{
	double sum_s = 0;

	for (size_t i = 0; i < events->count; i++)
		sum_s += fmax(0, events->event[i].row.seconds);
	for (size_t i = 0; i < events->count && sum_s > served_s + SLACK_S; i++) {
		double *seconds = &events->event[i].row.seconds;

		if (!isnan(*seconds))
			*seconds = sw_number_round(*seconds * served_s / sum_s, 6);
	}
}

/* What one run reported. */
struct run_events {
	const struct sw_epoch *first; /* or NULL */
	int done;                     /* the highest epoch that it completed, or 0 */
};

/* Reads a run's events from *next on. Call it for each run that started, in order. */
static struct run_events
events_of_run(const struct sw_task *task, size_t run, const struct sw_events *events, size_t *next)
{
	struct run_events s = {0};
	int64_t end = INT64_MAX;

	for (size_t later = run + 1; later < task->runs && end == INT64_MAX; later++)
		if (task->run[later].pid != 0)
			end = task->run[later].offset;
	for (; *next < events->count && (int64_t)events->event[*next].offset < end; ++*next) {
		const struct sw_epoch *row = &events->event[*next].row;

		if (s.first == NULL)
			s.first = row;
		if (!isnan(row->seconds) && row->epoch > s.done)
			s.done = row->epoch;
	}
	return s;
}

double
sw_declared_restart_s(const struct sw_task *task, const struct sw_events *events)
{
	double start_s = 0, starts = 0, stop_s = 0, stops = 0;
	size_t next = 0;

	for (size_t i = 0; i < task->runs; i++) {
		const struct sw_run *run = &task->run[i];

		if (run->pid == 0)
			continue;

		const struct sw_epoch *first = events_of_run(task, i, events, &next).first;

		if (first != NULL && !isnan(first->time)) {
			double lost_s = fmax(0, first->time - fmax(0, first->seconds) - run->since);

			start_s += run->end != SW_END_NONE ? fmin(lost_s, run->seconds) : lost_s;
			starts++;
		}
		if (run->end == SW_END_STOPPED) {
			stop_s += run->stop_s;
			stops++;
		}
	}
	return starts > 0 ? sw_number_round(start_s / starts + stop_s / fmax(1, stops), 3) : NAN;
}

void
sw_declared_put_widths(
    struct sw_writer *w, const struct sw_task *task, const struct sw_events *events)
{
	bool mixed = false;
	size_t run = 0;
	int gpus = 0;

	for (size_t i = 0; i < events->count; i++) {
		struct sw_epoch row = events->event[i].row;

		for (; run < task->runs &&
		     (task->run[run].pid == 0 ||
			 task->run[run].offset <= (int64_t)events->event[i].offset);
		     run++)
			if (task->run[run].pid != 0) {
				mixed |= gpus != 0 && gpus != task->run[run].place.count;
				gpus = task->run[run].place.count;
			}
		row.job = task->name;
		sw_put_record(w, sw_epoch_fields, &row);
		sw_put_number(w, mixed || gpus == 0 ? NAN : gpus);
		sw_put_end(w);
		mixed &= isnan(row.seconds);
	}
}

double
sw_declared_served_speed(const struct sw_task *task, const struct sw_job *job)
{
	double work_s = 0, served_s = 0;

	for (const struct sw_run *run = task->run; run < task->run + task->runs; run++)
		if (run->end != SW_END_NONE && run->seconds > 0) {
			double speed = sw_scaling_speed(job, run->place.count);

			work_s += run->seconds * (speed > 0 ? speed : 1);
			served_s += run->seconds;
		}
	return served_s > 0 ? sw_number_digits(work_s / served_s, 9) : NAN;
}

double
sw_declared_shrinkage(const struct sw_task *task, const struct sw_run *run)
{
	double widest = fmax(1, task->request.job.gpus);

	for (size_t i = 0; i < task->runs; i++)
		widest = fmax(widest, task->run[i].place.count);
	return widest / fmax(1, run->place.count);
}

static double
slowest_epoch_s(const struct sw_events *events)
{
	double slowest_s = NAN;

	for (size_t i = 0; i < events->count; i++)
		slowest_s = fmax(slowest_s, events->event[i].row.seconds);
	return slowest_s;
}

bool
sw_declared_stalled(const struct sw_task *task, const struct sw_events *events)
{
	/* A run shorter than this may have saved part of an epoch, which is not reported. */
	double enough_s =
	    2 * slowest_epoch_s(events) + fmax(0, sw_declared_restart_s(task, events));
	struct run_events before = {0};
	bool resumed = false;
	size_t next = 0;
	int done = 0;

	for (size_t i = 0; i < task->runs; i++) {
		const struct sw_run *run = &task->run[i];

		if (run->pid == 0)
			continue;

		struct run_events s = events_of_run(task, i, events, &next);
		bool began_again = s.first != NULL && before.first != NULL && before.done > 0 &&
		    s.first->epoch <= before.first->epoch;
		bool stood_still = run->end == SW_END_STOPPED && s.done <= done &&
		    run->seconds - run->stop_s >
			enough_s * sw_declared_shrinkage(task, run) + SLACK_S;

		if (resumed && (began_again || stood_still))
			return true;
		resumed = run->end == SW_END_STOPPED;
		done = s.done > done ? s.done : done;
		before = s;
	}
	return false;
}

double
sw_declared_length_s(const struct sw_job *job, const struct sw_events *events)
{
	double epochs = isnan(job->epochs) ? sw_trajectory_epochs(&job->declared) : job->epochs;
	double epoch_s = slowest_epoch_s(events);

	for (size_t i = 0; i < job->profile.count; i++)
		epoch_s = fmax(epoch_s, job->profile.pair[i].value);
	return epochs > 0 ? epochs * epoch_s : NAN;
}

static const struct sw_field penalty_fields[] = {
    {.name = "until", .type = SW_TIME, .max = SW_MAX_SECONDS},
    {0},
};

static const char *
penalty_path(struct sw_task *task)
{
	return sw_arena_printf(
	    &task->arena, "%s/exec/doubt-%" PRId64 ".tsv", task->host->state.dir, task->owner.uid);
}

/* A file that cannot be read means no penalty. */
double
sw_declared_penalty_end(struct sw_task *task)
{
	const char *path = penalty_path(task);
	struct sw_error ignored;
	double until = 0;

	if (sw_files_exist(path))
		sw_keyvalue_read_strict(penalty_fields, path, &until, NULL, &ignored);
	return until;
}

void
sw_declared_penalize(struct sw_task *task, double until)
{
	struct sw_error ignored;

	if (until > sw_declared_penalty_end(task))
		sw_keyvalue_write(penalty_fields, penalty_path(task), &until, &ignored);
}
