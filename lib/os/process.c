#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/wallclock.h"

enum { CHUNK = 4096, POLL_MS = 50, CANNOT_RUN = 127, USUAL_DESCRIPTORS = 1024 };
enum { SCRIPT_HEAD = 256 }; /* the bytes in which Linux looks for an interpreter */

void
sw_process_exec(const char *const argv[])
{
	signal(SIGXFSZ, SIG_DFL);
	execvp(argv[0], (char *const *)argv);
}

struct capture {
	int fd; /* -1 once it has ended */
	char *data;
	size_t size, room;
};

/* Returns whether anything came within the time. */
static bool
take(struct capture *c, int wait_ms)
{
	struct pollfd ready = {.fd = c->fd, .events = POLLIN};

	c->data = sw_grow(c->data, &c->room, c->size + CHUNK, 1);
	if (poll(&ready, 1, c->fd == -1 && wait_ms > 0 ? 1 : wait_ms) < 1)
		return false;

	ssize_t got = read(c->fd, c->data + c->size, c->room - c->size - 1);

	if (got > 0) {
		c->size += (size_t)got;
		return true;
	}
	close(c->fd);
	c->fd = -1;
	return false;
}

static int
await(pid_t pid, const char *name, double timeout_s, struct capture *c, struct capture *said,
    struct sw_error *e)
{
	double deadline = sw_clock_seconds() + timeout_s;
	int status = 0;
	pid_t got;

	do {
		take(c, take(said, 0) ? 0 : POLL_MS);
		if (sw_clock_seconds() > deadline) {
			/* A program that hangs in a driver cannot be waited for. */
			kill(pid, SIGKILL);
			sw_wallclock_sleep(POLL_MS / 1e3);
			waitpid(pid, NULL, WNOHANG);
			return sw_fail(e, "%s: no answer after %g s", name, timeout_s);
		}
	} while ((got = waitpid(pid, &status, WNOHANG)) == 0);
	if (got == -1)
		return sw_files_fail(name, e);
	while (take(c, 0) || take(said, 0))
		continue;
	if (WIFSIGNALED(status))
		return sw_fail(e, "%s: killed by signal %d", name, WTERMSIG(status));
	if (WEXITSTATUS(status) == CANNOT_RUN)
		return sw_fail(e, "%s: cannot be run", name);
	if (WEXITSTATUS(status) != 0)
		return sw_fail(e, "%s: exit status %d", name, WEXITSTATUS(status));
	return 0;
}

static void
silence(int fd)
{
	int null = open("/dev/null", O_RDWR);

	if (null != -1 && null != fd) {
		dup2(null, fd);
		close(null);
	}
}

static void
close_unless_kept(int fd, const int *keep, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (keep[i] == fd)
			return;
	if (fd > STDERR_FILENO)
		close(fd);
}

static void
close_others(const int *keep, size_t count)
{
	struct sw_arena arena = {0};
	struct sw_dir_entries open_now;
	struct sw_error e;
	double fd;

	if (sw_files_list(&open_now, "/proc/self/fd", &arena, &e) == -1)
		for (int i = 0; i < USUAL_DESCRIPTORS; i++)
			close_unless_kept(i, keep, count);
	for (size_t i = 0; i < open_now.count; i++)
		if (sw_number_parse(open_now.name[i], &fd))
			close_unless_kept((int)fd, keep, count);
	sw_arena_free(&arena);
}

/* Passes on what a program said, but for the last line of one that failed: that joins *e. */
static void
relay(struct capture *said, int status, struct sw_error *e)
{
	size_t start = said->size;

	if (status == -1 && start > 0) {
		struct sw_error how = *e;

		start -= said->data[start - 1] == '\n';
		said->data[start] = '\0';
		while (start > 0 && said->data[start - 1] != '\n')
			start--;
		sw_error_set(e, "%s (%s)", said->data + start, how.text);
	}
	sw_files_write(STDERR_FILENO, said->data, start);
	if (said->fd != -1)
		close(said->fd);
	free(said->data);
}

enum manner { PLAIN, APART, QUOTED };

static int
run(const char *const argv[], enum manner manner, double timeout_s, char **output,
    struct sw_error *e)
{
	int end[2], err[2] = {-1, -1};

	if (output != NULL)
		*output = NULL;
	if (pipe(end) == -1)
		return sw_files_fail(argv[0], e);
	if (manner == QUOTED && pipe(err) == -1)
		manner = PLAIN;

	pid_t pid = fork();

	if (pid == 0) {
		close(end[0]);
		silence(STDIN_FILENO);
		if (output != NULL)
			dup2(end[1], STDOUT_FILENO);
		close(end[1]);
		if (manner == QUOTED) {
			close(err[0]);
			dup2(err[1], STDERR_FILENO);
			close(err[1]);
		}
		if (manner == APART)
			close_others(NULL, 0);
		sw_process_exec(argv);
		_exit(CANNOT_RUN);
	}
	close(end[1]);
	if (manner == QUOTED)
		close(err[1]);

	struct capture said = {.fd = err[0]};
	struct capture c = {.fd = end[0], .data = sw_alloc(1, 1), .room = 1};
	int status =
	    pid == -1 ? sw_files_fail(argv[0], e) : await(pid, argv[0], timeout_s, &c, &said, e);

	relay(&said, status, e);
	if (c.fd != -1)
		close(c.fd);
	c.data[c.size] = '\0';
	if (output != NULL)
		*output = c.data;
	else
		free(c.data);
	return status;
}

int
sw_process_run(const char *const argv[], double timeout_s, char **output, struct sw_error *e)
{
	return run(argv, PLAIN, timeout_s, output, e);
}

int
sw_process_quote(const char *const argv[], double timeout_s, char **output, struct sw_error *e)
{
	return run(argv, QUOTED, timeout_s, output, e);
}

int
sw_process_ask(const char *const argv[], double timeout_s, char **output, struct sw_error *e)
{
	return run(argv, APART, timeout_s, output, e);
}

int
sw_process_detach(const int *keep, size_t count, struct sw_error *e)
{
	pid_t pid = fork();
	int status = 0;

	if (pid == -1)
		return sw_files_fail("fork", e);
	if (pid > 0) {
		while (waitpid(pid, &status, 0) == -1 && errno == EINTR)
			continue;
		return status == 0 ? 1 : sw_fail(e, "fork: cannot start a process");
	}
	setsid();
	close_others(keep, count);
	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		silence(fd);
	if ((pid = fork()) != 0)
		_exit(pid == -1);
	return 0;
}

static bool
is_program(const char *path)
{
	struct stat status;

	return stat(path, &status) == 0 && S_ISREG(status.st_mode) && access(path, X_OK) == 0;
}

const char *
sw_process_find(const char *program, struct sw_arena *arena)
{
	const char *path = getenv("PATH");

	if (strchr(program, '/') != NULL)
		return is_program(program) ? program : NULL;
	for (path = path != NULL ? path : "/bin:/usr/bin";; path++) {
		int length = (int)strcspn(path, ":");
		const char *candidate = sw_arena_printf(
		    arena, "%.*s%s%s", length, path, length > 0 ? "/" : "", program);

		if (is_program(candidate))
			return candidate;
		if (*(path += length) == '\0')
			return NULL;
	}
}

int
sw_process_check_script(const char *program, struct sw_arena *arena, struct sw_error *e)
{
	const char *path = sw_process_find(program, arena);
	int fd = path != NULL ? open(path, O_RDONLY | O_CLOEXEC) : -1;
	char head[SCRIPT_HEAD + 1] = "";

	if (fd == -1)
		return 0;

	bool script = read(fd, head, SCRIPT_HEAD) > 2 && strncmp(head, "#!", 2) == 0;
	char *name = head + 2 + strspn(head + 2, " \t");
	size_t length = strcspn(name, " \t\n");

	close(fd);
	name[length] = '\0';
	if (!script || length == 0 || access(name, F_OK) == 0 || errno != ENOENT)
		return 0;
	if (name[length - 1] == '\r')
		return sw_fail(e,
		    "%.200s: its #! line ends in a carriage return; give it Unix line ends",
		    program);
	return sw_fail(e, "%.200s: its interpreter, %s, does not exist", program, name);
}

const char *
sw_process_sibling(const char *name, struct sw_arena *arena)
{
	char self[PATH_MAX] = "";
	char *slash =
	    readlink("/proc/self/exe", self, sizeof self - 1) > 0 ? strrchr(self, '/') : NULL;

	if (slash == NULL)
		return name;
	*slash = '\0';

	const char *path = sw_files_path(arena, self, name);

	return is_program(path) ? path : name;
}
