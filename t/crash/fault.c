/*
 * Preloaded into a round, this counts the calls that change something, in all of its processes, and
 * strikes at number $FAULT_AT. The count is the size of the file $FAULT_STEPS, and removing that
 * ends the fault. $FAULT_KIND is one of:
 *
 *	kill	the caller's process group: the round with its executor, a supervisor, or a starting
 *job part	the round or its executor, by turns, while the other lives on
 *	full	from then on the disk has no room, after half of one write
 */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier) */
#undef _FORTIFY_SOURCE

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REAL(name) (__extension__(__typeof__(&(name))) dlsym(RTLD_NEXT, #name))

static char steps[4096], kind;
static long at;

/* A starting job changes its environment, so this is read first. The round leads a new group. */
__attribute__((constructor)) static void
arm(void)
{
	const char *path = getenv("FAULT_STEPS"), *word = getenv("FAULT_KIND"),
		   *number = getenv("FAULT_AT");

	if (path == NULL || word == NULL || number == NULL)
		abort();
	snprintf(steps, sizeof steps, "%s", path);
	kind = word[0];
	at = strtol(number, NULL, 10);
	if (strcmp(program_invocation_short_name, "sw-round") == 0 && setpgid(0, 0) == -1)
		abort();
}

/* Returns how far this step is past the one at which the disk filled, or less than 0. */
static long
step(void)
{
	bool executor = getppid() == getpgrp();
	int fd = kind != 'p' || executor ? REAL(open)(steps, O_WRONLY | O_APPEND) : -1;

	if (fd == -1)
		return -1;

	long past = REAL(write)(fd, ".", 1) == 1 ? lseek(fd, 0, SEEK_CUR) - at : -1;

	close(fd);
	if (past == 0 && kind != 'f')
		kill(kind == 'k' ? 0 : at % 2 ? getppid() : getpid(), SIGKILL);
	return kind == 'f' ? past : -1;
}

static int
no_room(void)
{
	errno = ENOSPC;
	return -1;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */
int
open(const char *path, int flags, ...)
{
	va_list args;

	va_start(args, flags);

	mode_t mode = flags & O_CREAT ? va_arg(args, mode_t) : 0;

	va_end(args);
	if ((flags & O_CREAT) && access(path, F_OK) == -1 && step() >= 0)
		return no_room();
	return REAL(open)(path, flags, mode);
}

ssize_t
write(int fd, const void *data, size_t size)
{
	struct stat status;
	long past = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? step() : -1;

	return past > 0 ? no_room() : REAL(write)(fd, data, past == 0 ? (size + 1) / 2 : size);
}

/* A kill at a sync leaves the same files as one at the next step, so only a full disk counts it. */
int
fsync(int fd)
{
	return kind == 'f' && step() >= 0 ? no_room() : REAL(fsync)(fd);
}

int
syncfs(int fd)
{
	return fsync(fd);
}

int
execvp(const char *file, char *const argv[])
{
	step();
	return REAL(execvp)(file, argv);
}

#define STEP(name, needs_room, parameters, ...)                                                    \
	int name parameters                                                                        \
	{                                                                                          \
		return step() >= 0 && (needs_room) ? no_room() : REAL(name)(__VA_ARGS__);          \
	}

/* clang-format off */
STEP(mkdir, true, (const char *path, mode_t mode), path, mode)
STEP(link, true, (const char *from, const char *to), from, to)
STEP(symlink, true, (const char *from, const char *to), from, to)
STEP(rename, access(to, F_OK) == -1, (const char *from, const char *to), from, to)
STEP(unlink, false, (const char *path), path)
STEP(remove, false, (const char *path), path)
STEP(fork, false, (void), )
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
