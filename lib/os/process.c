/* For initgroups, setgroups, pipe2, closefrom and its file action. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include "os/process.h"

#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <poll.h>
#include <pwd.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/files.h"

enum { CHUNK = 1 << 16, POLL_MS = 50 };
enum { SCRIPT_HEAD = 256 }; /* the bytes in which Linux looks for an interpreter */
enum { KILL_WAIT_MS = 500, LAST_READS = 64 };

enum { OUT, ERR, PIPES };

void
sw_process_exec(const char *const argv[])
{
	signal(SIGXFSZ, SIG_DFL);
	execvp(argv[0], (char *const *)argv);
}

/* Returns 0 or an error number. */
static int
spawn(pid_t *pid, const struct sw_process *p, const int *to_parent)
{
	/* A file, so that a child which stops reading cannot block us or raise SIGPIPE. */
	FILE *input = p->input != NULL ? tmpfile() : fopen("/dev/null", "r");
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t restored;
	int error;

	if (input == NULL)
		return errno;
	posix_spawn_file_actions_init(&files);
	posix_spawn_file_actions_adddup2(&files, fileno(input), STDIN_FILENO);
	posix_spawn_file_actions_adddup2(&files, to_parent[OUT], STDOUT_FILENO);
	if (p->capture_stderr)
		posix_spawn_file_actions_adddup2(&files, to_parent[ERR], STDERR_FILENO);
	if (!p->inherit_files)
		posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
	sigemptyset(&restored);
	sigaddset(&restored, SIGXFSZ);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigdefault(&attributes, &restored);
	posix_spawnattr_setflags(
	    &attributes, POSIX_SPAWN_SETSIGDEF | (p->own_group ? POSIX_SPAWN_SETPGROUP : 0));
	if (p->input != NULL && (fputs(p->input, input) == EOF || fseek(input, 0, SEEK_SET) == -1))
		error = errno;
	else
		error = posix_spawnp(pid, p->argv[0], &files, &attributes, (char *const *)p->argv,
		    p->environment != NULL ? (char *const *)p->environment : environ);
	posix_spawnattr_destroy(&attributes);
	posix_spawn_file_actions_destroy(&files);
	fclose(input);
	return error;
}

/* Reads once from each pipe that is ready, and closes those that end. Returns whether any was. */
static bool
read_pipes(struct pollfd *from_child, struct sw_text *const *text, int wait_ms)
{
	bool ready = poll(from_child, PIPES, wait_ms) > 0;

	for (int i = 0; ready && i < PIPES; i++) {
		char chunk[CHUNK];
		ssize_t got =
		    from_child[i].revents != 0 ? read(from_child[i].fd, chunk, CHUNK) : -1;

		if (got > 0)
			sw_text_add(text[i], chunk, (size_t)got);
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
		kill(p->own_group ? -pid : pid, SIGKILL);
		for (int ms = 0; ms < KILL_WAIT_MS && waitpid(pid, NULL, WNOHANG) == 0; ms++)
			poll(NULL, 0, 1);
	}
	/* One read empties a usual pipe. The limit is for a grandchild that keeps writing. */
	for (int i = 0; i < LAST_READS && read_pipes(from_child, text, 0); i++)
		continue;
	if (got == 0)
		return sw_fail(e, "%s: no answer in %g s", name, p->timeout_s);
	if (WIFSIGNALED(status))
		return sw_fail(e, "%s: killed by signal %d", name, WTERMSIG(status));
	p->exit_status = WEXITSTATUS(status);
	return p->exit_status == 0 ? 0 : sw_fail(e, "%s: exit status %d", name, p->exit_status);
}

int
sw_process_run(struct sw_process *p, struct sw_error *e)
{
	struct sw_text *const text[PIPES] = {&p->out, &p->err};
	struct pollfd from_child[PIPES];
	int to_parent[PIPES], error = 0;
	pid_t pid = -1;

	p->exit_status = -1;
	for (int i = 0; i < PIPES; i++) {
		int end[] = {-1, -1};

		if (pipe2(end, O_CLOEXEC) == -1)
			error = errno;
		from_child[i] = (struct pollfd){.fd = end[0], .events = POLLIN};
		to_parent[i] = end[1];
		*text[i] = (struct sw_text){.data = sw_alloc(1, 1), .room = 1};
	}
	if (error == 0)
		error = spawn(&pid, p, to_parent);
	for (int i = 0; i < PIPES; i++)
		if (to_parent[i] != -1)
			close(to_parent[i]);

	int status = error == 0 ? wait_child(p, pid, from_child, text, e)
				: sw_fail(e, "%s: cannot run it: %s", p->argv[0], strerror(error));

	for (int i = 0; i < PIPES; i++)
		if (from_child[i].fd != -1)
			close(from_child[i].fd);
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
sw_process_detach(int keep, struct sw_error *e)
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

	int null = open("/dev/null", O_RDWR);

	for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
		dup2(null, fd);
	for (int fd = STDERR_FILENO + 1; fd < keep; fd++)
		close(fd);
	closefrom((keep > STDERR_FILENO ? keep : STDERR_FILENO) + 1);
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

int
sw_process_check(const char *program, struct sw_arena *arena, struct sw_error *e)
{
	struct stat status;

	if (sw_process_find(program, arena) != NULL)
		return sw_process_check_script(program, arena, e);
	if (stat(program, &status) == -1 || !S_ISREG(status.st_mode))
		return sw_fail(e, "%.200s: no such program", program);
	if (is_program(program))
		return sw_fail(e, "%.200s: it is not on PATH; write ./ before it", program);
	return sw_fail(
	    e, "%.200s: it is not executable; use chmod +x, or name its interpreter", program);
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
