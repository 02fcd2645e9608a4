#include "exec-local/publish.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/sweep.h"
#include "os/files.h"

enum { PRIVATE = 0400, PUBLIC = 0444 };

/* In this order, so that a reader who finds owner.tsv or end.tsv finds those before it too. */
static const char *const copies[] = {
    "request.tsv", "runs.tsv", "changes.tsv", "owner.tsv", "end.tsv"};

/* The folder stays ours, so the owner cannot replace these files with links. PUBLIC ones do too. */
static int
write_file(struct sw_task *task, const char *path, mode_t mode, const char *data, size_t size,
    struct sw_error *e)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode), status = 0;

	if (fd == -1 || sw_files_write(fd, data, size) == -1 ||
	    (mode != PUBLIC && geteuid() == 0 &&
		fchown(fd, (uid_t)task->owner.uid, (gid_t)task->owner.gid) == -1))
		status = sw_files_fail(path, e);
	if (fd != -1)
		close(fd);
	return status;
}

/* A supervisor and a round may do this at once, so each has a temporary file of its own. */
static int
replace_file(struct sw_task *task, const char *name, mode_t mode, const char *data, size_t size,
    struct sw_error *e)
{
	const char *path = sw_task_public(task, name);
	size_t old_size;
	char *old = sw_files_load(AT_FDCWD, path, size + 1, &old_size);
	bool same = old != NULL && old_size == size && memcmp(old, data, size) == 0;

	free(old);
	if (same)
		return 0;

	const char *temporary = sw_arena_printf(&task->arena, "%s.%ld.tmp", path, (long)getpid());
	int status = write_file(task, temporary, mode, data, size, e);

	if (status == 0 && rename(temporary, path) == -1)
		status = sw_files_fail(path, e);
	if (status == -1)
		unlink(temporary);
	return status;
}

/* The file need not exist. */
static int
sync_file(struct sw_task *task, const char *name, struct sw_error *e)
{
	const char *path = sw_task_public(task, name);
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int status = fd != -1 && fsync(fd) == -1 ? sw_files_fail(path, e) : 0;

	if (fd != -1)
		close(fd);
	return status;
}

int
sw_task_publish_first(struct sw_task *task, struct sw_error *e)
{
	const char *parameters = sw_sweep_parameters(&task->request, &task->arena);

	if (sw_files_folder(sw_task_public(task, ""), 0755, e) == -1 ||
	    write_file(task, sw_task_public(task, "log"), 0600, "", 0, e) == -1 ||
	    write_file(task, sw_task_public(task, "events"), 0644, "", 0, e) == -1)
		return -1;
	if (parameters != NULL) {
		const char *line = sw_arena_printf(&task->arena, "%s\n", parameters);

		if (replace_file(task, "parameters", PRIVATE, line, strlen(line), e) == -1)
			return -1;
	}
	return sw_task_publish(task, e);
}

int
sw_task_publish_file(struct sw_task *task, const char *name, struct sw_error *e)
{
	const char *path = sw_task_path(task, name);
	size_t size;
	char *data = sw_files_load(AT_FDCWD, path, SIZE_MAX, &size);

	if (data == NULL)
		return errno == ENOENT ? 0 : sw_files_fail(path, e);

	int status = replace_file(
	    task, name, strcmp(name, "request.tsv") == 0 ? PRIVATE : PUBLIC, data, size, e);

	free(data);
	return status;
}

int
sw_task_publish(struct sw_task *task, struct sw_error *e)
{
	int status = 0;

	for (size_t i = 0; status == 0 && i < SW_COUNT(copies); i++)
		status = sw_task_publish_file(task, copies[i], e);
	for (const char *const *flag = sw_task_lasting_flags; status == 0 && *flag != NULL; flag++)
		status = sw_task_publish_file(task, *flag, e);
	return status;
}

int
sw_task_publish_last(struct sw_task *task, struct sw_error *e)
{
	if (!sw_files_exist(sw_task_public(task, "")))
		return 0;

	int status = sw_task_publish(task, e);

	for (size_t i = 0; status == 0 && i < SW_COUNT(copies); i++)
		status = sync_file(task, copies[i], e);
	/* From now on nothing repairs the copies, and readers turn to the archive if one is lost.
	 */
	return status == 0 ? replace_file(task, "archived", PUBLIC, "", 0, e) : -1;
}
