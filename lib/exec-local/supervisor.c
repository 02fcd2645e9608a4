/* For O_ASYNC. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include "exec-local/supervisor.h"

#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <poll.h>
#include <sys/inotify.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "exec-local/cgroup.h"
#include "exec-local/declared.h"
#include "exec-local/devices.h"
#include "exec-local/dispatch.h"
#include "exec-local/handover.h"
#include "exec-local/job_log.h"
#include "exec-local/journal.h"
#include "exec-local/launch.h"
#include "exec-local/stop.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/process.h"

#define HEARTBEAT_S 10    /* the journal's mtime tells after a reboot how long the run lasted */
#define ADOPTED_S 0.5     /* only a look at /proc tells that another's child has ended */
#define LOG_CHECK_S 0.05  /* the least time between two looks at a growing log */
#define MEMORY_GRACE_S 10 /* a job that is over its memory harms others meanwhile */

enum { LAUNCH_WAIT_MS = 10000, SIGNALLED = 128, SAVED = 75 };

static const char status_lost[] = "ended, but its exit status was lost with its supervisor";

struct supervisor {
	struct sw_task task;
	int report;       /* a pipe to the round that closes on exec, or -1 */
	int growth;       /* an inotify descriptor for the log, or -1 */
	sigset_t awaited; /* blocked, and taken with sigtimedwait */
	bool terminated;  /* it got SIGTERM */

	struct sw_run run; /* `end` is the first of the leader's exit or a reason to stop */
	struct sw_proctrack processes;
	struct sw_stopping stop;
	int status; /* the leader's, as from waitpid; or -1 */
	const char *log, *journal;
};

static bool
runs_on_end(const struct supervisor *s)
{
	return s->run.place.text == NULL;
}

/* Afterwards the task is as its journal has it. If that cannot be read, what is known stays. */
static void
sleep_until_told(struct supervisor *s, double seconds)
{
	struct timespec time = {(time_t)seconds, (long)(fmod(seconds, 1) * 1e9)};
	int number = sigtimedwait(&s->awaited, NULL, &time);
	struct sw_error ignored;

	s->terminated |= number == SIGTERM;
	if (number == SIGIO)
		sw_clock_sleep(LOG_CHECK_S);
	sw_journal_load(&s->task, &ignored);
}

static enum sw_stop_cause
stop_cause(struct supervisor *s)
{
	const struct sw_run *run = sw_task_supervised_run(&s->task);
	struct stat log;

	if (!runs_on_end(s) && lstat(s->log, &log) == 0 && sw_job_log_is_marked(&log))
		return SW_STOP_CANCELLED;
	return run != NULL && run->supervisor == getpid() ? run->stop : SW_STOP_CANCELLED;
}

/* Returns false if the run is withdrawn. An outside process shows only once ours have gone. */
static bool
await_gpus(struct supervisor *s, bool taken, bool passed_on)
{
	while (taken && !s->terminated && !stop_cause(s) && sw_dispatch_must_wait(&s->task))
		sleep_until_told(s, HEARTBEAT_S);
	if (!s->terminated && !stop_cause(s) && sw_state_paused(&s->task.host->state) == NULL &&
	    (!(taken || passed_on || s->task.host->preempting) || sw_devices_are_usable(&s->task)))
		return true;
	sw_launch_report(s->report, SW_RESULT_SKIPPED, "it was withdrawn");
	return false;
}

static bool
start_command(struct supervisor *s)
{
	struct sw_error e;

	s->run.since = sw_wallclock_now();
	s->run.uptime = sw_number_round(sw_clock_seconds(), 3);

	pid_t pid = fork();

	if (pid == 0)
		sw_launch(&s->task, s->run, s->report);
	if (pid == -1) {
		sw_files_fail("fork", &e);
		sw_launch_report(s->report, SW_RESULT_FAILED, e.text);
		return false;
	}
	s->run.pid = pid;
	s->run.start_ticks = sw_proctrack_start_ticks(pid);
	return true;
}

static void
set_end(struct supervisor *s, enum sw_end end, const char *detail)
{
	if (s->run.end == SW_END_NONE) {
		s->run.end = end;
		s->run.detail = detail;
	}
}

/* A child that ends before it executes the command has failed only if it says so. */
static void
reap_leader(struct supervisor *s)
{
	struct sw_proc leader;
	bool executed = sw_proc_read(&leader, s->run.pid) == -1 || !leader.before_exec;

	waitpid(s->run.pid, &s->status, 0);
	if (executed)
		set_end(s, s->status == 0 ? SW_END_DONE : SW_END_FAILED, NULL);
	else if (WIFEXITED(s->status) && WEXITSTATUS(s->status) == SW_LAUNCH_FAILED)
		set_end(s, SW_END_FAILED, "it could not be started; its log says why");
	else if (s->run.end != SW_END_LIMIT) /* It may hang, as in opening a pipe for its output. */
		s->run.end = SW_END_WITHDRAWN;
}

static bool
processes_remain(struct supervisor *s)
{
	siginfo_t child = {0};
	int status;

	/* A shutdown signals the job too, and that exit must not count as its completion. */
	if (s->terminated)
		set_end(s, runs_on_end(s) ? SW_END_STOPPED : SW_END_INTERRUPTED,
		    "interrupted by a shutdown");
	if (!s->processes.parent)
		return sw_proctrack_count(&s->processes) != 0;
	for (; (status = waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT)) == 0 &&
	     child.si_pid != 0;
	     child.si_pid = 0)
		if (child.si_pid == s->run.pid)
			reap_leader(s);
		else
			waitpid(child.si_pid, NULL, 0);
	/* An interactive job's processes are children of its owner's sw-submit, not ours. */
	return status == 0 || (s->stop.interactive && sw_proctrack_count(&s->processes) > 0);
}

/* The time until its limit, or NAN if it has none. */
static double
time_left_s(const struct supervisor *s)
{
	const struct sw_task *task = &s->task;
	double limit_s = runs_on_end(s)
	    ? task->host->options.on_end_limit_s
	    : task->request.job.limit_s - sw_task_served_s(task) + sw_task_wasted_s(task);

	return limit_s - (sw_clock_seconds() - s->run.uptime);
}

/* Equal events that have not been read raise no further signal. */
static void
cap_log(const struct supervisor *s)
{
	char events[sizeof(struct inotify_event) + NAME_MAX + 1];

	while (s->growth != -1 && read(s->growth, events, sizeof events) > 0)
		continue;
	sw_job_log_cap(s->log, s->task.host->options.max_log_mb * 1e6);
}

/* Waits for the last process. Any that outlive the leader are stopped like the job itself. */
static void
supervise(struct supervisor *s)
{
	int watch = s->growth != -1 ? inotify_add_watch(s->growth, s->log, IN_MODIFY) : -1;

	while (processes_remain(s)) {
		enum sw_stop_cause cause = stop_cause(s);

		cap_log(s);
		utimensat(AT_FDCWD, s->journal, NULL, 0);
		if (cause == SW_STOP_MEMORY)
			s->stop.grace_s = fmin(s->stop.grace_s, MEMORY_GRACE_S);
		if (cause == SW_STOP_MEMORY || cause == SW_STOP_IDLE)
			set_end(s, SW_END_LIMIT, sw_task_supervised_run(&s->task)->detail);
		else if (cause != SW_NO_STOP)
			set_end(s, SW_END_STOPPED, sw_stop_words[cause]);
		if (time_left_s(s) <= 0)
			set_end(s, SW_END_LIMIT, "stopped at its time limit");
		if (s->run.end != SW_END_NONE) {
			s->stop.last_epoch = sw_declared_finish(&s->task);
			sw_stop_step(&s->stop, &s->processes);
		}

		double longest_s = s->processes.parent ? HEARTBEAT_S : ADOPTED_S;

		sleep_until_told(s,
		    s->run.end != SW_END_NONE ? SW_STOP_STEP_S : fmin(time_left_s(s), longest_s));
	}
	cap_log(s);
	if (watch != -1)
		inotify_rm_watch(s->growth, watch);
}

/* A job that was told to stop may have completed even so, or have crashed while it saved. */
static void
judge_stopped(struct supervisor *s, const char *how)
{
	struct sw_run *run = &s->run;
	/* At a shutdown the job may get a signal that is not ours. */
	bool unheard = !s->stop.heard && run->end != SW_END_INTERRUPTED;

	s->stop.last_epoch = sw_declared_finish(&s->task);
	if (run->exit_status == 0 && stop_cause(s) != SW_STOP_CANCELLED &&
	    (unheard || sw_stop_finished(&s->stop))) {
		run->end = SW_END_DONE;
		run->detail = how;
	} else if (run->exit_status != 0 && run->exit_status != SAVED &&
	    run->exit_status != SIGNALLED + s->stop.signal && run->end != SW_END_INTERRUPTED &&
	    !s->stop.killed && !s->stop.interactive && !runs_on_end(s)) {
		run->detail = sw_arena_printf(
		    &s->task.arena, "%s, and crashed while it stopped: %s", run->detail, how);
	}
}

static void
judge(struct supervisor *s)
{
	struct sw_run *run = &s->run;
	struct sw_arena *arena = &s->task.arena;
	double now = sw_clock_seconds();

	run->finish = sw_wallclock_now();
	set_end(s, run->pid == 0 ? SW_END_WITHDRAWN : SW_END_LOST, status_lost);
	if (run->end == SW_END_WITHDRAWN) {
		run->detail = NULL;
		return;
	}
	run->seconds = sw_number_round(fmax(0, now - run->uptime), 3);
	run->stop_s = s->stop.began > 0 ? sw_number_round(now - s->stop.began, 3) : 0;
	if (s->status != -1) {
		bool own = run->end == SW_END_DONE || run->end == SW_END_FAILED;
		int status = own ? s->status : sw_stop_status(&s->stop, s->status);
		int number = WIFEXITED(status) ? WEXITSTATUS(status) : WTERMSIG(status);
		const char *how = sw_arena_printf(
		    arena, "%s %d", WIFEXITED(status) ? "exit status" : "killed by signal", number);

		run->exit_status = WIFEXITED(status) ? number : SIGNALLED + number;
		if (!own)
			judge_stopped(s, how);
		else if (run->detail == NULL)
			run->detail = how;
	}

	const char *killed = runs_on_end(s) ? NULL : sw_cgroup_remove(&s->task);

	if (killed != NULL && run->end != SW_END_DONE) {
		run->end = SW_END_LIMIT;
		run->detail = killed;
	}
	if (s->stop.left != NULL && !s->stop.interactive)
		run->detail = sw_arena_printf(arena, "%s; %s", run->detail, s->stop.left);
}

/* Whoever sees the end in the journal must find the log complete. */
static void
tell_end(struct supervisor *s)
{
	if (s->stop.killed)
		sw_job_log_say(&s->task, "killed after a grace of %g s", s->stop.grace_s);
	if (s->run.detail != NULL && !(runs_on_end(s) && s->run.end == SW_END_DONE))
		sw_job_log_say(&s->task, "%s%s", runs_on_end(s) ? "its command for the end: " : "",
		    s->run.detail);
}

/* On a full disk, tries again every second. */
static void
record_end(struct supervisor *s)
{
	struct sw_task *task = &s->task;
	struct sw_error e;
	int status;

	for (;; sw_clock_sleep(1)) {
		sw_host_lock(task->host);
		status = sw_journal_load(task, &e);

		const struct sw_run *open = sw_task_supervised_run(task);
		bool ours = open != NULL && open->supervisor == getpid();

		/* Damage may have cut the start off the journal and off its copies. */
		if (ours && open->pid == 0 && s->run.end != SW_END_WITHDRAWN)
			sw_journal_add(task, SW_EVENT_START, s->run.since, &s->run, &e);
		if (ours)
			status = sw_journal_add(task, SW_EVENT_EXIT, s->run.finish, &s->run, &e);
		if (status == 0)
			sw_journal_settle(task, NULL, &e);
		sw_host_unlock(task->host);
		if (status == 0 || !sw_files_exist(task->host->state.dir))
			break;
	}
	sw_journal_sync(task, &e);
}

/* Sees the task's run through. Returns whether it was short, and ended by itself. */
static bool
run(struct supervisor *s, bool taken, bool passed_on)
{
	struct sw_task *task = &s->task;
	const struct sw_request *request = &task->request;

	s->run = *sw_task_supervised_run(task);
	s->status = -1;
	s->log = sw_task_public(task, "log");
	s->journal = sw_task_public(task, "journal");
	s->stop =
	    (struct sw_stopping){runs_on_end(s) ? SIGTERM : sw_request_signals[request->signal],
		fmin(request->grace_s, task->host->options.max_grace_s),
		request->interactive && !runs_on_end(s)};

	bool adopted = s->run.pid != 0;
	bool running = adopted || (await_gpus(s, taken, passed_on) && start_command(s));

	s->processes = (struct sw_proctrack){
	    task->name, (uid_t)task->owner.uid, s->run.pid, s->run.start_ticks, !adopted};
	if (s->report != -1)
		close(s->report);
	s->report = -1;
	if (running)
		supervise(s);
	judge(s);
	tell_end(s);
	record_end(s);
	sw_arena_free(&s->stop.arena);
	if (task->runs > 0 && task->run[task->runs - 1].stop != SW_NO_STOP)
		sw_dispatch_wake_waiting(task->host);
	return (s->run.end == SW_END_DONE || s->run.end == SW_END_FAILED) &&
	    s->run.seconds < SW_HANDOVER_S && !runs_on_end(s);
}

/* Takes on the next job of the task's series, if a round has listed one and the GPUs are free. */
static bool
hand_over(struct supervisor *s, const char *place, enum sw_result_kind *result)
{
	struct sw_host *host = s->task.host;
	struct sw_task next;
	struct sw_error e;

	sw_host_lock(host);

	bool dispatched =
	    sw_handover_next(&s->task, &next) && sw_dispatch(&next, place, result, &e);

	sw_host_unlock(host);
	sw_task_free(&s->task);
	s->task = next;
	return dispatched;
}

static _Noreturn void
serve(struct supervisor *s, const char *place)
{
	static const int signals[] = {SIGCHLD, SIGTERM, SIGIO, SW_WAKE_SIGNAL};
	struct sw_host *host = s->task.host;
	enum sw_result_kind result;
	struct sw_error e;

	sw_host_detached(host);
	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&s->awaited);
	for (size_t i = 0; i < SW_COUNT(signals); i++)
		sigaddset(&s->awaited, signals[i]);
	sigprocmask(SIG_BLOCK, &s->awaited, NULL);
	/* Processes that leave the job's session still come to us when their parent dies. */
	prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL);
	if (chdir("/") == -1)
		_exit(1);
	if (!isnan(host->options.max_log_mb) && (s->growth = inotify_init1(IN_CLOEXEC)) != -1)
		fcntl(s->growth, F_SETFL, O_ASYNC | O_NONBLOCK);

	bool dispatched = sw_dispatch(&s->task, place, &result, &e);

	if (!dispatched || result != SW_RESULT_DONE || place == NULL) {
		sw_launch_report(s->report, result, dispatched && place == NULL ? "" : e.text);
		close(s->report);
		s->report = -1;
	}

	/* The plan's job may have been given other GPUs since, by a handover. */
	bool short_run = dispatched ? run(s, result == SW_RESULT_PENDING, false)
				    : result == SW_RESULT_SKIPPED && s->task.runs > 0;

	while (short_run && place != NULL && !s->terminated && hand_over(s, place, &result))
		short_run = run(s, result == SW_RESULT_PENDING, true);
	_exit(0);
}

/* The pipe closes when the command is executed. The journal then confirms that it started. */
static enum sw_result_kind
await_launch(struct sw_task *task, int report, struct sw_error *e)
{
	char text[1 + sizeof e->text] = "";
	size_t runs = task->runs;

	if (poll(&(struct pollfd){report, POLLIN}, 1, LAUNCH_WAIT_MS) < 1)
		return sw_result_with(SW_RESULT_PENDING, e, "it is slow to start");
	if (read(report, text, sizeof text - 1) > 0)
		return sw_result_with((enum sw_result_kind)(text[0] - '0'), e, "%s", text + 1);
	if (sw_journal_load(task, e) == -1)
		return SW_RESULT_FAILED;
	if (task->runs == runs || task->run[runs].pid == 0)
		return sw_result_with(SW_RESULT_FAILED, e, "its supervisor did not start it");
	return sw_result_with(SW_RESULT_DONE, e, "process %d", task->run[runs].pid);
}

enum sw_result_kind
sw_supervisor_start(struct sw_task *task, const char *place, struct sw_error *e)
{
	int end[2];

	if (pipe(end) == -1) {
		sw_files_fail("pipe", e);
		return SW_RESULT_FAILED;
	}
	fcntl(end[1], F_SETFD, FD_CLOEXEC);

	int side = sw_process_detach(end[1], e);

	if (side == 0)
		serve(&(struct supervisor){*task, end[1], -1}, place);
	close(end[1]);

	enum sw_result_kind result = side == -1 ? SW_RESULT_FAILED : await_launch(task, end[0], e);

	close(end[0]);
	return result;
}

/* Returns 1 if the run's processes live on. */
static int
close_unsupervised(struct sw_task *task, struct sw_error *e)
{
	struct sw_run run = *sw_task_supervised_run(task);
	struct sw_proctrack processes = {
	    task->name, (uid_t)task->owner.uid, run.pid, run.start_ticks};
	bool rebooted = !sw_text_same(run.boot, task->host->boot);
	struct stat journal = {0};

	if (run.pid != 0 && !rebooted && sw_proctrack_count(&processes) != 0)
		return 1;
	lstat(sw_task_public(task, "journal"), &journal);
	run.finish = fmax(run.since, sw_wallclock_of(journal.st_mtim));
	run.end = run.pid == 0 ? SW_END_WITHDRAWN : rebooted ? SW_END_INTERRUPTED : SW_END_LOST;
	if (run.pid != 0) {
		run.seconds = sw_number_round(run.finish - run.since, 3);
		run.detail = rebooted ? "interrupted by a reboot" : status_lost;
		sw_job_log_say(task, "%s%s",
		    run.place.text == NULL ? "its command for the end: " : "", run.detail);
	}
	return sw_journal_add(task, SW_EVENT_EXIT, run.finish, &run, e);
}

int
sw_supervisor_recover(struct sw_task *task, struct sw_error *e)
{
	if (sw_task_supervised_run(task) == NULL)
		return 0;
	sw_host_lock(task->host);

	int status = sw_journal_load(task, e);
	const struct sw_run *run = sw_task_supervised_run(task);

	if (status == 0 && run != NULL && !sw_dispatch_is_supervised(task))
		status = close_unsupervised(task, e);
	/* Whoever should have woken it may have been killed first. */
	else if (run != NULL && (run->stop != SW_NO_STOP || run->pid == 0))
		sw_dispatch_wake(task);
	sw_host_unlock(task->host);
	if (status == 1)
		sw_supervisor_start(task, NULL, e);
	return status == -1 ? -1 : 0;
}
