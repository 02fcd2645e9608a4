#include "exec-local/declared.h"

#include <inttypes.h>
#include <math.h>

#include "base/number.h"
#include "exec-local/job_log.h"
#include "exec-local/journal.h"
#include "model/leases.h"
#include "model/scaling.h"
#include "model/trajectory.h"
#include "os/clock.h"
#include "os/files.h"
#include "table/keyvalue.h"

/* The job's clock and ours begin and end at slightly different moments. */
#define SLACK_S 1
#define OVERRUN 2 /* a declared length is ignored after running this many times as long */

/* Scales the epochs' times down if they add up to more than the job has run. */
static void
scale_epochs(struct sw_events *events, double served_s)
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

/*
 * The mean time from start to first epoch, plus the mean time to stop. NAN until measured. An epoch
 * may have begun in earlier runs, so a start that seems quick gets back their unreported time.
 */
static double
restart_s_of(const struct sw_task *task, const struct sw_events *events)
{
	double start_s = 0, starts = 0, stop_s = 0, stops = 0, unreported_s = 0;
	size_t next = 0;

	for (size_t i = 0; i < task->runs; i++) {
		const struct sw_run *run = &task->run[i];

		if (run->pid == 0)
			continue;

		const struct sw_epoch *first = events_of_run(task, i, events, &next).first;

		if (first != NULL && !isnan(first->time)) {
			double lost_s = first->time - fmax(0, first->seconds) - run->since;
			double usual_s = start_s / fmax(1, starts);

			lost_s = fmax(fmax(0, lost_s), fmin(lost_s + unreported_s, usual_s));
			unreported_s = run->since - events->event[next - 1].row.time;
			start_s += run->end != SW_END_NONE ? fmin(lost_s, run->seconds) : lost_s;
			starts++;
		}
		unreported_s += run->seconds;
		if (run->end == SW_END_STOPPED) {
			stop_s += run->stop_s;
			stops++;
		}
	}
	return starts > 0 ? sw_number_round(start_s / starts + stop_s / fmax(1, stops), 3) : NAN;
}

void
sw_declared_put_epochs(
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
		sw_put_number(
		    w, mixed || gpus == 0 || task->request.job.scaling.text == NULL ? NAN : gpus);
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
	return served_s > 0 && job->scaling.text != NULL ? sw_number_digits(work_s / served_s, 9)
							 : NAN;
}

/* How many times wider than this run the job's widest was. Its epochs may be that much longer. */
static double
shrinkage(const struct sw_task *task, const struct sw_run *run)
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

/* Whether a resumed run repeated its epochs or completed no new one. */
static bool
has_stalled(const struct sw_task *task, const struct sw_events *events)
{
	/* A run shorter than this may have saved part of an epoch, which is not reported. */
	double enough_s = 2 * slowest_epoch_s(events) + fmax(0, restart_s_of(task, events));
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
		    run->seconds - run->stop_s > enough_s * shrinkage(task, run) + SLACK_S;

		if (resumed && (began_again || stood_still))
			return true;
		resumed = run->end == SW_END_STOPPED;
		done = s.done > done ? s.done : done;
		before = s;
	}
	return false;
}

static double
epochs_of(const struct sw_job *job)
{
	return isnan(job->epochs) ? sw_trajectory_epochs(&job->declared) : job->epochs;
}

double
sw_declared_finish(struct sw_task *task)
{
	double epochs = epochs_of(&task->request.job), now = sw_wallclock_now(), finish = NAN;
	struct sw_events events = {0};

	if (epochs > 0)
		sw_events_read(
		    &events, sw_task_public(task, "events"), (uid_t)task->owner.uid, INFINITY);
	for (size_t i = 0; i < events.count; i++)
		if (events.event[i].row.epoch >= epochs && !isnan(events.event[i].row.seconds))
			finish = fmin(events.event[i].row.time, now);
	sw_events_free(&events);
	return finish;
}

/* Its declared epochs times its slowest declared or reported epoch. NAN if either is unknown. */
static double
declared_length_s(const struct sw_job *job, const struct sw_events *events)
{
	double epochs = epochs_of(job), epoch_s = slowest_epoch_s(events);

	for (size_t i = 0; i < job->profile.count; i++)
		epoch_s = fmax(epoch_s, job->profile.pair[i].value);
	return epochs > 0 ? epochs * epoch_s : NAN;
}

/*
 * A job that understated its length and cannot be stopped costs its owner: their jobs submitted up
 * to a time wait as if they had declared no length. Extends that time to `until`, and returns it.
 */
static double
penalty_end(struct sw_task *task, double until)
{
	static const struct sw_field fields[] = {
	    {.name = "until", .type = SW_TIME, .max = SW_MAX_SECONDS}, {0}};
	const char *path = sw_arena_printf(
	    &task->arena, "%s/exec/doubt-%" PRId64 ".tsv", task->host->state.dir, task->owner.uid);
	struct sw_error ignored;
	double stored = 0;

	if (sw_files_exist(path))
		sw_keyvalue_read(fields, path, SW_STRICT, &stored, NULL, &ignored);
	if (until > stored)
		sw_keyvalue_write(fields, path, &until, &ignored);
	return fmax(stored, until);
}

static void
check_length(struct sw_task *task, struct sw_job *job, const struct sw_events *events, double now,
    struct sw_notes *notes)
{
	double served_s = sw_lease_served_s(job->lease, now);
	double work_s = served_s - fmax(0, job->restart_s) * job->lease->starts;
	double slower = 1;

	for (size_t i = 0; i < task->runs; i++)
		slower = fmax(slower, shrinkage(task, &task->run[i]));

	bool overrun = work_s > OVERRUN * slower * declared_length_s(job, events);
	bool declared = !isnan(job->epochs) || job->declared.count > 0;

	if (overrun && !job->preemptible)
		penalty_end(task, now + served_s);
	if (job->outcome != SW_NO_OUTCOME ||
	    !(overrun ||
		(declared && job->lease->starts == 0 &&
		    task->owner.submit <= penalty_end(task, 0))))
		return;
	job->epochs = NAN;
	job->declared = (struct sw_pairs){0};
	sw_notes_add(notes, job->name, SW_NOTE,
	    "%s has run more than twice as long as it declared, so it is planned as if it had "
	    "declared no epochs",
	    overrun ? "it" : "another job of its owner");
}

void
sw_declared_check(struct sw_task *task, struct sw_job *job, struct sw_events *events, double now,
    struct sw_notes *notes)
{
	static const char stalled[] = "it resumed without progress, and will not be preempted "
				      "again; does it save and load its checkpoint?";
	double served_s = sw_lease_served_s(job->lease, now);
	bool warned = task->stalled;
	struct sw_error ignored;

	scale_epochs(events, served_s);
	if ((job->restart_s = restart_s_of(task, events)) > served_s)
		job->restart_s = served_s;
	if (job->outcome == SW_NO_OUTCOME && job->preemptible &&
	    (warned || has_stalled(task, events))) {
		job->preemptible = false;
		/* Warn in every round's notes, and once in the job's log. */
		sw_notes_add(notes, task->name, SW_WARNING, "%s", stalled);
		if (!warned && sw_journal_add(task, SW_EVENT_STALL, now, NULL, &ignored) == 0)
			sw_job_log_say(task, "%s", stalled);
	}
	check_length(task, job, events, now, notes);
}
