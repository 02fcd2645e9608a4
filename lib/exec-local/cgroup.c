#include "exec-local/cgroup.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "exec-local/job_log.h"
#include "os/files.h"
#include "plan/show.h"

enum { LARGEST_EVENTS = 4096 };

/* The prefix keeps a job's name from being that of one of the kernel's files. */
static const char *
folder_of(struct sw_task *task)
{
	const char *parent = task->host->options.cgroup;

	return parent != NULL && task->request.job.shape.mem_gib > 0
	    ? sw_arena_printf(&task->arena, "%s/job-%s", parent, task->name)
	    : NULL;
}

static int
set(struct sw_task *task, const char *folder, const char *name, const char *value,
    struct sw_error *e)
{
	return sw_files_put(
	    sw_files_path(&task->arena, folder, name), O_NOFOLLOW, value, strlen(value), e);
}

void
sw_cgroup_enter(struct sw_task *task)
{
	const char *folder = folder_of(task);
	struct sw_error e;

	if (folder == NULL)
		return;

	const char *bytes =
	    sw_arena_printf(&task->arena, "%.0f", task->request.job.shape.mem_gib * (1 << 30));

	/* One that a killed supervisor has left would still show its old events. */
	rmdir(folder);
	if ((mkdir(folder, 0755) == -1 && errno != EEXIST && sw_files_fail(folder, &e) == -1) ||
	    set(task, folder, "memory.max", bytes, &e) == -1 ||
	    set(task, folder, "memory.oom.group", "1", &e) == -1 ||
	    set(task, folder, "cgroup.procs", "0", &e) == -1)
		sw_job_log_say(task, "its memory is only watched: %s", e.text);
	else /* A kernel that does not count swap lacks the file. */
		set(task, folder, "memory.swap.max", "0", &e);
}

/* The event "oom" is that of this cgroup's own limit. "oom_kill" also counts the machine's. */
const char *
sw_cgroup_remove(struct sw_task *task)
{
	const char *folder = folder_of(task);
	size_t size;

	if (folder == NULL)
		return NULL;

	char *events = sw_files_load(
	    sw_files_path(&task->arena, folder, "memory.events"), LARGEST_EVENTS, &size);
	bool killed = events != NULL && strstr(events, "\noom 0\n") == NULL &&
	    strstr(events, "\noom_kill 0\n") == NULL && strstr(events, "\noom_kill ") != NULL;

	free(events);
	rmdir(folder);
	return killed ? sw_arena_printf(&task->arena,
			    "killed: it needed more RAM than the %s that it had asked for",
			    sw_show_size(task->request.job.shape.mem_gib, &task->arena))
		      : NULL;
}
