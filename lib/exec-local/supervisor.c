#include "exec-local/supervisor.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "exec-local/launch.h"
#include "exec-local/nvidia_smi.h"
#include "exec-local/proctrack.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/process.h"

#define TICK_S 0.05
#define ADOPTED_TICK_S 0.5 /* each of these reads all of /proc */
#define PULSE_S 10

static const char shut_down[] = "interrupted by a shutdown";
static const char lost[] = "ended, but its exit status was lost with its shepherd";

struct vigil {
	struct sw_host *box;
	struct sw_task *task;
	const char *stop, *paused; /* paths */
	int lock;
	bool parent;     /* of the command; otherwise it was adopted */
	bool terminated; /* the shepherd got SIGTERM */

	enum sw_end end; /* what came first: the leader's exit, or a reason to stop it */
	const char *detail;
	double signalled; /* by sw_clock_seconds, or NAN */
};

static sigset_t
awaited_signals(void)
{
	sigset_t set;

	sigemptyset(&set);
	sigaddset(&set, SIGCHLD);
	sigaddset(&set, SIGTERM);
	return set;
}

static void
doze(struct vigil *v, double seconds)
{
	sigset_t set = awaited_signals();
	struct timespec time = {.tv_nsec = (long)(seconds * 1e9)};

	v->terminated |= sigtimedwait(&set, NULL, &time) == SIGTERM;
}

static bool
has_ended(struct sw_host *box, const struct sw_predecessor *p)
{
	struct sw_task other;
	struct sw_error e;
	bool ended = sw_task_read(&other, box, p->job, &e) == 0
	    ? p->run >= other.runs || other.run[p->run].end != SW_END_NONE
	    : !sw_files_exist(other.folder);

	sw_task_free(&other);
	return ended;
}

/* A stranger on a GPU cannot be told from a job of ours until that has left. */
static bool
gpus_are_clear(struct vigil *v)
{
	struct sw_arena *arena = &v->task->arena;
	int gpus = v->box->cluster.gpus;
	const char **obstacle = sw_arena_alloc(arena, (size_t)gpus * sizeof *obstacle);
	const char *place = sw_task_open_run(v->task)->place.text;
	struct sw_gpu_name gpu;
	struct sw_error e;

	if (v->box->options.nvidia_smi == NULL)
		return true;
	if (sw_smi_obstacles(v->box->options.nvidia_smi, obstacle, gpus, arena, &e) == -1)
		return false;
	while (sw_gpus_next(&place, &gpu))
		if (obstacle[gpu.index] != NULL)
			return false;
	return true;
}

/* Returns false if the run is called off. */
static bool
await_gpus(struct vigil *v, const struct sw_supervisor *s)
{
	for (size_t i = 0; i < s->predecessors && !v->terminated && !sw_files_exist(v->stop);)
		if (has_ended(v->box, &s->predecessor[i]))
			i++;
		else
			doze(v, TICK_S);
	return !v->terminated && !sw_files_exist(v->stop) && !sw_files_exist(v->paused) &&
	    (s->predecessors == 0 || gpus_are_clear(v));
}

static bool
begin(struct vigil *v, int report)
{
	struct sw_run *run = sw_task_open_run(v->task);
	struct stat events;

	run->boot = v->box->boot;
	run->since = sw_wallclock_now();
	run->uptime = sw_number_round(sw_clock_seconds(), 3);
	if (lstat(sw_task_public(v->task, v->box, "events"), &events) == 0)
		run->offset = (double)events.st_size;
	/* Processes that leave the job's session still come to us when their parent dies. */
	prctl(PR_SET_CHILD_SUBREAPER, 1UL, 0UL, 0UL, 0UL);

	pid_t pid = fork();

	if (pid == 0)
		sw_launch(v->task, v->box, report);
	if (pid == -1) {
		const char *cause = strerror(errno);

		sw_files_write(report, cause, strlen(cause));
		return false;
	}
	run->pid = pid;
	run->born = sw_proctrack_born(pid);
	return true;
}

static void
conclude(struct vigil *v, enum sw_end end, const char *detail)
{
	if (v->end == SW_END_NONE) {
		v->end = end;
		v->detail = detail;
	}
}

static bool
processes_remain(struct vigil *v)
{
	const struct sw_run *run = sw_task_open_run(v->task);
	struct sw_arena *arena = &v->task->arena;
	int status;
	pid_t pid;

	if (!v->parent)
		return sw_proctrack_signal(v->task, false, 0) != 0;
	/* A shutdown signals the job too, and its exit must not pass for its end. */
	if (v->terminated)
		conclude(v, SW_END_INTERRUPTED, shut_down);
	while ((pid = waitpid(-1, &status, WNOHANG)) > 0)
		if (pid == run->pid)
			conclude(v, status == 0 ? SW_END_DONE : SW_END_FAILED,
			    WIFEXITED(status)
				? sw_arena_printf(arena, "exit status %d", WEXITSTATUS(status))
				: sw_arena_printf(arena, "killed by signal %d", WTERMSIG(status)));
	return pid == 0;
}

static void
look_for_reasons(struct vigil *v)
{
	struct sw_task *task = v->task;
	double run_s = sw_clock_seconds() - sw_task_open_run(task)->uptime;

	if (v->terminated)
		conclude(v, SW_END_INTERRUPTED, shut_down);
	else if (sw_files_exist(v->stop))
		conclude(v, SW_END_STOPPED,
		    sw_task_marked(task, "cancelled") ? "cancelled" : "preempted");
	else if (sw_task_served_s(task) + run_s >= task->request.claim.limit_s &&
	    !sw_files_exist(v->paused))
		conclude(v, SW_END_LIMIT, "stopped at its time limit");
}

/* What the leader leaves behind gets the same signal and grace as a job that is stopped. */
static void
attend(struct vigil *v)
{
	const struct sw_request *request = &v->task->request;
	double grace_s = fmin(request->grace_s, v->box->options.max_grace_s), pulse = 0;
	bool killed = false;

	for (; processes_remain(v); doze(v, v->parent ? TICK_S : ADOPTED_TICK_S)) {
		double now = sw_clock_seconds();

		/* After a reboot, the lock's time tells how long the run lasted. */
		if (now >= pulse) {
			futimens(v->lock, NULL);
			pulse = now + PULSE_S;
		}
		if (v->end == SW_END_NONE)
			look_for_reasons(v);
		if (v->end != SW_END_NONE && isnan(v->signalled)) {
			v->signalled = now;
			sw_proctrack_signal(v->task, v->parent, sw_request_signal(request));
		} else if (now >= v->signalled + grace_s) {
			if (!killed)
				sw_task_tell(
				    v->task, v->box, "killed after a grace of %g s", grace_s);
			killed = true;
			sw_proctrack_signal(v->task, v->parent, SIGKILL);
		}
	}
	conclude(v, SW_END_LOST, lost);
}

/* The record on disk says whether the command was executed. It is tried until there is room. */
static void
record_end(struct vigil *v)
{
	struct sw_task *task = v->task;
	double finish = sw_wallclock_now(), now = sw_clock_seconds();
	struct sw_error e;

	for (; sw_files_exist(task->folder); sw_wallclock_sleep(1)) {
		struct sw_run *run =
		    sw_task_read_runs(task, &e) == 0 ? sw_task_open_run(task) : NULL;

		if (run == NULL)
			continue;
		run->end = run->pid != 0 ? v->end : SW_END_WITHDRAWN;
		run->finish = finish;
		if (run->pid != 0) {
			run->detail = v->detail;
			run->seconds = sw_number_round(fmax(0, now - run->uptime), 3);
			run->stop_s = sw_number_round(fmax(0, now - v->signalled), 3);
		}
		if (sw_task_write_runs(task, &e) == 0) {
			if (run->pid != 0)
				sw_task_tell(task, v->box, "%s", v->detail);
			sw_host_ring(v->box);
			return;
		}
	}
}

static void
serve(const struct sw_supervisor *s)
{
	sigset_t set = awaited_signals();
	struct vigil v = {.box = s->box,
	    .task = s->task,
	    .stop = sw_task_path(s->task, "stop"),
	    .paused = sw_state_path(&s->box->state, "paused"),
	    .lock = s->lock,
	    .parent = sw_task_open_run(s->task)->pid == 0,
	    .signalled = NAN};

	signal(SIGPIPE, SIG_IGN);
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_BLOCK, &set, NULL);

	bool running = !v.parent || (chdir("/") == 0 && await_gpus(&v, s) && begin(&v, s->report));

	if (s->report != -1)
		close(s->report);
	if (running)
		attend(&v);
	record_end(&v);
}

int
sw_supervisor_start(const struct sw_supervisor *shepherd, struct sw_error *e)
{
	const int keep[] = {shepherd->lock, shepherd->report};
	int side = sw_process_detach(keep, SW_COUNT(keep), e);

	if (side != 0)
		return side == -1 ? -1 : 0;
	serve(shepherd);
	_exit(0);
}

static int
settle_locked(struct sw_task *task, struct sw_host *box, int lock, struct sw_error *e)
{
	struct sw_run *run;
	struct stat status;

	/* The shepherd may have left since the runs were read. */
	if (sw_task_read_runs(task, e) == -1)
		return -1;
	if (fstat(lock, &status) == -1)
		return sw_files_fail(task->folder, e);
	if ((run = sw_task_open_run(task)) == NULL)
		return 0;
	if (run->pid == 0) {
		run->end = SW_END_WITHDRAWN;
	} else if (run->boot == NULL || strcmp(run->boot, box->boot) != 0) {
		run->end = SW_END_INTERRUPTED;
		run->detail = "interrupted by a reboot";
	} else if (sw_proctrack_signal(task, false, 0) != 0) {
		return 1;
	} else {
		run->end = SW_END_LOST;
		run->detail = lost;
	}
	run->finish = fmax(run->since, sw_wallclock_of(status.st_mtim));
	if (run->pid != 0)
		run->seconds = sw_number_round(run->finish - run->since, 3);
	if (sw_task_write_runs(task, e) == -1)
		return -1;
	if (run->pid != 0)
		sw_task_tell(task, box, "%s", run->detail);
	return 0;
}

int
sw_supervisor_settle(struct sw_task *task, struct sw_host *box, struct sw_error *e)
{
	if (sw_task_open_run(task) == NULL)
		return 0;

	int lock = sw_files_lock(sw_task_path(task, "lock"), 0, e);

	if (lock == -1)
		return errno == EWOULDBLOCK ? 0 : -1;

	int status = settle_locked(task, box, lock, e);

	close(lock);
	return status;
}
