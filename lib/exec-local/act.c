#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exec-local/executor.h"
#include "exec-local/proctrack.h"
#include "exec-local/publish.h"
#include "exec-local/queue.h"
#include "exec-local/supervisor.h"
#include "lease/lease.h"
#include "model/scaling.h"
#include "os/files.h"
#include "os/process.h"
#include "table/rows.h"

enum { LAUNCH_WAIT_MS = 10000 };

#define LOCK_WAIT_S 10 /* for a supervisor that has recorded the end and is exiting */

/* Each step returns an enum sw_result_kind, with the detail in *e. */
#define result_with(result, e, ...) (sw_error_set(e, __VA_ARGS__), (result))

extern char **environ;

struct act_context {
	struct sw_queue queue;
	struct sw_predecessor *predecessor; /* of the run that is being dispatched */
	size_t predecessors;
};

/* Whether these actions start the running task again on another number of GPUs. */
static bool
is_resized(const struct sw_task *task, const struct sw_action *action, size_t count)
{
	struct sw_error ignored;

	for (const struct sw_action *x = action; x < action + count; x++) {
		struct sw_gpus place = {.text = x->place};

		if (x->action == SW_CREATE && strcmp(x->job, task->name) == 0)
			return sw_gpus_check(&place, &ignored) == 0 &&
			    place.count != sw_task_open_run(task)->place.count;
	}
	return false;
}

static int
lapse(struct sw_task *task, const struct sw_action *action, size_t count, struct sw_error *e)
{
	const struct sw_run *run = sw_task_open_run(task);

	if (run == NULL)
		return result_with(SW_RESULT_SKIPPED, e, "it has ended already");
	if (run->pid != 0 && (!task->request.job.preemptible || sw_task_has_flag(task, "stalled")))
		return result_with(SW_RESULT_SKIPPED, e, "it may not be preempted");
	if ((is_resized(task, action, count) && sw_task_set_flag(task, "resize", e) == -1) ||
	    sw_task_set_flag(task, "stop", e) == -1)
		return SW_RESULT_FAILED;
	if (run->pid == 0)
		return result_with(SW_RESULT_SKIPPED, e, "it had not started, and is withdrawn");
	return result_with(SW_RESULT_PENDING, e, "it is told to stop");
}

static int
check_place(const struct sw_task *task, const char *text, struct sw_error *e)
{
	struct sw_gpus place = {.text = text};
	struct sw_job job = task->request.job;

	if (sw_gpus_check(&place, e) == -1 ||
	    sw_scaling_parse(&job, &task->host->state.arena, e) == -1)
		return -1;
	if (!sw_scaling_names(&job, place.count))
		return sw_fail(e, "place: %d GPUs for a job that needs %d", place.count,
		    task->request.job.gpus);
	sw_gpus_resolve(&place, &task->host->cluster, &task->host->state.arena);
	for (int i = 0; i < place.count; i++)
		if (place.gpu[i] == -1)
			return sw_fail(e, "place: %.200s is not on this machine", text);
	return 0;
}

/* Lists the runs on these GPUs. Returns the first that has not been told to stop, or NULL. */
static const struct sw_task *
find_predecessors(struct act_context *a, const char *place)
{
	a->predecessors = 0;
	for (size_t i = 0; i < a->queue.count; i++) {
		struct sw_task *other = &a->queue.task[i];
		struct sw_gpu_name gpu;
		bool overlaps = false;

		for (const char *p = place; sw_task_open_run(other) && sw_gpus_next(&p, &gpu);)
			overlaps |= sw_queue_holds(other, gpu.index);
		if (overlaps && !sw_task_has_flag(other, "stop"))
			return other;
		if (overlaps)
			a->predecessor[a->predecessors++] =
			    (struct sw_predecessor){other->name, other->runs - 1};
	}
	return NULL;
}

/* The pipe closes when the command is executed. runs.tsv then confirms that it started. */
static int
verify_launch(struct sw_task *task, int report, struct sw_error *e)
{
	struct pollfd ready = {.fd = report, .events = POLLIN};
	char cause[sizeof e->text] = "";

	if (poll(&ready, 1, LAUNCH_WAIT_MS) < 1)
		return result_with(SW_RESULT_PENDING, e, "it is slow to start");

	bool failed = read(report, cause, sizeof cause - 1) > 0;
	int status = sw_task_read_runs(task, e);

	if (failed)
		return result_with(SW_RESULT_FAILED, e, "%s", cause);
	if (status == -1)
		return SW_RESULT_FAILED;
	if (task->runs == 0 || task->run[task->runs - 1].pid == 0)
		return result_with(SW_RESULT_FAILED, e, "its supervisor did not start it");
	return result_with(SW_RESULT_DONE, e, "process %d", task->run[task->runs - 1].pid);
}

static int
dispatch(
    struct act_context *a, struct sw_task *task, const char *place, int lock, struct sw_error *e)
{
	int end[2], result = SW_RESULT_FAILED;

	if (sw_files_remove(sw_task_path(task, "stop"), e) == -1 ||
	    sw_files_remove(sw_task_path(task, "resize"), e) == -1)
		return SW_RESULT_FAILED;
	task->run = sw_rows_extend(task->run, task->runs, sizeof *task->run, &task->arena);
	task->run[task->runs++] = (struct sw_run){.place.text = place};
	sw_gpus_check(&task->run[task->runs - 1].place, e); /* It counts the GPUs. */
	if (sw_task_write_runs(task, e) == -1 ||
	    (pipe(end) == -1 && sw_files_fail("pipe", e) == -1))
		return SW_RESULT_FAILED;
	sw_task_publish_file(task, "runs.tsv", e);
	fcntl(end[1], F_SETFD, FD_CLOEXEC);

	struct sw_supervisor supervisor = {task, lock, end[1], a->predecessor, a->predecessors};
	int started = sw_supervisor_start(&supervisor, e);

	close(end[1]);
	if (started == 0 && a->predecessors > 0)
		result = result_with(
		    SW_RESULT_PENDING, e, "it waits for %s to stop", a->predecessor->job);
	else if (started == 0)
		result = verify_launch(task, end[0], e);
	close(end[0]);
	return result;
}

static int
create(struct act_context *a, struct sw_task *task, const char *place, struct sw_error *e)
{
	const struct sw_task *holder;

	if (check_place(task, place, e) == -1)
		return SW_RESULT_FAILED;
	if (sw_task_open_run(task) != NULL)
		return sw_task_has_flag(task, "stop")
		    ? result_with(SW_RESULT_PENDING, e, "it must stop first")
		    : result_with(SW_RESULT_SKIPPED, e, "it runs already");
	if (sw_task_outcome(task) != SW_NO_OUTCOME)
		return result_with(SW_RESULT_SKIPPED, e, "it has ended");
	if (task->changes.held == SW_YES)
		return result_with(SW_RESULT_SKIPPED, e, "it is held");
	if ((holder = find_predecessors(a, place)) != NULL)
		return result_with(SW_RESULT_SKIPPED, e, "%s holds its GPUs", holder->name);

	int lock = sw_files_lock(sw_task_path(task, "lock"), LOCK_WAIT_S, e);

	if (lock == -1)
		return SW_RESULT_FAILED;

	int result = dispatch(a, task, place, lock, e);

	close(lock);
	return result;
}

static int
adopt(struct sw_task *task, struct sw_error *e)
{
	struct sw_supervisor supervisor = {
	    task, sw_files_lock(sw_task_path(task, "lock"), 0, e), -1};

	if (supervisor.lock == -1)
		return SW_RESULT_FAILED;

	int status = sw_supervisor_start(&supervisor, e);

	close(supervisor.lock);
	return status == -1 ? SW_RESULT_FAILED
			    : result_with(SW_RESULT_DONE, e, "its supervisor had died");
}

/* Stops cancelled jobs and adopts orphaned ones, whatever the plan says. */
static void
cancel_and_adopt(struct act_context *a, struct sw_results *results)
{
	struct sw_error e;

	for (struct sw_task *task = a->queue.task; task < a->queue.task + a->queue.count; task++) {
		if (sw_task_open_run(task) && sw_task_has_flag(task, "cancelled") &&
		    !sw_task_has_flag(task, "stop")) {
			bool flagged = sw_task_set_flag(task, "stop", &e) == 0;

			sw_results_add(results, task->name, "cancel",
			    flagged ? SW_RESULT_PENDING : SW_RESULT_FAILED,
			    flagged ? NULL : e.text);
		}
		if (task->orphaned) {
			int result = adopt(task, &e);

			sw_results_add(results, task->name, "adopt", result, e.text);
		}
	}
}

/* In a new process. Only one process can make the flag, so the command never runs twice. */
static _Noreturn void
run_on_end(struct sw_task *task, int claimed)
{
	const char *outcome = sw_outcome_words[task->ending.outcome];
	const char *const argv[] = {
	    "/bin/sh", "-c", sw_request_unpack(task->request.on_end, &task->arena)[0], NULL};
	struct sw_error e;

	setsid();
	if (sw_files_create(sw_task_path(task, "notified"), 0600, "", 0, &e) == -1)
		_exit(EXIT_FAILURE);
	sw_files_write(claimed, "", 1);
	environ = (char **)sw_request_unpack(task->request.environment, &task->arena);
	if (sw_task_become_owner(task, &e) == 0) {
		if (setenv("SW_JOB", task->name, 1) == 0 && setenv("SW_OUTCOME", outcome, 1) == 0 &&
		    setenv("SW_DIR", task->host->state.dir, 1) == 0)
			sw_process_exec(argv);
		sw_files_fail(argv[0], &e);
	}
	sw_task_log(task, "cannot run its command for the end: %s", e.text);
	_exit(EXIT_FAILURE);
}

/* If the child is killed between making the flag and executing the command, a later round retries.
 */
static _Noreturn void
watch_on_end(struct sw_task *task)
{
	siginfo_t child = {0};
	struct sw_error e;
	int end[2];
	char byte;

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);

	pid_t pid = pipe(end) == 0 && fcntl(end[0], F_SETFD, FD_CLOEXEC) == 0 &&
		fcntl(end[1], F_SETFD, FD_CLOEXEC) == 0
	    ? fork()
	    : -1;

	if (pid == 0)
		run_on_end(task, end[1]);
	if (pid == -1 || close(end[1]) == -1 || read(end[0], &byte, 1) != 1)
		_exit(EXIT_FAILURE);
	/* The pipe closes when the command is executed, or the child dies. */
	if (read(end[0], &byte, 1) == 0 && sw_proctrack_before_exec(pid) &&
	    waitid(P_PID, (id_t)pid, &child, WEXITED | WNOWAIT) == 0 &&
	    child.si_code != CLD_EXITED && sw_proctrack_before_exec(pid)) {
		unlink(sw_task_public(task, "notified"));
		unlink(sw_task_path(task, "notified"));
	} else {
		sw_task_publish_file(task, "notified", &e);
	}
	_exit(EXIT_SUCCESS);
}

static void
notify_owners(struct act_context *a, struct sw_results *results)
{
	struct sw_error e;

	for (struct sw_task *task = a->queue.task; task < a->queue.task + a->queue.count; task++) {
		int side = sw_queue_must_notify(task) ? sw_process_detach(NULL, 0, &e) : 1;

		if (side == 0)
			watch_on_end(task);
		if (side == -1)
			sw_results_add(results, task->name, "notify", SW_RESULT_FAILED, e.text);
	}
}

/* Whether the previous run failed. The circuit breaker ignores retries, which are bounded. */
static bool
is_retry(const struct sw_task *task, size_t run)
{
	return run > 0 && run < task->runs && task->run[run].pid != 0 &&
	    task->run[run - 1].end == SW_END_FAILED;
}

static void
do_actions(struct act_context *a, const struct sw_action *action, size_t count,
    enum sw_action_kind kind, struct sw_results *results)
{
	struct sw_error e;

	for (const struct sw_action *x = action; x < action + count; x++) {
		if (x->action != (int)kind)
			continue;

		struct sw_task *task = NULL;

		for (size_t i = 0; i < a->queue.count && task == NULL; i++)
			if (strcmp(a->queue.task[i].name, x->job) == 0)
				task = &a->queue.task[i];

		size_t run = task != NULL ? task->runs : 0;
		int result = task == NULL
		    ? result_with(SW_RESULT_SKIPPED, &e, "there is no such job")
		    : kind == SW_LAPSE ? lapse(task, action, count, &e)
				       : create(a, task, x->place, &e);

		sw_results_add(
		    results, x->job, kind == SW_LAPSE ? "lapse" : "create", result, e.text);
		results->result[results->count - 1].retry =
		    result == SW_RESULT_FAILED && is_retry(task, run);
	}
}

int
sw_local_act(struct sw_host *host, const char *path, struct sw_results *results, struct sw_error *e)
{
	static const struct sw_table table = {.fields = sw_action_fields,
	    .required = "job action place?",
	    .size = sizeof(struct sw_action)};
	struct act_context a = {0};
	struct sw_arena *arena = &host->state.arena;
	size_t count;
	const struct sw_action *action =
	    sw_rows_read(&table, path != NULL ? path : "-", &count, arena, e);

	if (action == NULL)
		return -1;
	if (sw_state_paused(&host->state) != NULL)
		return sw_fail(e, "%s: actions are paused", host->state.dir);

	int status = sw_queue_read(&a.queue, host, e);

	if (status == 0) {
		a.predecessor = sw_arena_alloc(arena, a.queue.count * sizeof *a.predecessor);
		cancel_and_adopt(&a, results);
		do_actions(&a, action, count, SW_LAPSE, results);
		do_actions(&a, action, count, SW_CREATE, results);
		notify_owners(&a, results);
	}
	sw_queue_free(&a.queue);
	return status;
}
