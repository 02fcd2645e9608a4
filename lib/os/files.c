#include "os/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/names.h"
#include "os/clock.h"

enum { DEEPEST_FOLDER = 200, LONGEST_LINE = 4096 };

#define LOCK_POLL_S 0.02

static bool links_forbidden;

int
sw_files_fail(const char *path, struct sw_error *e)
{
	int cause = errno;

	sw_error_set(e, "%s: %s", path, strerror(cause));
	errno = cause;
	return -1;
}

int
sw_files_fail_link(const char *path, struct sw_error *e)
{
	sw_error_set(e,
	    "%s: it is a link, which is not followed here; put the file itself in its place", path);
	errno = ELOOP;
	return -1;
}

void
sw_files_forbid_links(void)
{
	links_forbidden = true;
}

bool
sw_files_links_forbidden(void)
{
	return links_forbidden;
}

int
sw_files_open_output(const char *path, int flags, mode_t mode, struct sw_error *e)
{
	int fd = open(path, flags | O_CLOEXEC | (links_forbidden ? O_NOFOLLOW : 0), mode);

	if (fd != -1)
		return fd;
	return errno == ELOOP && links_forbidden ? sw_files_fail_link(path, e)
						 : sw_files_fail(path, e);
}

int
sw_files_close(int fd, bool done, const char *path, struct sw_error *e)
{
	int status = done ? 0 : sw_files_fail(path, e);

	return fd != -1 && close(fd) == -1 && done ? sw_files_fail(path, e) : status;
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

const char *
sw_files_optional(const char *path)
{
	return sw_files_exist(path) ? path : NULL;
}

int
sw_files_folder(const char *path, mode_t mode, struct sw_error *e)
{
	if ((mkdir(path, 0700) == -1 && errno != EEXIST) || chmod(path, mode) == -1)
		return sw_files_fail(path, e);
	return 0;
}

static int
is_child(const struct dirent *entry)
{
	return strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0;
}

static int
by_name(const struct dirent **a, const struct dirent **b)
{
	return sw_name_order((*a)->d_name, (*b)->d_name);
}

int
sw_files_list(
    struct sw_dir_entries *list, const char *folder, struct sw_arena *arena, struct sw_error *e)
{
	struct dirent **entry;
	int count = scandir(folder, &entry, is_child, by_name);

	*list = (struct sw_dir_entries){0};
	if (count == -1)
		return sw_files_fail(folder, e);
	list->name = sw_arena_alloc(arena, (size_t)count * sizeof *list->name);
	for (int i = 0; i < count; i++) {
		list->name[list->count++] = sw_arena_text(arena, entry[i]->d_name);
		free(entry[i]);
	}
	free(entry);
	return 0;
}

/* It goes by descriptors, since the tree may be a user's, who could swap a folder for a link. */
static int
remove_at(int parent, const char *name, int depth) /* NOLINT(misc-no-recursion) */
{
	if (unlinkat(parent, name, 0) == 0 || errno == ENOENT)
		return 0;
	if (errno != EISDIR)
		return -1;
	if (depth > DEEPEST_FOLDER) {
		errno = ENAMETOOLONG;
		return -1;
	}

	int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC), cause = 0;
	DIR *folder = fd != -1 ? fdopendir(fd) : NULL;

	if (folder == NULL) {
		if (fd != -1)
			close(fd);
		return -1;
	}
	for (const struct dirent *entry; cause == 0 && (entry = readdir(folder)) != NULL;)
		if (is_child(entry) && remove_at(fd, entry->d_name, depth + 1) == -1)
			cause = errno;
	closedir(folder);
	errno = cause;
	return cause != 0 ? -1 : unlinkat(parent, name, AT_REMOVEDIR);
}

int
sw_files_remove(const char *path, struct sw_error *e)
{
	return remove_at(AT_FDCWD, path, 0) == -1 && errno != ENOENT ? sw_files_fail(path, e) : 0;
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

char *
sw_files_load(const char *path, size_t most, size_t *size)
{
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);

	if (fd == -1)
		return NULL;

	char *data = sw_files_read(fd, 0, most, size);

	close(fd);
	return data;
}

bool
sw_files_same(const char *a, const char *b)
{
	size_t a_size, b_size;
	char *a_data = sw_files_load(a, SIZE_MAX, &a_size),
	     *b_data = sw_files_load(b, SIZE_MAX, &b_size);
	bool same = a_data != NULL && b_data != NULL && a_size == b_size &&
	    memcmp(a_data, b_data, a_size) == 0;

	free(a_data);
	free(b_data);
	return same;
}

const char *
sw_files_line(const char *path, struct sw_arena *arena)
{
	size_t size;
	char *data = sw_files_load(path, LONGEST_LINE, &size);
	const char *line = data == NULL ? NULL : sw_arena_span(arena, data, strcspn(data, "\r\n"));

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
sw_files_put(const char *path, int flags, const void *data, size_t size, struct sw_error *e)
{
	int fd = sw_files_open_output(path, O_WRONLY | flags, 0600, e);

	return fd == -1 ? -1 : sw_files_close(fd, sw_files_write(fd, data, size) == 0, path, e);
}

int
sw_files_create(const char *path, mode_t mode, const void *data, size_t size, struct sw_error *e)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

	if (fd == -1)
		return sw_files_fail(path, e);

	bool done = fchmod(fd, mode) == 0 && sw_files_write(fd, data, size) == 0 && fsync(fd) == 0;

	if (sw_files_close(fd, done, path, e) == 0)
		return 0;
	unlink(path);
	return -1;
}

bool
sw_files_is_torn(int fd)
{
	off_t size = lseek(fd, 0, SEEK_END);
	char last;

	return size > 0 && pread(fd, &last, 1, size - 1) == 1 && last != '\n';
}

bool
sw_files_path_is_torn(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	bool torn = fd != -1 && sw_files_is_torn(fd);

	if (fd != -1)
		close(fd);
	return torn;
}

int
sw_files_append(const char *path, const void *data, size_t size, struct sw_error *e)
{
	int fd = sw_files_open_output(path, O_RDWR | O_APPEND | O_CREAT, 0644, e);
	bool done = fd != -1 && sw_files_write(fd, "\n", sw_files_is_torn(fd)) == 0 &&
	    sw_files_write(fd, data, size) == 0 && fsync(fd) == 0;

	return fd == -1 ? -1 : sw_files_close(fd, done, path, e);
}

/* This uses flock and not fcntl, so that a forked child holds the lock from its first moment. */
int
sw_files_lock(const char *path, double wait_s, struct sw_error *e)
{
	int fd = sw_files_open_output(path, O_RDWR | O_CREAT, 0600, e);
	double deadline = sw_clock_seconds() + wait_s;

	if (fd == -1)
		return -1;
	while (flock(fd, LOCK_EX | LOCK_NB) == -1) {
		int cause = errno;

		if (cause != EWOULDBLOCK || sw_clock_seconds() >= deadline) {
			close(fd);
			errno = cause;
			return sw_files_fail(path, e);
		}
		sw_clock_sleep(LOCK_POLL_S);
	}
	return fd;
}
