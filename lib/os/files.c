#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/names.h"
#include "os/clock.h"

enum { OPEN_FOLDERS = 8, LONGEST_LINE = 4096 };

#define LOCK_POLL_S 0.02

int
sw_files_fail(const char *path, struct sw_error *e)
{
	int cause = errno;

	sw_error_set(e, "%s: %s", path, strerror(cause));
	errno = cause;
	return -1;
}

const char *
sw_files_path(struct sw_arena *arena, const char *folder, const char *name)
{
	return sw_arena_printf(arena, "%s/%s", folder, name);
}

bool
sw_files_exist(const char *path)
{
	struct stat status;

	return lstat(path, &status) == 0;
}

int
sw_files_folder(const char *path, mode_t mode, struct sw_error *e)
{
	if ((mkdir(path, 0700) == -1 && errno != EEXIST) || chmod(path, mode) == -1)
		return sw_files_fail(path, e);
	return 0;
}

static int
by_name(const void *a, const void *b)
{
	return sw_name_order(*(const char *const *)a, *(const char *const *)b);
}

int
sw_files_list(
    struct sw_dir_entries *list, const char *folder, struct sw_arena *arena, struct sw_error *e)
{
	DIR *stream = opendir(folder);
	const struct dirent *entry;
	const char **name = sw_alloc(1, sizeof *name);
	size_t count = 0, room = 1;

	while (stream != NULL && (errno = 0, entry = readdir(stream)) != NULL) {
		if (strcmp(entry->d_name, ".") == 0 || strcmp(entry->d_name, "..") == 0)
			continue;
		name = sw_grow(name, &room, count + 1, sizeof *name);
		name[count++] = sw_arena_text(arena, entry->d_name);
	}

	int status = errno != 0 ? sw_files_fail(folder, e) : 0;

	if (stream != NULL)
		closedir(stream);
	sw_sort(name, count, sizeof *name, by_name);
	*list = (struct sw_dir_entries){sw_arena_copy(arena, name, count * sizeof *name), count};
	free(name);
	return status;
}

static int
remove_entry(const char *path, const struct stat *status, int kind, struct FTW *where)
{
	(void)status, (void)kind, (void)where;
	return remove(path);
}

int
sw_files_remove(const char *path, struct sw_error *e)
{
	if (nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS) != 0 && errno != ENOENT)
		return sw_files_fail(path, e);
	return 0;
}

int
sw_files_move(const char *from, const char *to, struct sw_error *e)
{
	if (rename(from, to) == -1)
		return sw_files_fail(to, e);

	struct sw_arena arena = {0};
	int fd = open(dirname(sw_arena_text(&arena, to)), O_RDONLY | O_CLOEXEC);

	/* Not every folder can be read, or synced, and the rename has happened anyway. */
	if (fd != -1) {
		fsync(fd);
		close(fd);
	}
	sw_arena_free(&arena);
	return 0;
}

int
sw_files_open_foreign(const char *path, struct stat *status, struct sw_error *e)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);

	if (fd == -1 && errno != ELOOP && errno != ENXIO)
		return sw_files_fail(path, e);
	if (fd != -1 && fstat(fd, status) == 0 && S_ISREG(status->st_mode))
		return fd;
	if (fd != -1)
		close(fd);
	sw_error_set(e, "%s: it is not a regular file", path);
	errno = EINVAL;
	return -1;
}

char *
sw_files_read(int fd, off_t offset, size_t most, size_t *size)
{
	char *data = NULL;
	size_t room = 0;
	ssize_t got = 1;

	for (*size = 0; got > 0; *size += (size_t)got) {
		data = sw_grow(data, &room, *size + LONGEST_LINE, 1);
		got = pread(fd, data + *size, (room - 1 < most ? room - 1 : most) - *size,
		    offset + (off_t)*size);
		if (got == -1) {
			free(data);
			return NULL;
		}
	}
	data[*size] = '\0';
	return data;
}

const char *
sw_files_line(const char *path, struct sw_arena *arena)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	size_t size;

	if (fd == -1)
		return NULL;

	char *data = sw_files_read(fd, 0, LONGEST_LINE, &size);
	const char *line =
	    data == NULL ? NULL : sw_arena_printf(arena, "%.*s", (int)strcspn(data, "\r\n"), data);

	close(fd);
	free(data);
	return line;
}

int
sw_files_write(int fd, const void *data, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t n = write(fd, (const char *)data + done, size - done);

		if (n == -1 && errno != EINTR)
			return -1;
		done += n > 0 ? (size_t)n : 0;
	}
	return 0;
}

int
sw_files_create(const char *path, mode_t mode, const void *data, size_t size, struct sw_error *e)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600), status = 0;

	if (fd == -1)
		return sw_files_fail(path, e);
	if (fchmod(fd, mode) == -1 || sw_files_write(fd, data, size) == -1 || fsync(fd) == -1)
		status = sw_files_fail(path, e);
	if (close(fd) == -1 && status == 0)
		status = sw_files_fail(path, e);
	if (status == -1)
		unlink(path);
	return status;
}

/* Unlike the locks of fcntl, those of flock pass to a child, which closes the gap after a fork. */
int
sw_files_lock(const char *path, double wait_s, struct sw_error *e)
{
	int fd = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
	double deadline = sw_clock_seconds() + wait_s;

	if (fd == -1)
		return sw_files_fail(path, e);
	while (flock(fd, LOCK_EX | LOCK_NB) == -1) {
		int cause = errno;

		if (cause != EWOULDBLOCK || sw_clock_seconds() >= deadline) {
			close(fd);
			errno = cause;
			return sw_files_fail(path, e);
		}
		sw_wallclock_sleep(LOCK_POLL_S);
	}
	return fd;
}
