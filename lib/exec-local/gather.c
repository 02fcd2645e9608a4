#include <math.h>

#include "base/number.h"
#include "exec-local/declared.h"
#include "exec-local/devices.h"
#include "exec-local/executor.h"
#include "exec-local/holds.h"
#include "exec-local/queue.h"
#include "exec-local/upgrade.h"
#include "exec-local/used.h"
#include "model/columns.h"
#include "model/leases.h"
#include "model/scaling.h"
#include "os/clock.h"
#include "os/files.h"
#include "plan/show.h"
#include "plan/snapshot.h"
#include "round/watch.h"

enum { SPOOL_PASSES = 3 };

#define JUMP_S 2 /* a larger difference between the two clocks means that one was set */

struct gather_context {
	struct sw_host *host;
	double now, uptime;
	struct sw_queue queue;
	struct sw_holds holds;
	struct sw_tree accounts;
	const char **unusable; /* by GPU: why it is withheld, or NULL */
	int withheld;
	struct sw_notes notes;
	struct sw_watch watch;
	int64_t uid; /* the last task's owner, whose name is slow to look up */
	const char *user;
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
	/* Each start and end of a run changes this folder. */
	sw_watch_add(&s->watch, sw_state_path(&s->host->state, "exec/running"), &s->arena);
	return taken == -1 ? -1 : 0;
}

static void
put_job(struct gather_context *s, const struct sw_job *job, double begin, double start,
    double gpu_s, const char *ending, int exit_status, const struct sw_used *m)
{
	for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
		if (c->writers & SW_INPUT)
			sw_put_record(&s->jobs, c->fields, job);
	SW_PUT_NUMBERS(&s->jobs, begin, start);
	sw_put_text(&s->jobs, ending);
	SW_PUT_NUMBERS(&s->jobs, gpu_s, exit_status >= 0 ? (double)exit_status : NAN,
	    sw_number_round(m->peak_gpu_mem_gib, 4), sw_number_round(m->peak_mem_gib, 4),
	    sw_number_round(m->gpu_util, 1), sw_number_round(m->idle_gpu_s, 3));
	sw_put_end(&s->jobs);
	if (job->lease->state != SW_NO_LEASE) {
		sw_put_record(&s->leases, sw_lease_fields, job->lease);
		sw_put_number(
		    &s->leases, job->lease->served_speed > 0 ? job->lease->served_speed : NAN);
		sw_put_end(&s->leases);
	}
}

/*
 * The planner sees a withheld GPU as a held, non-preemptible job that runs on it. Beside parts, it
 * is a part that has all of the memory.
 */
static void
put_withheld(struct gather_context *s, int gpu)
{
	const struct sw_cluster *cluster = &s->host->cluster;
	const struct sw_node *node = &cluster->node[cluster->node_of[gpu]];
	const char *place = sw_arena_printf(&s->arena, "%s:%d", node->name, gpu - node->first);
	struct sw_job job = sw_job_default;
	struct sw_lease *lease = sw_job_edit_lease(&job, &s->arena);

	job.name = lease->job = sw_arena_printf(&s->arena, "withheld:%d", gpu);
	job.submit = s->now;
	job.gpus = 1;
	if (sw_devices_holder(gpu, &s->queue) != NULL)
		job.shape.gpu_mem_gib = fmax(cluster->pool[node->pool].gpu_mem_gib, 1);
	job.held = true;
	job.preemptible = false;
	lease->state = SW_RUNNING;
	lease->place.text = place;
	put_job(s, &job, NAN, NAN, NAN, NULL, -1, &(struct sw_used){NAN, NAN, NAN, NAN, NAN});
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
	job->held = task->cancelled > 0;
	if (open->stop != SW_NO_STOP)
		lease->state = SW_STOPPING;
	return start;
}

/* Each run counts at the width, or the part of a GPU, that it had. */
static double
gpu_s_of(const struct sw_task *task, const struct sw_lease *lease, double now)
{
	double open_s = sw_lease_served_s(lease, now) - lease->served_s, gpu_s = 0;

	for (const struct sw_run *run = task->run; run < task->run + task->runs; run++)
		gpu_s += run->place.count * sw_run_share(run) *
		    (run->end == SW_END_NONE ? open_s : run->seconds);
	return sw_number_round(gpu_s, 3);
}

static void
describe_end(struct gather_context *s, struct sw_task *task, struct sw_job *job)
{
	const struct sw_run *last = task->runs > 0 ? &task->run[task->runs - 1] : NULL;

	if (last != NULL && last->detail != NULL)
		sw_notes_add(&s->notes, job->name, SW_NOTE, "its last run: %s", last->detail);
	if (task->ending.skipped && task->ending.detail != NULL)
		sw_notes_add(&s->notes, job->name, SW_NOTE, "%s", task->ending.detail);
	if (task->damaged > 0 && task->ending.outcome != SW_DONE)
		sw_notes_add(&s->notes, job->name, SW_NOTE, "%s", SW_TASK_DAMAGED);
	if ((job->outcome = task->ending.outcome) == SW_NO_OUTCOME) {
		if (!isnan(job->limit_s))
			job->limit_s = fmin(job->limit_s + sw_task_wasted_s(task), SW_MAX_SECONDS);
		return;
	}
	job->finish = fmax(job->submit, fmin(task->ending.finish, s->now));
	job->run_s = job->lease->served_s;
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
read_events(struct gather_context *s, struct sw_task *task, struct sw_events *events)
{
	const char *path = sw_task_public(task, "events");
	struct sw_watched *watched =
	    sw_task_open_run(task) != NULL ? sw_watch_add(&s->watch, path, &s->arena) : NULL;

	sw_events_read(events, path, (uid_t)task->owner.uid, s->now);
	if (watched != NULL)
		watched->batch = sw_events_batch(events);
	if (events->complaint.text[0] != '\0')
		sw_notes_add(&s->notes, task->name, SW_WARNING, "%s", events->complaint.text);
}

static void
describe_task(struct gather_context *s, struct sw_task *task)
{
	const struct sw_run *last = task->runs > 0 ? &task->run[task->runs - 1] : NULL;
	struct sw_job job = task->request.job;
	struct sw_events events = {0};
	struct sw_error ignored;
	int up = s->host->cluster.up;

	if (s->user == NULL || s->uid != task->owner.uid)
		s->user = sw_task_user(task);
	s->uid = task->owner.uid;
	job.user = s->user;
	job.submit = submit_of(s, task);
	sw_scaling_parse(&job, &s->arena, &ignored); /* The request was checked. */

	double start = describe_lease(s, task, &job);

	describe_end(s, task, &job);
	if (last != NULL)
		read_events(s, task, &events);
	sw_declared_check(task, &job, &events, s->now, &s->notes);
	check_account(s, &job);
	/* Reserving for it would idle the other GPUs for as long as the outside process runs. */
	if (sw_task_open_run(task) == NULL && job.outcome == SW_NO_OUTCOME &&
	    sw_scaling_narrowest(&job) <= up && sw_scaling_narrowest(&job) > up - s->withheld) {
		job.held = true;
		sw_notes_add(&s->notes, job.name, SW_NOTE,
		    "it needs %d GPUs, and %d of the %d are withheld", sw_scaling_narrowest(&job),
		    s->withheld, up);
	}

	double begin = sw_holds_describe(&s->holds, task, &job);
	struct sw_used used = sw_used_total(task);
	char span[SW_SHOW_DURATION];

	if (used.warned)
		sw_notes_add(&s->notes, job.name, SW_WARNING,
		    "its GPUs have been idle for over %s; it will be stopped if another job waits for them",
		    sw_show_duration(span, fmin(s->host->options.idle_limit_s, used.idle_for_s)));
	put_job(s, &job, begin, start, gpu_s_of(task, job.lease, s->now),
	    task->ending.detail == NULL && last != NULL ? last->detail : task->ending.detail,
	    last != NULL ? last->exit_status : -1, &used);
	sw_declared_put_epochs(&s->epochs, task, &events);
	sw_events_free(&events);
}

static int
write_tables(struct gather_context *s, const char *out, struct sw_error *e)
{
	struct sw_arena *arena = &s->arena;

	s->jobs = sw_writer_to(sw_files_path(arena, out, "jobs.tsv"));
	s->leases = sw_writer_to(sw_files_path(arena, out, "leases.tsv"));
	s->epochs = sw_writer_to(sw_files_path(arena, out, "epochs.tsv.gz"));
	for (const struct sw_columns *c = sw_column_list; c->fields != NULL; c++)
		if (c->writers & SW_INPUT)
			sw_put_names(&s->jobs, c->fields);
	SW_PUT_TEXTS(&s->jobs, "begin", "start", "ending", "gpu_seconds", "exit_status",
	    "peak_gpu_mem_gib", "peak_mem_gib", "gpu_util", "idle_gpu_seconds");
	sw_put_end(&s->jobs);
	sw_put_names(&s->leases, sw_lease_fields);
	sw_put_text(&s->leases, "served_speed");
	sw_put_end(&s->leases);
	sw_put_names(&s->epochs, sw_epoch_fields);
	sw_put_text(&s->epochs, "gpus");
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

static int
list_on_end(struct gather_context *s, struct sw_error *e)
{
	struct sw_writer w = sw_writer_to(sw_state_path(&s->host->state, SW_ON_END_LIST));

	w.unsynced = true;
	for (struct sw_task *task = s->queue.task; task < s->queue.task + s->queue.count; task++)
		if (sw_holds_admit_on_end(&s->holds, task))
			sw_writef(&w, "%s\n", task->name);
	return sw_writer_close(&w, e);
}

int
sw_local_gather(struct sw_host *host, double now, const char *out, struct sw_error *e)
{
	struct gather_context s = {.host = host, .now = now, .uptime = sw_clock_seconds()};
	const char *accounts;
	int status = -1;

	s.holds = (struct sw_holds){&s.queue, &s.notes, &s.watch, now};
	if (sw_snapshot_find(&accounts, host->state.dir, "accounts", &s.arena, e) == 0 &&
	    (accounts == NULL || sw_tree_read(&s.accounts, accounts, e) == 0) &&
	    sw_upgrade(host, e) == 0 && sw_queue_open(&s.queue, host, e) == 0 &&
	    drain_spool(&s, e) == 0 && sw_queue_read(&s.queue, host, e) == 0 &&
	    sw_holds_settle(&s.holds, e) == 0 && sw_host_flush(host, e) == 0) {
		s.unusable = sw_devices_withheld(host, &s.queue, &s.notes);
		for (int gpu = 0; gpu < host->cluster.gpus; gpu++)
			s.withheld += s.unusable[gpu] != NULL;
		s.holds.usable_gpus = host->cluster.up - s.withheld;
		sw_holds_open(&s.holds, host);
		status = list_on_end(&s, e) == -1 ? -1 : write_tables(&s, out, e);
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
