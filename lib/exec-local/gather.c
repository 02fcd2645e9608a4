#include <math.h>

#include "base/number.h"
#include "exec-local/declared.h"
#include "exec-local/executor.h"
#include "exec-local/holds.h"
#include "exec-local/nvidia_smi.h"
#include "exec-local/publish.h"
#include "exec-local/queue.h"
#include "model/columns.h"
#include "model/leases.h"
#include "model/scaling.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/snapshot.h"
#include "round/watch.h"

enum { SPOOL_PASSES = 3 };

#define JUMP_S 2  /* a larger difference between the two clocks means that one was set */
#define OVERRUN 2 /* a declared length is ignored after running this many times as long */

struct gather_context {
	struct sw_host *host;
	double now, uptime;
	struct sw_queue queue;
	struct sw_holds holds;
	struct sw_tree accounts;
	const char **unusable; /* by GPU: why it is withheld, or NULL */
	int withheld;
	bool elastic; /* some job gives `scaling`, so the tables tell of widths */
	struct sw_notes notes;
	struct sw_watch watch;
	struct sw_writer jobs, leases, epochs;
	struct sw_arena arena;
};

/* Removing requests changes the spool's stamp, so repeat until a pass finds none. */
static int
drain_spool(struct gather_context *s, struct sw_error *e)
{
	int taken = 1;

	for (int pass = 0; pass < SPOOL_PASSES && taken > 0; pass++) {
		s->watch.count = 0;
		sw_watch_add(&s->watch, sw_state_path(&s->host->state, "spool"), &s->arena);
		taken = sw_spool_drain(s->host, &s->notes, e);
	}
	sw_watch_add(&s->watch, sw_state_path(&s->host->state, SW_HOST_WAKEUP), &s->arena);
	return taken == -1 ? -1 : 0;
}

static void
find_withheld_gpus(struct gather_context *s)
{
	const char *program = s->host->options.nvidia_smi;
	int gpus = s->host->cluster.gpus;
	struct sw_error e;

	s->unusable = sw_arena_alloc(&s->arena, (size_t)gpus * sizeof *s->unusable);
	if (program == NULL)
		return;
	if (sw_smi_unusable(&s->host->state, program, s->unusable, (size_t)gpus, &e) == -1) {
		sw_notes_add(&s->notes, NULL, SW_PROBLEM, "%s; free GPUs are withheld", e.text);
		for (int gpu = 0; gpu < gpus; gpu++)
			s->unusable[gpu] = "nvidia-smi cannot tell who uses it";
	}
	for (int gpu = 0; gpu < gpus; gpu++) {
		for (size_t i = 0; i < s->queue.count && s->unusable[gpu] != NULL; i++)
			if (sw_queue_holds(&s->queue.task[i], gpu))
				s->unusable[gpu] = NULL;
		s->withheld += s->unusable[gpu] != NULL;
	}
}

static void
put_job(struct gather_context *s, const struct sw_job *job, double start, double gpu_s,
    const char *ending)
{
	for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
		if (c->writers & SW_INPUT)
			sw_put_record(&s->jobs, c->fields, job);
	sw_put_number(&s->jobs, start);
	sw_put_text(&s->jobs, ending);
	sw_put_number(&s->jobs, gpu_s);
	sw_put_end(&s->jobs);
	if (job->lease->state != SW_NO_LEASE) {
		sw_put_record(&s->leases, sw_lease_fields, job->lease);
		if (s->elastic)
			sw_put_number(&s->leases,
			    job->lease->served_speed > 0 ? job->lease->served_speed : NAN);
		sw_put_end(&s->leases);
	}
}

/* The planner sees a withheld GPU as a held, non-preemptible job that runs on it. */
static void
put_withheld(struct gather_context *s, int gpu)
{
	const char *place = sw_arena_printf(&s->arena, "%s:%d", s->host->cluster.node->name, gpu);
	struct sw_job job = sw_job_default;
	struct sw_lease *lease = sw_job_edit_lease(&job, &s->arena);

	job.name = lease->job = sw_arena_printf(&s->arena, "withheld:%d", gpu);
	job.submit = s->now;
	job.gpus = 1;
	job.held = true;
	job.preemptible = false;
	lease->state = SW_RUNNING;
	lease->place.text = place;
	put_job(s, &job, NAN, NAN, NULL);
	sw_notes_add(
	    &s->notes, job.name, SW_WARNING, "%s is withheld: %s", place, s->unusable[gpu]);
}

/* The run's start. If the wall clock has been set since, the monotonic clock is believed. */
static double
since_of(const struct gather_context *s, const struct sw_run *run)
{
	double since = s->now - (s->uptime - run->uptime);

	if (fabs(since - run->since) <= JUMP_S)
		since = run->since;
	return sw_number_round(fmax(0, fmin(since, s->now)), 3);
}

/* Returns the first start, or NAN. */
static double
describe_lease(struct gather_context *s, struct sw_task *task, struct sw_job *job)
{
	const struct sw_run *open = sw_task_open_run(task);
	struct sw_lease *lease = sw_job_edit_lease(job, &s->arena);
	double start = NAN;

	lease->job = job->name;
	lease->served_s = sw_task_served_s(task);
	lease->served_speed = sw_declared_served_speed(task, job);
	for (const struct sw_run *run = task->run; run < task->run + task->runs; run++) {
		if (run->pid == 0 && run != open)
			continue;
		if (run->pid != 0 && isnan(start))
			start = fmax(job->submit, fmin(run->since, s->now));
		lease->state = SW_SUSPENDED;
		lease->place = run->place;
		lease->starts++;
	}
	if (open == NULL)
		return start;
	lease->state = open->pid != 0 ? SW_RUNNING : SW_DISPATCHED;
	lease->since = open->pid != 0 ? since_of(s, open) : NAN;
	job->held = sw_task_has_flag(task, "cancelled");
	if (sw_task_has_flag(task, "stop") ||
	    (job->held && sw_state_paused(&s->host->state) == NULL))
		lease->state = SW_STOPPING;
	else if (job->held)
		sw_notes_add(&s->notes, job->name, SW_NOTE,
		    "it is cancelled, but runs on until the pause ends");
	return start;
}

/* Each run counts at the width that it had. */
static double
gpu_s_of(const struct sw_task *task, const struct sw_lease *lease, double now)
{
	double gpu_s = lease->place.count * (sw_lease_served_s(lease, now) - lease->served_s);

	for (const struct sw_run *run = task->run; run < task->run + task->runs; run++)
		gpu_s += run->place.count * run->seconds;
	return sw_number_round(gpu_s, 3);
}

static void
describe_end(struct gather_context *s, struct sw_task *task, struct sw_job *job)
{
	const struct sw_run *last = task->runs > 0 ? &task->run[task->runs - 1] : NULL;

	if (last != NULL && last->detail != NULL)
		sw_notes_add(&s->notes, job->name, SW_NOTE, "its last run: %s", last->detail);
	if (sw_task_has_flag(task, "damaged") && task->ending.outcome != SW_DONE)
		sw_notes_add(&s->notes, job->name, SW_NOTE, "%s", SW_TASK_DAMAGED);
	if ((job->outcome = task->ending.outcome) == SW_NO_OUTCOME)
		return;
	job->finish = fmax(job->submit, fmin(task->ending.finish, s->now));
	job->run_s = job->lease->served_s;
}

static void
check_length(struct gather_context *s, struct sw_task *task, struct sw_job *job,
    const struct sw_events *events)
{
	double served_s = sw_lease_served_s(job->lease, s->now);
	double work_s = served_s - fmax(0, job->restart_s) * job->lease->starts;
	double slower = 1;

	for (size_t i = 0; i < task->runs; i++)
		slower = fmax(slower, sw_declared_shrinkage(task, &task->run[i]));

	bool overrun = work_s > OVERRUN * slower * sw_declared_length_s(job, events);
	bool declared = !isnan(job->epochs) || job->declared.count > 0;

	if (overrun && !job->preemptible)
		sw_declared_penalize(task, s->now + served_s);
	if (job->outcome != SW_NO_OUTCOME ||
	    !(overrun ||
		(declared && job->lease->starts == 0 &&
		    task->owner.submit <= sw_declared_penalty_end(task))))
		return;
	job->epochs = NAN;
	job->declared = (struct sw_pairs){0};
	sw_notes_add(&s->notes, job->name, SW_NOTE,
	    "%s has run more than twice as long as it declared, so it is planned as if it had "
	    "declared no epochs",
	    overrun ? "it" : "another job of its owner");
}

static void
check_declarations(
    struct gather_context *s, struct sw_task *task, struct sw_job *job, struct sw_events *events)
{
	static const char stalled[] = "it resumed without progress, and will not be preempted "
				      "again; does it save and load its checkpoint?";
	double served_s = sw_lease_served_s(job->lease, s->now);
	bool warned = sw_task_has_flag(task, "stalled");
	struct sw_error ignored;

	sw_declared_scale_epochs(events, served_s);
	if ((job->restart_s = sw_declared_restart_s(task, events)) > served_s)
		job->restart_s = served_s;
	if (job->outcome == SW_NO_OUTCOME && job->preemptible &&
	    (warned || sw_declared_stalled(task, events))) {
		job->preemptible = false;
		/* Warn in every round's notes, and once in the job's log. */
		sw_notes_add(&s->notes, task->name, SW_WARNING, "%s", stalled);
		if (!warned && sw_task_set_flag(task, "stalled", &ignored) == 0)
			sw_task_log(task, "%s", stalled);
	}
	check_length(s, task, job, events);
}

/* Only the users listed in an account may use it. An account with no children is open to all. */
static void
check_account(struct gather_context *s, struct sw_job *job)
{
	struct sw_tree *tree = &s->accounts;

	if (job->account == NULL || tree->count <= 1 ||
	    sw_tree_find(tree, job->account, job->user, NULL) != SW_NONE)
		return;

	size_t account = sw_tree_find(tree, job->account, NULL, NULL);
	bool open = account != SW_NONE && account != 0;

	for (size_t i = 0; open && i < tree->count; i++)
		open = tree->assoc[i].up != account;
	if (open)
		return;
	sw_notes_add(&s->notes, job->name, SW_WARNING,
	    "%s has no share in the account '%s', which is ignored", job->user, job->account);
	job->account = NULL;
}

/*
 * A job can come after the round has read the clock. It is put within the millisecond before, with
 * a microsecond for each millisecond that it was late, so that such jobs keep their order.
 */
static double
submit_of(const struct gather_context *s, const struct sw_task *task)
{
	double late_s = task->owner.submit - s->now;

	return late_s < 0 ? task->owner.submit : fmax(0, s->now - fmax(0, 0.9 - late_s) / 1000);
}

static void
describe_task(struct gather_context *s, struct sw_task *task)
{
	const char *path = sw_task_public(task, "events");
	struct sw_job job = task->request.job;
	struct sw_events events;
	struct sw_error ignored;
	int up = s->host->cluster.up;

	job.user = sw_task_user(task);
	job.submit = submit_of(s, task);
	sw_scaling_parse(&job, &s->arena, &ignored); /* The request was checked. */

	double start = describe_lease(s, task, &job);
	/* A waiting job is watched too, since this very round may start it. */
	struct sw_watched *watched = sw_watch_add(&s->watch, path, &s->arena);

	describe_end(s, task, &job);
	sw_events_read(&events, path, (uid_t)task->owner.uid, s->now);
	watched->batch = sw_events_batch(&events);
	if (events.complaint.text[0] != '\0')
		sw_notes_add(&s->notes, job.name, SW_WARNING, "%s", events.complaint.text);
	check_declarations(s, task, &job, &events);
	check_account(s, &job);
	/* Reserving for it would idle the other GPUs for as long as the outside process runs. */
	if (sw_task_open_run(task) == NULL && job.outcome == SW_NO_OUTCOME &&
	    sw_scaling_narrowest(&job) <= up && sw_scaling_narrowest(&job) > up - s->withheld) {
		job.held = true;
		sw_notes_add(&s->notes, job.name, SW_NOTE,
		    "it needs %d GPUs, and %d of the %d are withheld", sw_scaling_narrowest(&job),
		    s->withheld, up);
	}
	sw_holds_describe(&s->holds, task, &job);
	sw_task_publish(task, &ignored);
	put_job(s, &job, start, gpu_s_of(task, job.lease, s->now),
	    task->ending.detail == NULL && task->runs > 0 ? task->run[task->runs - 1].detail
							  : task->ending.detail);
	if (s->elastic)
		sw_declared_put_widths(&s->epochs, task, &events);
	else
		sw_events_put(&s->epochs, job.name, &events);
	sw_events_free(&events);
}

static int
write_tables(struct gather_context *s, const char *out, struct sw_error *e)
{
	struct sw_arena *arena = &s->arena;

	if (sw_writer_open(&s->jobs, sw_files_path(arena, out, "jobs.tsv"), e) == -1 ||
	    sw_writer_open(&s->leases, sw_files_path(arena, out, "leases.tsv"), e) == -1 ||
	    sw_writer_open(&s->epochs, sw_files_path(arena, out, "epochs.tsv.gz"), e) == -1)
		return -1;
	for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
		if (c->writers & SW_INPUT)
			sw_put_names(&s->jobs, c->fields);
	sw_put_text(&s->jobs, "start");
	sw_put_text(&s->jobs, "ending");
	sw_put_text(&s->jobs, "gpu_seconds");
	sw_put_end(&s->jobs);
	sw_put_names(&s->leases, sw_lease_fields);
	sw_put_names(&s->epochs, sw_epoch_fields);
	for (size_t i = 0; i < s->queue.count; i++)
		s->elastic |= s->queue.task[i].request.job.scaling.text != NULL;
	if (s->elastic) {
		sw_put_text(&s->leases, "served_speed");
		sw_put_text(&s->epochs, "gpus");
	}
	sw_put_end(&s->leases);
	sw_put_end(&s->epochs);
	for (size_t i = 0; i < s->queue.count; i++)
		describe_task(s, &s->queue.task[i]);
	for (int gpu = 0; gpu < s->host->cluster.gpus; gpu++)
		if (s->unusable[gpu] != NULL)
			put_withheld(s, gpu);
	if (sw_writer_close(&s->jobs, e) == -1 || sw_writer_close(&s->leases, e) == -1 ||
	    sw_writer_close(&s->epochs, e) == -1 ||
	    sw_cluster_write(&s->host->cluster, sw_files_path(arena, out, "cluster.tsv"), e) ==
		-1 ||
	    sw_notes_write(&s->notes, sw_files_path(arena, out, "notes.tsv"), e) == -1)
		return -1;
	return sw_watch_write(&s->watch, sw_files_path(arena, out, "watch.tsv"), e);
}

int
sw_local_gather(struct sw_host *host, double now, const char *out, struct sw_error *e)
{
	struct gather_context s = {.host = host, .now = now, .uptime = sw_clock_seconds()};
	const char *accounts;
	int status = -1;

	if (sw_snapshot_find(&accounts, host->state.dir, "accounts", &s.arena, e) == 0 &&
	    (accounts == NULL || sw_tree_read(&s.accounts, accounts, e) == 0) &&
	    sw_queue_prune(host, e) == 0 && drain_spool(&s, e) == 0 &&
	    sw_queue_read(&s.queue, host, e) == 0 && sw_holds_settle(&s.queue, now, e) == 0) {
		find_withheld_gpus(&s);
		s.holds = (struct sw_holds){
		    &s.queue, &s.notes, &s.watch, now, host->cluster.up - s.withheld};
		sw_holds_open(&s.holds, host);
		status = write_tables(&s, out, e);
	}
	sw_writer_abandon(&s.jobs);
	sw_writer_abandon(&s.leases);
	sw_writer_abandon(&s.epochs);
	sw_holds_free(&s.holds);
	sw_queue_free(&s.queue);
	sw_tree_free(&s.accounts);
	sw_notes_free(&s.notes);
	sw_arena_free(&s.arena);
	return status;
}
