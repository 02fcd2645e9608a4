#include "exec-local/job_log.h"

#include <fcntl.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "base/text.h"
#include "os/clock.h"
#include "os/files.h"

enum { MIB = 1 << 20 };

/*
 * A disk is full with less than a twentieth or 1 GiB free, which a job may write between two looks.
 * A log is to blame from a tenth or 1 GiB.
 */
#define FULL_PART 0.05
#define FULL_BYTES (1024.0 * MIB)
#define BLAMED_PART 0.1
#define BLAMED_BYTES (1024.0 * MIB)

void
sw_job_log_say(struct sw_task *task, const char *format, ...)
{
	int fd = open(
	    sw_task_public(task, "log"), O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	char when[SW_WALLCLOCK_TEXT];
	struct sw_error said;
	va_list args;

	if (fd == -1)
		return;
	va_start(args, format);
	sw_error_vset(&said, format, args);
	va_end(args);

	const char *line = sw_arena_printf(&task->arena, "%s" SW_JOB_LOG_PREFIX "%s: %s\n",
	    sw_files_is_torn(fd) ? "\n" : "", sw_wallclock_show(when, sw_wallclock_now()),
	    said.text);

	sw_files_write(fd, line, strlen(line));
	close(fd);
}

bool
sw_job_log_shows_run(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	size_t size = 0;
	char *text = fd == -1 ? NULL : sw_files_read(fd, 0, MIB, &size);
	bool ran = text == NULL || strstr(text, ": " SW_JOB_LOG_STARTED) != NULL;

	for (size_t at = 0; !ran && at < size; at += strcspn(text + at, "\n") + 1)
		ran = sw_text_after(text + at, SW_JOB_LOG_PREFIX) == NULL;
	free(text);
	if (fd != -1)
		close(fd);
	return ran;
}

/* The job may be appending. The end is moved before the cut, so that its next lines follow it. */
static void
cut_middle(const char *path, off_t head, off_t tail, const char *notice)
{
	int fd = open(path, O_RDWR | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct sw_arena arena = {0};
	size_t size = 0;

	if (fd == -1)
		return;

	const char *line =
	    sw_arena_printf(&arena, "\n" SW_JOB_LOG_PREFIX "output is left out here: %s\n", notice);
	char *end = sw_files_read(fd, lseek(fd, 0, SEEK_END) - tail, (size_t)tail, &size);
	bool moved = end != NULL && lseek(fd, head, SEEK_SET) == head &&
	    sw_files_write(fd, line, strlen(line)) == 0 && sw_files_write(fd, end, size) == 0;

	/* A disk that copies on write has room for the end only after the cut. */
	if (ftruncate(fd, moved ? lseek(fd, 0, SEEK_CUR) : head) == 0 && !moved && end != NULL &&
	    lseek(fd, 0, SEEK_END) != -1 && sw_files_write(fd, line, strlen(line)) == 0)
		sw_files_write(fd, end, size);
	free(end);
	close(fd);
	sw_arena_free(&arena);
}

/* The disk's size in bytes if it is full, and otherwise NAN. */
static double
full_disk_bytes(const char *path)
{
	struct statvfs disk;

	if (statvfs(path, &disk) == -1)
		return NAN;

	double bytes = (double)disk.f_blocks * (double)disk.f_frsize;

	return (double)disk.f_bavail * (double)disk.f_frsize < fmin(FULL_PART * bytes, FULL_BYTES)
	    ? bytes
	    : NAN;
}

bool
sw_job_log_disk_is_full(const char *path)
{
	return !isnan(full_disk_bytes(path));
}

void
sw_job_log_cap(const char *path, double most_bytes)
{
	struct stat log;
	double size = lstat(path, &log) == 0 ? (double)log.st_size : 0,
	       disk = full_disk_bytes(path);

	if (size > most_bytes)
		cut_middle(path, (off_t)(most_bytes / 4), (off_t)fmin(most_bytes / 4, MIB),
		    "the log has reached the admin's max-log");
	else if (!isnan(disk) && size >= fmin(BLAMED_PART * disk, BLAMED_BYTES))
		cut_middle(path, (off_t)fmin(size / 20, MIB), (off_t)fmin(size / 20, MIB),
		    "the log had filled the disk");
}

int
sw_job_log_mark(const char *path)
{
	int fd = open(path, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
	struct stat log;
	int status =
	    fd == -1 || fstat(fd, &log) == -1 ? -1 : fchmod(fd, (log.st_mode & 0777) | S_ISVTX);

	if (fd != -1)
		close(fd);
	return status;
}

bool
sw_job_log_is_marked(const struct stat *log)
{
	return (log->st_mode & S_ISVTX) != 0;
}
