#include "exec-local/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "exec-local/environment.h"
#include "exec-local/interactive.h"
#include "exec-local/job_log.h"
#include "exec-local/nvidia_smi.h"
#include "exec-local/proctrack.h"
#include "exec-local/publish.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/process.h"
#include "round/damage.h"

#define TICK_S 0.05
#define ADOPTED_TICK_S 0.5 /* each of these reads all of /proc */
#define HEARTBEAT_S 10

enum { CANNOT_RUN = 127 };

static const char shut_down[] = "interrupted by a shutdown";
static const char status_lost[] = "ended, but its exit status was lost with its supervisor";

/* Reads the runs into *disk, first writing ours if the file has lost the last. Free it in any case.
 */
static int
read_or_restore_runs(struct sw_supervisor *s, struct sw_task *disk)
{
	struct sw_task *task = s->task;
	struct sw_content content;
	struct sw_error e;

	*disk = sw_task_blank(task->host, task->name);
	if (sw_task_read_runs(disk, &e) == 0 && disk->runs >= task->runs &&
	    (disk->run[task->runs - 1].pid != 0 || !s->executed))
		return 0;

	const char *path = sw_task_path(disk, "runs.tsv");

	disk->runs = task->runs;
	disk->run = sw_arena_copy(&disk->arena, task->run, task->runs * sizeof *task->run);
	if (sw_content_load(&content, path, SIZE_MAX, &disk->arena, &e) == -1 ||
	    sw_task_write_runs(disk, &e) == -1)
		return -1;
	sw_damage_report(&task->host->state, path, content,
	    "was %s, and is restored by the job's supervisor", sw_content_fault(content));
	return 0;
}

static void
beat(struct sw_supervisor *s)
{
	struct sw_task disk;

	/* After a reboot, the lock file's mtime tells how long the run lasted. */
	futimens(s->lock, NULL);
	read_or_restore_runs(s, &disk);
	sw_task_free(&disk);
}

/* Afterwards it answers a round that has found the runs lost. */
static void
wait_for_signal(struct sw_supervisor *s, double seconds)
{
	struct timespec time = {.tv_nsec = (long)(seconds * 1e9)};

	s->terminated |= sigtimedwait(&s->awaited, NULL, &time) == SIGTERM;
	if (sw_files_exist(s->runs_wanted)) {
		beat(s);
		unlink(s->runs_wanted);
	}
}

static bool
has_ended(struct sw_host *host, const struct sw_predecessor *p)
{
	struct sw_task other;
	struct sw_error e;
	bool ended = sw_task_read(&other, host, p->job, &e) == 0
	    ? p->run >= other.runs || other.run[p->run].end != SW_END_NONE
	    : !sw_files_exist(other.folder);

	sw_task_free(&other);
	return ended;
}

/* An outside process on a GPU can only be detected once our own job has left it. */
static bool
gpus_are_unused(struct sw_supervisor *s)
{
	struct sw_arena *arena = &s->task->arena;
	int gpus = s->task->host->cluster.gpus;
	const char **unusable = sw_arena_alloc(arena, (size_t)gpus * sizeof *unusable);
	const char *place = sw_task_open_run(s->task)->place.text;
	const char *program = s->task->host->options.nvidia_smi;
	struct sw_gpu_name gpu;
	struct sw_error e;

	if (program == NULL)
		return true;
	if (sw_smi_unusable(&s->task->host->state, program, unusable, (size_t)gpus, &e) == -1)
		return false;
	while (sw_gpus_next(&place, &gpu))
		if (unusable[gpu.index] != NULL)
			return false;
	return true;
}

/* If the lock file has been removed, a round may have given the job another supervisor. */
static bool
holds_lock(const struct sw_supervisor *s)
{
	struct stat status;

	return fstat(s->lock, &status) == 0 && status.st_nlink > 0;
}

/* Returns false if the run is withdrawn. */
static bool
await_gpus(struct sw_supervisor *s)
{
	for (size_t i = 0; i < s->predecessors && !s->terminated && !sw_files_exist(s->stop);)
		if (has_ended(s->task->host, &s->predecessor[i]))
			i++;
		else
			wait_for_signal(s, TICK_S);
	return !s->terminated && !sw_files_exist(s->stop) && !sw_files_exist(s->paused) &&
	    (s->predecessors == 0 || gpus_are_unused(s)) && holds_lock(s);
}

/* In a new process: writes the run to runs.tsv, becomes the owner and executes the command. */
static int
execute(struct sw_task *task, struct sw_error *e)
{
	const struct sw_request *request = &task->request;
	const char **command = request->interactive
	    ? sw_interactive_command(task)
	    : sw_request_unpack(request->command, &task->arena);
	struct sw_run *run = sw_task_open_run(task);

	setsid();
	run->pid = getpid();
	if ((run->start_ticks = sw_proctrack_start_ticks(run->pid)) == -1)
		return sw_fail(e, "cannot find this process in /proc");
	if (sw_task_write_runs(task, e) == -1)
		return -1;
	/* A copy that lacks the start must never be restored. */
	if (sw_task_publish_file(task, "runs.tsv", e) == -1)
		unlink(sw_task_public(task, "runs.tsv"));
	sw_task_log(task, "started on %s", run->place.text);
	if (sw_task_become_owner(task, e) == -1)
		return -1;
	if (sw_environment_set(task) == -1)
		return sw_files_fail("environment", e);
	sw_process_exec(command);
	sw_files_fail(command[0], e);
	/* A missing interpreter gives a clearer cause. */
	sw_process_check_script(command[0], &task->arena, e);
	return -1;
}

static bool
start_command(struct sw_supervisor *s)
{
	struct sw_run *run = sw_task_open_run(s->task);
	struct stat events;

	run->boot = s->task->host->boot;
	run->since = sw_wallclock_now();
	run->uptime = sw_number_round(sw_clock_seconds(), 3);
	if (lstat(sw_task_public(s->task, "events"), &events) == 0)
		run->offset = events.st_size;
	/* Processes that leave the job's session still come to us when their parent dies. */
	prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL);

	pid_t pid = fork();

	if (pid == 0) {
		struct sw_error e;

		execute(s->task, &e);
		signal(SIGPIPE, SIG_IGN);
		sw_task_log(s->task, "cannot start: %s", e.text);
		sw_files_write(s->report, e.text, strlen(e.text));
		_exit(CANNOT_RUN);
	}
	if (pid == -1) {
		const char *cause = strerror(errno);

		sw_files_write(s->report, cause, strlen(cause));
		return false;
	}
	run->pid = pid;
	run->start_ticks = sw_proctrack_start_ticks(pid);
	return true;
}

static void
set_end(struct sw_supervisor *s, enum sw_end end, const char *detail)
{
	if (s->end == SW_END_NONE) {
		s->end = end;
		s->detail = detail;
	}
}

/* A process that is killed before it executes the command is no failure of the job's. */
static void
note_exit(struct sw_supervisor *s, const siginfo_t *child)
{
	bool exited = child->si_code == CLD_EXITED;

	s->executed = !sw_proctrack_before_exec(child->si_pid);
	if (!exited && !s->executed)
		set_end(s, SW_END_INTERRUPTED, "killed before its command began");
	set_end(s, exited && child->si_status == 0 ? SW_END_DONE : SW_END_FAILED,
	    sw_arena_printf(&s->task->arena, "%s %d", exited ? "exit status" : "killed by signal",
		child->si_status));
}

static bool
processes_remain(struct sw_supervisor *s)
{
	siginfo_t child = {0};
	int status;

	if (!s->parent)
		return sw_proctrack_signal(s->task, false, 0) != 0;
	/* A shutdown signals the job too, and that exit must not count as its completion. */
	if (s->terminated)
		set_end(s, SW_END_INTERRUPTED, shut_down);
	while ((status = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT)) == 0 &&
	    child.si_pid != 0) {
		if (child.si_pid == sw_task_open_run(s->task)->pid)
			note_exit(s, &child);
		waitpid(child.si_pid, NULL, 0);
		child.si_pid = 0;
	}
	/* An interactive job's processes are children of its owner's sw-submit, not ours. */
	return status == 0 ||
	    (s->task->request.interactive && sw_proctrack_signal(s->task, false, 0) > 0);
}

static void
check_stop_reasons(struct sw_supervisor *s)
{
	struct sw_task *task = s->task;
	double run_s = sw_clock_seconds() - sw_task_open_run(task)->uptime;

	if (s->terminated)
		set_end(s, SW_END_INTERRUPTED, shut_down);
	else if (sw_files_exist(s->stop))
		set_end(s, SW_END_STOPPED,
		    sw_task_has_flag(task, "cancelled")    ? "cancelled"
			: sw_task_has_flag(task, "resize") ? "resized"
							   : "preempted");
	else if (sw_job_log_is_marked(s->log) && !sw_files_exist(s->paused))
		set_end(s, SW_END_STOPPED, "cancelled");
	else if (sw_task_served_s(task) + run_s >= task->request.job.limit_s &&
	    !sw_files_exist(s->paused))
		set_end(s, SW_END_LIMIT, "stopped at its time limit");
}

static void
cap_log(const struct sw_supervisor *s)
{
	sw_job_log_cap(s->log, s->task->host->options.max_log_mb * 1e6);
}

/* Waits for the last process. Any that outlive the leader get the stop signal, then SIGKILL. */
static void
supervise(struct sw_supervisor *s)
{
	const struct sw_request *request = &s->task->request;
	double grace_s = fmin(request->grace_s, s->task->host->options.max_grace_s), heartbeat = 0;
	bool killed = false;

	for (; processes_remain(s); wait_for_signal(s, s->parent ? TICK_S : ADOPTED_TICK_S)) {
		double now = sw_clock_seconds();

		cap_log(s);
		if (now >= heartbeat) {
			beat(s);
			heartbeat = now + HEARTBEAT_S;
		}
		if (s->end == SW_END_NONE)
			check_stop_reasons(s);
		if (s->end != SW_END_NONE && isnan(s->signalled)) {
			s->signalled = now;
			sw_proctrack_signal(
			    s->task, s->parent, sw_request_signals[request->signal]);
		} else if (now >= s->signalled + grace_s) {
			if (!killed)
				sw_task_log(s->task, "killed after a grace of %g s", grace_s);
			killed = true;
			sw_proctrack_signal(s->task, s->parent, SIGKILL);
		}
	}
	cap_log(s);
	set_end(s, SW_END_LOST, status_lost);
}

/*
 * runs.tsv says whether the command was executed. The run has an end already only if the lock file
 * was removed, and then only a guess is corrected.
 */
static int
write_end(struct sw_supervisor *s, struct sw_task *disk, double finish, double now)
{
	struct sw_run *run = &disk->run[s->task->runs - 1];
	struct sw_error e;

	if (run->end != SW_END_NONE &&
	    !(run->end == SW_END_LOST && disk->runs == s->task->runs && s->parent))
		return 0;
	run->end = run->pid != 0 ? s->end : SW_END_WITHDRAWN;
	run->finish = finish;
	if (run->pid != 0) {
		run->detail = s->detail;
		run->seconds = sw_number_round(fmax(0, now - run->uptime), 3);
		run->stop_s = sw_number_round(fmax(0, now - s->signalled), 3);
	}
	if (sw_task_write_runs(disk, &e) == -1)
		return -1;
	if (run->pid != 0)
		sw_task_log(disk, "%s", s->detail);
	sw_task_publish_file(disk, "runs.tsv", &e);
	utimensat(AT_FDCWD, sw_state_path(&disk->host->state, SW_HOST_WAKEUP), NULL, 0);
	return 0;
}

/* On a full disk, retries every second. */
static void
record_end(struct sw_supervisor *s)
{
	double finish = sw_wallclock_now(), now = sw_clock_seconds();
	struct sw_task disk;

	for (; sw_files_exist(s->task->folder); sw_clock_sleep(1)) {
		sw_job_log_free_disk(s->log);

		bool recorded =
		    read_or_restore_runs(s, &disk) == 0 && write_end(s, &disk, finish, now) == 0;

		sw_task_free(&disk);
		if (recorded)
			return;
	}
}

int
sw_supervisor_start(struct sw_supervisor *s, struct sw_error *e)
{
	const int keep[] = {s->lock, s->report};
	int side = sw_process_detach(keep, SW_COUNT(keep), e);

	if (side != 0)
		return side == -1 ? -1 : 0;
	s->stop = sw_task_path(s->task, "stop");
	s->runs_wanted = sw_task_path(s->task, "runs-wanted");
	s->paused = sw_state_path(&s->task->host->state, "paused");
	s->log = sw_task_public(s->task, "log");
	s->parent = sw_task_open_run(s->task)->pid == 0;
	s->signalled = NAN;
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&s->awaited);
	sigaddset(&s->awaited, SIGCHLD);
	sigaddset(&s->awaited, SIGTERM);
	sigprocmask(SIG_BLOCK, &s->awaited, NULL);

	bool running = !s->parent || (chdir("/") == 0 && await_gpus(s) && start_command(s));

	if (s->report != -1)
		close(s->report);
	if (running)
		supervise(s);
	record_end(s);
	_exit(0);
}

static int
recover_locked(struct sw_task *task, int lock, struct sw_error *e)
{
	struct sw_run *run;
	struct stat status;

	/* The supervisor may have left since the runs were read. */
	if (sw_task_read_runs(task, e) == -1)
		return -1;
	if (fstat(lock, &status) == -1)
		return sw_files_fail(task->folder, e);
	if ((run = sw_task_open_run(task)) == NULL)
		return 0;
	if (run->pid == 0) {
		run->end = SW_END_WITHDRAWN;
	} else if (run->boot == NULL || strcmp(run->boot, task->host->boot) != 0) {
		run->end = SW_END_INTERRUPTED;
		run->detail = "interrupted by a reboot";
	} else if (sw_proctrack_signal(task, false, 0) != 0) {
		task->orphaned = true;
		return 0;
	} else {
		run->end = SW_END_LOST;
		run->detail = status_lost;
	}
	run->finish = fmax(run->since, sw_wallclock_of(status.st_mtim));
	if (run->pid != 0)
		run->seconds = sw_number_round(run->finish - run->since, 3);
	if (sw_task_write_runs(task, e) == -1)
		return -1;
	if (run->pid != 0)
		sw_task_log(task, "%s", run->detail);
	return 0;
}

int
sw_supervisor_recover(struct sw_task *task, struct sw_error *e)
{
	if (sw_task_open_run(task) == NULL)
		return 0;

	int lock = sw_files_lock(sw_task_path(task, "lock"), 0, e);

	if (lock == -1)
		return errno == EWOULDBLOCK ? 0 : -1;

	int status = recover_locked(task, lock, e);

	close(lock);
	return status;
}
