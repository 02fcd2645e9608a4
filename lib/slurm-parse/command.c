#include "slurm-parse/command.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/memory.h"
#include "os/clock.h"

extern char **environ;

/* These variables filter or reformat the output, silently. */
static bool
is_harmless(const char *variable)
{
	static const char *const prefixes[] = {"SQUEUE_", "SINFO_", "SACCT_", "SPRIO_", "SSHARE_",
	    "SCONTROL_",
	    "SLURM_TIME_FORMAT=", "SLURM_BITSTR_LEN=", "SLURM_JSON=", "SLURM_YAML=", "LC_ALL="};

	for (size_t i = 0; i < SW_COUNT(prefixes); i++)
		if (strncmp(variable, prefixes[i], strlen(prefixes[i])) == 0)
			return false;
	return true;
}

static const char **
make_environment(void)
{
	size_t count = 0, kept = 0;

	while (environ[count] != NULL)
		count++;

	const char **variable = sw_alloc(count + 4, sizeof *variable);

	for (size_t i = 0; i < count; i++)
		if (is_harmless(environ[i]))
			variable[kept++] = environ[i];
	variable[kept++] = "SLURM_TIME_FORMAT=%s";
	variable[kept++] = "SLURM_BITSTR_LEN=0";
	variable[kept] = "LC_ALL=C";
	return variable;
}

/* A file, so that a command which stops reading can neither block us nor raise SIGPIPE. */
static FILE *
open_input(const char *input)
{
	FILE *file = input == NULL ? fopen("/dev/null", "r") : tmpfile();

	if (file != NULL && input != NULL &&
	    (fputs(input, file) == EOF || fflush(file) == EOF || fseek(file, 0, SEEK_SET) == -1)) {
		fclose(file);
		return NULL;
	}
	return file;
}

/* Returns 0 or an error number. */
static int
spawn(const struct sw_call *call, int out, int err, pid_t *pid)
{
	posix_spawn_file_actions_t actions;
	FILE *input = open_input(call->input);
	int error;

	if (input == NULL)
		return errno != 0 ? errno : EIO;
	if ((error = posix_spawn_file_actions_init(&actions)) == 0) {
		const char **environment = make_environment();

		if ((error = posix_spawn_file_actions_adddup2(&actions, fileno(input), 0)) == 0 &&
		    (error = posix_spawn_file_actions_adddup2(&actions, out, 1)) == 0 &&
		    (error = posix_spawn_file_actions_adddup2(&actions, err, 2)) == 0)
			error = posix_spawnp(pid, call->argv[0], &actions, NULL,
			    (char *const *)call->argv, (char *const *)environment);
		posix_spawn_file_actions_destroy(&actions);
		free(environment);
	}
	fclose(input);
	return error;
}

static ssize_t
read_more(int fd, struct sw_text *text)
{
	enum { CHUNK = 1 << 16 };

	text->data = sw_grow(text->data, &text->room, text->length + CHUNK + 1, 1);

	ssize_t got = read(fd, text->data + text->length, CHUNK);

	text->length += got > 0 ? (size_t)got : 0;
	text->data[text->length] = '\0';
	return got;
}

/* Reads both pipes to their ends. Returns 0 or an error number. */
static int
collect(struct sw_call *call, int out, int err, double deadline)
{
	struct pollfd end[] = {{.fd = out, .events = POLLIN}, {.fd = err, .events = POLLIN}};
	struct sw_text *text[] = {&call->out, &call->err};

	while (end[0].fd != -1 || end[1].fd != -1) {
		double left_s = deadline - sw_clock_seconds();

		if (left_s <= 0)
			return ETIMEDOUT;
		end[0].revents = end[1].revents = 0;
		if (poll(end, 2, (int)ceil(1000 * fmin(left_s, 60))) == -1 && errno != EINTR)
			return errno;
		for (int i = 0; i < 2; i++) {
			ssize_t got = end[i].revents != 0 ? read_more(end[i].fd, text[i]) : 1;

			if (got == -1 && errno != EINTR)
				return errno;
			if (got == 0)
				end[i].fd = -1;
		}
	}
	return 0;
}

static int
await_exit(pid_t pid, int *status, double deadline)
{
	pid_t got;

	while ((got = waitpid(pid, status, WNOHANG)) == 0) {
		if (sw_clock_seconds() > deadline)
			return ETIMEDOUT;
		poll(NULL, 0, 1);
	}
	return got == -1 ? errno : 0;
}

/* The first error, but for the complaints about an old slurm.conf that every command repeats. */
static const char *
first_error(char *text)
{
	char *rest;

	for (char *line = strtok_r(text, "\n", &rest); line != NULL;
	     line = strtok_r(NULL, "\n", &rest))
		if (strstr(line, "error: ") != NULL && strstr(line, ".conf") == NULL &&
		    strstr(line, "obsolete") == NULL && strstr(line, "defunct") == NULL &&
		    strstr(line, "deprecated") == NULL && strstr(line, "Ignoring") == NULL)
			return line;
	return NULL;
}

static int
judge(struct sw_call *call, int status, struct sw_error *e)
{
	const char *name = call->argv[0], *error;
	char *said = call->err.data;

	if (WIFSIGNALED(status))
		return sw_fail(e, "%s: ended by signal %d", name, WTERMSIG(status));
	if (WEXITSTATUS(status) != 0) {
		while (call->err.length > 0 && said[call->err.length - 1] == '\n')
			said[--call->err.length] = '\0';
		for (char *end = said; (end = strchr(end, '\n')) != NULL;)
			*end = ';';
		return sw_fail(e, "%s: exit status %d: %.600s", name, WEXITSTATUS(status), said);
	}

	/* The caller may want to read all that was said. */
	char *copy = memcpy(sw_alloc(call->err.length + 1, 1), said, call->err.length);
	int verdict = (error = first_error(copy)) == NULL ? 0 : sw_fail(e, "%.600s", error);

	free(copy);
	return verdict;
}

static int
open_pipe(int end[2])
{
	if (pipe(end) == -1 || fcntl(end[0], F_SETFD, FD_CLOEXEC) == -1 ||
	    fcntl(end[1], F_SETFD, FD_CLOEXEC) == -1)
		return errno;
	return 0;
}

static void
close_ends(int out, int err)
{
	if (out != -1)
		close(out);
	if (err != -1)
		close(err);
}

int
sw_call_run(struct sw_call *call, struct sw_error *e)
{
	double deadline = sw_clock_seconds() + call->timeout_s;
	int out[] = {-1, -1}, err[] = {-1, -1}, status = 0, error;
	pid_t pid = -1;

	call->out = (struct sw_text){.data = sw_alloc(1, 1), .room = 1};
	call->err = (struct sw_text){.data = sw_alloc(1, 1), .room = 1};
	if ((error = open_pipe(out)) == 0 && (error = open_pipe(err)) == 0)
		error = spawn(call, out[1], err[1], &pid);
	close_ends(out[1], err[1]);
	if (error == 0 &&
	    ((error = collect(call, out[0], err[0], deadline)) != 0 ||
		(error = await_exit(pid, &status, deadline)) != 0) &&
	    error != ECHILD) {
		kill(pid, SIGKILL);
		waitpid(pid, NULL, 0);
	}
	close_ends(out[0], err[0]);
	if (error == ETIMEDOUT)
		return sw_fail(e, "%s: no answer in %g s", call->argv[0], call->timeout_s);
	if (error != 0)
		return sw_fail(e, "%s: cannot run it: %s", call->argv[0], strerror(error));
	return judge(call, status, e);
}

void
sw_call_free(struct sw_call *call)
{
	free(call->out.data);
	free(call->err.data);
	call->out = call->err = (struct sw_text){0};
}
