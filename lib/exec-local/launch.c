/* For NSIG. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include "exec-local/launch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/proctrack.h"
#include "os/files.h"
#include "os/process.h"
#include "os/user.h"

enum { CANNOT_RUN = 127 };

extern char **environ;

static const char *
visible_devices(const struct sw_gpus *place, struct sw_arena *arena)
{
	const char *text = "CUDA_VISIBLE_DEVICES=", *rest = place->text;
	struct sw_gpu_name gpu;

	for (const char *comma = ""; sw_gpus_next(&rest, &gpu); comma = ",")
		text = sw_arena_printf(arena, "%s%s%d", text, comma, gpu.index);
	return text;
}

/* Takes on the submitted environment, with our variables replacing any of the same name. */
static int
set_environment(struct sw_task *task, const struct sw_host *host)
{
	struct sw_arena *arena = &task->arena;
	const char *ours[] = {visible_devices(&sw_task_open_run(task)->place, arena),
	    /* This is the order of nvidia-smi. CUDA's own puts the fastest first. */
	    "CUDA_DEVICE_ORDER=PCI_BUS_ID", sw_arena_printf(arena, "SW_JOB=%s", task->name),
	    sw_arena_printf(arena, "SW_EVENTS=%s", sw_task_public(task, host, "events")),
	    sw_proctrack_variable(task, arena)};

	environ = (char **)sw_request_unpack(task->request.environment, arena);
	for (size_t i = 0; i < SW_COUNT(ours); i++)
		if (putenv((char *)ours[i]) != 0)
			return -1;
	return 0;
}

static void
restore_signals(void)
{
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
}

/* Returns only after a failure. */
static int
execute(struct sw_task *task, const struct sw_host *host, struct sw_error *e)
{
	const struct sw_request *request = &task->request;
	const char *folder = sw_request_unpack(request->folder, &task->arena)[0];
	const char **command = sw_request_unpack(request->command, &task->arena);
	const char *path = sw_task_public(task, host, "log");
	struct sw_run *run = sw_task_open_run(task);

	setsid();
	run->pid = getpid();
	if ((run->start_ticks = sw_proctrack_start_ticks(run->pid)) == -1)
		return sw_fail(e, "cannot find this process in /proc");
	if (sw_task_write_runs(task, e) == -1)
		return -1;

	int log = open(path, O_WRONLY | O_APPEND | O_NOFOLLOW | O_CLOEXEC);

	if (log == -1 || dup2(log, STDOUT_FILENO) == -1 || dup2(log, STDERR_FILENO) == -1)
		return sw_files_fail(path, e);
	sw_task_log(task, host, "started on %s", run->place.text);
	if (geteuid() != 0 && geteuid() != (uid_t)task->owner.uid)
		return sw_fail(e, "only root can run another user's job");
	if (sw_user_become((uid_t)task->owner.uid, (gid_t)task->owner.gid, e) == -1)
		return -1;
	if (chdir(folder) == -1)
		return sw_files_fail(folder, e);
	umask((mode_t)request->umask);
	if (set_environment(task, host) == -1)
		return sw_files_fail("environment", e);
	restore_signals();
	sw_process_exec(command);
	sw_files_fail(command[0], e);
	sw_process_check_script(
	    command[0], &task->arena, e); /* a missing interpreter gives a clearer cause */
	return -1;
}

void
sw_launch(struct sw_task *task, const struct sw_host *host, int report)
{
	struct sw_error e;

	execute(task, host, &e);
	signal(SIGPIPE, SIG_IGN);
	sw_task_log(task, host, "cannot start: %s", e.text);
	sw_files_write(report, e.text, strlen(e.text));
	_exit(CANNOT_RUN);
}
