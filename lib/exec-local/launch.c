/* For NSIG. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include "exec-local/launch.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/cgroup.h"
#include "exec-local/environment.h"
#include "exec-local/interactive.h"
#include "exec-local/job_log.h"
#include "exec-local/journal.h"
#include "exec-local/proctrack.h"
#include "os/files.h"
#include "os/process.h"

void
sw_launch_report(int report, enum sw_result_kind result, const char *detail)
{
	char text[1 + sizeof(struct sw_error)];

	signal(SIGPIPE, SIG_IGN);
	snprintf(text, sizeof text, "%d%s", result, detail);
	sw_files_write(report, text, strlen(text));
}

/* Returns 1 if the run has been called off meanwhile. */
static int
record_start(struct sw_task *task, struct sw_run *run, struct sw_error *e)
{
	struct stat events;

	run->pid = getpid();
	if ((run->start_ticks = sw_proctrack_start_ticks(run->pid)) == -1)
		return sw_fail(e, "cannot find this process in /proc");
	if (lstat(sw_task_public(task, "events"), &events) == 0)
		run->offset = events.st_size < INT32_MAX ? events.st_size : INT32_MAX;
	sw_host_lock(task->host);

	int status = sw_journal_load(task, e);
	const struct sw_run *open = sw_task_supervised_run(task);

	if (status == 0 && (open == NULL || open->supervisor != run->supervisor || open->stop))
		status = 1;
	if (status == 0)
		status = sw_journal_add(task, SW_EVENT_START, run->since, run, e);
	sw_host_unlock(task->host);
	return status == 0 ? sw_journal_sync(task, e) : status;
}

static int
redirect_output(const char *path, int flags, struct sw_error *e)
{
	int fd = open(path, O_WRONLY | O_APPEND | O_NOCTTY | O_CLOEXEC | flags, 0666);

	if (fd == -1 || dup2(fd, STDOUT_FILENO) == -1 || dup2(fd, STDERR_FILENO) == -1)
		return sw_files_fail(path, e);
	return 0;
}

static int
become_owner(struct sw_task *task, struct sw_error *e)
{
	if (redirect_output(sw_task_public(task, "log"), O_NOFOLLOW, e) == -1)
		return -1;
	if (geteuid() != 0 && geteuid() != (uid_t)task->owner.uid)
		return sw_fail(e, "only root can run another user's job");
	return sw_user_become((uid_t)task->owner.uid, (gid_t)task->owner.gid, e);
}

/* As the owner. Whatever fails from here on is the job's own fault. */
static int
execute(struct sw_task *task, bool on_end, struct sw_error *e)
{
	const struct sw_request *request = &task->request;
	struct sw_arena *arena = &task->arena;
	const char *folder = sw_request_unpack(request->folder, arena)[0];
	const char *output = sw_request_unpack(request->output, arena)[0];
	const char *shell[] = {"/bin/sh", "-c", sw_request_unpack(request->on_end, arena)[0], NULL};
	const char **command = on_end ? shell
	    : request->interactive    ? sw_interactive_command(task)
				      : sw_request_unpack(request->command, arena);
	sigset_t none;

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	sigemptyset(&none);
	sigprocmask(SIG_SETMASK, &none, NULL);
	umask((mode_t)request->umask);
	if (chdir(folder) == -1)
		return sw_files_fail(folder, e);
	if (output != NULL && !on_end && redirect_output(output, O_CREAT, e) == -1)
		return -1;
	sw_environment_set(task);
	sw_process_exec(command);
	sw_files_fail(command[0], e);
	/* A missing interpreter gives a clearer cause. */
	sw_process_check_script(command[0], arena, e);
	return -1;
}

void
sw_launch(struct sw_task *task, struct sw_run run, int report)
{
	bool on_end = sw_task_ended(task);
	struct sw_error e;

	setsid();

	int status = record_start(task, &run, &e);

	if (status == 0 && !on_end) {
		sw_job_log_say(task, SW_JOB_LOG_STARTED "%s", run.place.text);
		sw_cgroup_enter(task);
	}
	if (status == 1)
		sw_launch_report(report, SW_RESULT_SKIPPED, "it was withdrawn");
	else if (status == -1 || become_owner(task, &e) == -1)
		sw_launch_report(report, SW_RESULT_FAILED, e.text);
	else if (execute(task, on_end, &e) == -1) {
		/* The cause names the job's folder or program, and so goes only into its log. */
		sw_job_log_say(
		    task, "cannot start%s: %s", on_end ? " its command for the end" : "", e.text);
		sw_launch_report(report, SW_RESULT_DONE, "it failed at once; its log says why");
		_exit(SW_LAUNCH_FAILED);
	}
	_exit(SW_LAUNCH_WITHDRAWN);
}
