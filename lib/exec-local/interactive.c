/* For O_PATH, struct ucred, accept4 and environ. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include "exec-local/interactive.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "exec-local/job_set.h"
#include "exec-local/journal.h"
#include "exec-local/submit.h"
#include "exec-local/used.h"
#include "os/files.h"
#include "os/process.h"

enum { TICK_NS = 50000000, LOOK_TICKS = 20, CANNOT_RUN = 127, KILLED = 128 };

/* Returns a socket that listens at the job's address, or that is connected to it; or -1. */
static int
open_socket(const char *dir, const char *job, bool listening, struct sw_error *e)
{
	struct sw_arena arena = {0};
	struct sockaddr_un address = {AF_UNIX};
	const char *spool = sw_files_path(&arena, dir, "spool");
	int folder = open(spool, O_PATH | O_CLOEXEC), fd = -1, status = -1;
	mode_t old_umask = umask(077);

	/* An address has room for only 107 bytes, which the state folder's path could exceed. */
	snprintf(address.sun_path, sizeof address.sun_path, "/proc/self/fd/%d/%s.tty", folder, job);
	if (folder != -1 &&
	    (fd = socket(
		 AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | (listening ? SOCK_NONBLOCK : 0), 0)) != -1) {
		if (!listening)
			status = connect(fd, (struct sockaddr *)&address, sizeof address);
		else if (bind(fd, (struct sockaddr *)&address, sizeof address) == 0)
			status = listen(fd, 1);
	}
	if (status == -1)
		sw_files_fail(spool, e);
	if (status == -1 && fd != -1)
		close(fd);
	if (folder != -1)
		close(folder);
	umask(old_umask);
	sw_arena_free(&arena);
	return status == -1 ? -1 : fd;
}

static bool
peer_is_us(int fd)
{
	struct ucred peer;
	socklen_t size = sizeof peer;

	return getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && peer.uid == geteuid();
}

const char **
sw_interactive_command(struct sw_task *task)
{
	const char *const argv[] = {
	    "/proc/self/exe", "attend", task->host->state.dir, task->name, NULL};

	return sw_arena_copy(&task->arena, (const void *)argv, sizeof argv);
}

int
sw_interactive_attend(const char *dir, const char *job, struct sw_error *e)
{
	struct sw_arena arena = {0};
	const char *line =
	    sw_arena_printf(&arena, "%s\n", sw_request_pack((const char *const *)environ, &arena));
	unsigned char exit_status = 0;
	int fd = open_socket(dir, job, false, e);

	signal(SIGPIPE, SIG_IGN);

	bool answered = fd != -1 && peer_is_us(fd) && sw_files_write(fd, line, strlen(line)) == 0 &&
	    read(fd, &exit_status, 1) == 1;

	if (fd != -1)
		close(fd);
	sw_arena_free(&arena);
	return answered ? exit_status : sw_fail(e, "its terminal has gone");
}

struct session {
	struct sw_host *host;
	struct sw_request *request;
	const char *path; /* of the socket */
	int listener, attendant;
	bool terminal, idle;
	sigset_t awaited, old_mask;
};

static bool
is_ready(int fd, short events)
{
	return poll(&(struct pollfd){fd, events}, 1, 0) > 0;
}

/* Waits for a moment. Returns the signal that came, SIGHUP if the terminal has gone, or -1. */
static int
await_signal(struct session *s)
{
	if (s->terminal && is_ready(STDIN_FILENO, 0))
		return SIGHUP;
	return sigtimedwait(&s->awaited, NULL, &(struct timespec){.tv_nsec = TICK_NS});
}

static int
await_attendant(struct session *s, struct sw_job_set *own, struct sw_error *e)
{
	struct sw_selected *job = own->job;
	const char *const name[] = {job->task.name, NULL};

	while ((s->attendant = accept4(s->listener, NULL, NULL, SOCK_CLOEXEC)) == -1 ||
	    !peer_is_us(s->attendant)) {
		if (s->attendant != -1)
			close(s->attendant);
		s->attendant = -1;

		int number = await_signal(s), ended = sw_job_set_poll(job, e);

		if (ended != 0)
			return ended == -1
			    ? -1
			    : sw_fail(e, "%s: %s", name[0], sw_task_ending_text(&job->task));
		if (number != -1 && number != SIGCHLD)
			return sw_submit_change(&s->host->state, name, NULL, e) == -1
			    ? -1
			    : sw_fail(e, "%s: cancelled", name[0]);
		sw_job_set_explain_wait(own, job);
		/* Rounds remove a socket that has not been touched for a day. */
		utimensat(AT_FDCWD, s->path, NULL, 0);
	}
	return 0;
}

/* Returns the environment that the attendant sends, or NULL. */
static const char **
read_environment(struct session *s)
{
	char *line = sw_arena_alloc(&s->host->state.arena, SW_REQUEST_BYTES + 1);
	size_t size = 0;

	for (ssize_t got = 1; got > 0; size += (size_t)got) {
		if (size > 0 && line[size - 1] == '\n')
			return sw_request_unpack(line, &s->host->state.arena);
		got = read(s->attendant, line + size, SW_REQUEST_BYTES - size);
	}
	return NULL;
}

/* The owner does not read the log, and so is told here of idle GPUs, and of why the job must stop.
 */
static void
pass_on_news(struct session *s, bool stopping)
{
	struct sw_task task = sw_task_blank(s->host, s->request->job.name);
	const struct sw_run *last =
	    sw_journal_read(&task) && task.runs > 0 ? &task.run[task.runs - 1] : NULL;
	bool was_idle = s->idle;

	if (stopping && last != NULL &&
	    (last->stop == SW_STOP_MEMORY || last->stop == SW_STOP_IDLE))
		sw_warn("%s: %s", task.name, last->detail);
	else if (!stopping && (s->idle = sw_used_total(&task).warned) && !was_idle)
		sw_warn("%s: its GPUs are idle; it will be stopped if another job waits for them",
		    task.name);
	sw_task_free(&task);
}

/* The terminal's own INT and QUIT are for the command. If we leave, the supervisor cleans up. */
static int
await_command(struct session *s, pid_t pid, struct sw_error *e)
{
	bool told = false;
	int status;
	pid_t got;

	for (unsigned ticks = 1; (got = waitpid(pid, &status, WNOHANG)) == 0; ticks++) {
		int number = await_signal(s);

		if (number == SIGHUP || number == SIGTERM)
			return KILLED + number;
		if (!told && (told = is_ready(s->attendant, POLLIN)))
			kill(pid, sw_request_signals[s->request->signal]);
		if (ticks % LOOK_TICKS == 0)
			pass_on_news(s, false);
	}
	if (got == -1)
		return sw_files_fail("waitpid", e);

	unsigned char byte = WIFEXITED(status) ? WEXITSTATUS(status) : KILLED + WTERMSIG(status);

	pass_on_news(s, true);
	if (told)
		return sw_fail(
		    e, "%s: it was cancelled, or reached its limit", s->request->job.name);
	send(s->attendant, &byte, 1, MSG_NOSIGNAL);
	return byte;
}

static int
run_command(struct session *s, struct sw_error *e)
{
	const char **command = sw_request_unpack(s->request->command, &s->host->state.arena);
	const char **environment = read_environment(s);

	if (environment == NULL)
		return sw_fail(e, "%s: it was stopped as it started", s->request->job.name);

	pid_t pid = fork();

	if (pid == 0) {
		environ = (char **)environment;
		sigprocmask(SIG_SETMASK, &s->old_mask, NULL);
		sw_process_exec(command);
		perror(command[0]);
		_exit(CANNOT_RUN);
	}
	return pid == -1 ? sw_files_fail("fork", e) : await_command(s, pid, e);
}

int
sw_interactive_run(struct sw_host *host, struct sw_request *request, struct sw_error *e)
{
	static const int signals[] = {SIGINT, SIGQUIT, SIGHUP, SIGTERM, SIGCHLD};
	const char *const name[] = {request->job.name, NULL};
	struct sw_state *state = &host->state;
	struct session s = {host, request,
	    sw_arena_printf(&state->arena, "%s/spool/%s.tty", state->dir, name[0]),
	    open_socket(state->dir, name[0], true, e), -1, isatty(STDIN_FILENO)};
	struct sw_job_set own = {host};
	int status = -1;

	if (s.listener == -1)
		return -1;
	signal(SIGCHLD, SIG_DFL);
	sigemptyset(&s.awaited);
	for (size_t i = 0; i < SW_COUNT(signals); i++)
		sigaddset(&s.awaited, signals[i]);
	sigprocmask(SIG_BLOCK, &s.awaited, &s.old_mask);
	if (sw_submit_send(state, request, e) == 0 && sw_job_set_make(&own, name, e) == 0)
		status = await_attendant(&s, &own, e);
	unlink(s.path);
	close(s.listener);
	if (status == 0) {
		status = run_command(&s, e);
		close(s.attendant);
	}
	sw_job_set_free(&own);
	return status;
}
