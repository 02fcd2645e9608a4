/* For initgroups and setgroups. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/number.h"
#include "os/clock.h"
#include "os/files.h"

enum { CHUNK = 1 << 16, POLL_MS = 50, CANNOT_RUN = 127, USUAL_DESCRIPTORS = 1024 };
enum { SCRIPT_HEAD = 256 }; /* the bytes in which Linux looks for an interpreter */
enum { KILL_WAIT_MS = 500, LAST_READS = 64 };

/* The pipes from a child. The last one tells why exec failed. */
enum { OUT, ERR, EXEC_ERROR, PIPES };

extern char **environ;

void
sw_process_exec(const char *const argv[])
{
	signal(SIGXFSZ, SIG_DFL);
	execvp(argv[0], (char *const *)argv);
}

static int
redirect(int fd, const char *path, int flags)
{
	int opened = open(path, flags, 0600);

	if (opened == -1 || dup2(opened, fd) == -1)
		return -1;
	return opened == fd ? 0 : close(opened);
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

/* The input is a file, so that a child which stops reading cannot block us or raise SIGPIPE. */
static int
open_input(const struct sw_process *p)
{
	if (p->input == NULL)
		return redirect(STDIN_FILENO, "/dev/null", O_RDONLY);

	FILE *file = tmpfile();

	if (file == NULL || fputs(p->input, file) == EOF || fseek(file, 0, SEEK_SET) == -1)
		return -1;
	return dup2(fileno(file), STDIN_FILENO);
}

static _Noreturn void
run_child(const struct sw_process *p, const int *to_parent)
{
	if (open_input(p) != -1 && dup2(to_parent[OUT], STDOUT_FILENO) != -1 &&
	    (!p->capture_stderr || dup2(to_parent[ERR], STDERR_FILENO) != -1)) {
		if (!p->inherit_files)
			close_others(&to_parent[EXEC_ERROR], 1);
		if (p->environment != NULL)
			environ = (char **)p->environment;
		sw_process_exec(p->argv);
	}

	const char *cause = strerror(errno);

	sw_files_write(to_parent[EXEC_ERROR], cause, strlen(cause));
	_exit(CANNOT_RUN);
}

/* Reads once from each pipe that is ready, and closes those that end. Returns whether any was. */
static bool
read_pipes(struct pollfd *from_child, struct sw_text *const *text, int wait_ms)
{
	bool ready = poll(from_child, PIPES, wait_ms) > 0;

	for (int i = 0; ready && i < PIPES; i++) {
		struct sw_text *t = text[i];

		if (from_child[i].revents == 0)
			continue;
		t->data = sw_grow(t->data, &t->room, t->length + CHUNK + 1, 1);

		ssize_t got = read(from_child[i].fd, t->data + t->length, CHUNK);

		t->length += got > 0 ? (size_t)got : 0;
		t->data[t->length] = '\0';
		if (got == 0) {
			close(from_child[i].fd);
			from_child[i].fd = -1;
		}
	}
	return ready;
}

/* Waits for the child's exit and not for the end of its pipes, which a grandchild may hold open. */
static int
wait_child(struct sw_process *p, pid_t pid, struct pollfd *from_child, struct sw_text *const *text,
    struct sw_error *e)
{
	const char *name = p->argv[0];
	double deadline = sw_clock_seconds() + p->timeout_s;
	int status = 0;
	pid_t got;

	while ((got = waitpid(pid, &status, WNOHANG)) == 0 && sw_clock_seconds() < deadline)
		read_pipes(from_child, text, from_child[OUT].fd != -1 ? POLL_MS : 1);
	if (got == -1)
		return sw_files_fail(name, e);
	if (got == 0) {
		kill(pid, SIGKILL);
		for (int ms = 0; ms < KILL_WAIT_MS && waitpid(pid, NULL, WNOHANG) == 0; ms++)
			poll(NULL, 0, 1);
	}
	/* One read empties a usual pipe. The limit is for a grandchild that keeps writing. */
	for (int i = 0; i < LAST_READS && read_pipes(from_child, text, 0); i++)
		continue;
	if (got == 0)
		return sw_fail(e, "%s: no answer in %g s", name, p->timeout_s);
	if (text[EXEC_ERROR]->length > 0)
		return sw_fail(e, "%s: cannot run it: %s", name, text[EXEC_ERROR]->data);
	if (WIFSIGNALED(status))
		return sw_fail(e, "%s: killed by signal %d", name, WTERMSIG(status));
	p->exit_status = WEXITSTATUS(status);
	return p->exit_status == 0 ? 0 : sw_fail(e, "%s: exit status %d", name, p->exit_status);
}

int
sw_process_run(struct sw_process *p, struct sw_error *e)
{
	struct sw_text exec_error, *const text[PIPES] = {&p->out, &p->err, &exec_error};
	struct pollfd from_child[PIPES];
	int to_parent[PIPES], status = 0;
	pid_t pid = -1;

	p->exit_status = -1;
	for (int i = 0; i < PIPES; i++) {
		int end[] = {-1, -1};

		if (pipe(end) == -1 || fcntl(end[0], F_SETFD, FD_CLOEXEC) == -1 ||
		    fcntl(end[1], F_SETFD, FD_CLOEXEC) == -1)
			status = -1;
		from_child[i] = (struct pollfd){.fd = end[0], .events = POLLIN};
		to_parent[i] = end[1];
		*text[i] = (struct sw_text){.data = sw_alloc(1, 1), .room = 1};
	}
	if (status == -1 || (pid = fork()) == -1)
		status = sw_fail(e, "%s: cannot run it: %s", p->argv[0], strerror(errno));
	if (pid == 0)
		run_child(p, to_parent);
	for (int i = 0; i < PIPES; i++)
		if (to_parent[i] != -1)
			close(to_parent[i]);
	if (status == 0)
		status = wait_child(p, pid, from_child, text, e);
	for (int i = 0; i < PIPES; i++)
		if (from_child[i].fd != -1)
			close(from_child[i].fd);
	free(exec_error.data);
	return status;
}

void
sw_process_free(struct sw_process *p)
{
	free(p->out.data);
	free(p->err.data);
	p->out = p->err = (struct sw_text){0};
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
		redirect(fd, "/dev/null", O_RDWR);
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

int
sw_user_become(uid_t uid, gid_t gid, struct sw_error *e)
{
	if (geteuid() != 0)
		return 0;

	const struct passwd *user = getpwuid(uid);
	gid_t group = user != NULL ? user->pw_gid : gid;
	int grouped = user != NULL ? initgroups(user->pw_name, group) : setgroups(0, NULL);

	/* Root in a user namespace may not set groups. That is harmless for root's own job. */
	if ((grouped == -1 && uid != 0) || setgid(group) == -1 || setuid(uid) == -1)
		return sw_fail(
		    e, "cannot become user %lu: %s", (unsigned long)uid, strerror(errno));
	return 0;
}

int
sw_user_become_owner(const char *folder, struct sw_error *e)
{
	struct stat status;

	if (stat(folder, &status) == -1)
		return sw_files_fail(folder, e);
	return status.st_uid == 0 ? 0 : sw_user_become(status.st_uid, status.st_gid, e);
}
