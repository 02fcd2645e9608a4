/* For syscall. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

#include "exec-local/proctrack.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/number.h"
#include "os/files.h"

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum { STATE = 3, PARENT, GROUP, SESSION, FLAGS = 9, THREADS = 20, START_TIME = 22 };

enum { FORKED_WITHOUT_EXEC = 0x40 }; /* PF_FORKNOEXEC, among the flags */

enum { LARGEST_FILE = 4 << 20 };

/* The descriptor of /proc/PID stays with the process, even if another takes its pid. */
struct process {
	int fd, pid;
	bool dead;
	int64_t field[START_TIME + 1];
};

/* Returns false if it has gone. Otherwise close p->fd. */
static bool
open_process(struct process *p, int pid)
{
	char path[32];
	size_t size;

	snprintf(path, sizeof path, "/proc/%d", pid);
	*p = (struct process){.fd = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC), .pid = pid};

	char *data = p->fd != -1 ? sw_files_load(p->fd, "stat", LARGEST_FILE, &size) : NULL;
	/* The command's name comes before the state, and may hold anything. */
	const char *at = data != NULL ? strrchr(data, ')') : NULL;
	bool zombie = at != NULL && (strncmp(at, ") Z", 3) == 0 || strncmp(at, ") X", 3) == 0);

	for (int i = STATE; i <= START_TIME && at != NULL; i++)
		if ((at = strchr(at, ' ')) != NULL)
			p->field[i] = strtoll(++at, NULL, 10);
	p->dead = zombie && p->field[THREADS] <= 1;

	bool found = at != NULL;

	free(data);
	if (!found && p->fd != -1)
		close(p->fd);
	return found;
}

int64_t
sw_proctrack_start_ticks(int pid)
{
	struct process p;

	if (!open_process(&p, pid))
		return -1;
	close(p.fd);
	return p.field[START_TIME];
}

bool
sw_proctrack_before_exec(int pid)
{
	struct process p;

	if (!open_process(&p, pid))
		return false;
	close(p.fd);
	return (p.field[FLAGS] & FORKED_WITHOUT_EXEC) != 0;
}

const char *
sw_proctrack_variable(const struct sw_task *task, struct sw_arena *arena)
{
	const struct sw_run *run = sw_task_open_run(task);

	return sw_arena_printf(
	    arena, "SW_LEASE=%s:%d:%" PRId64, task->name, run->pid, run->start_ticks);
}

/* A `variable` that ends in '=' may have any value. */
static bool
has_variable(const struct process *p, uid_t owner, const char *variable)
{
	struct stat status;
	size_t size = 0, length = strlen(variable);
	bool found = false;

	if (fstat(p->fd, &status) == -1 || status.st_uid != owner)
		return false;

	char *data = sw_files_load(p->fd, "environ", LARGEST_FILE, &size);

	for (size_t at = 0; data != NULL && at < size && !found; at += strlen(data + at) + 1)
		found = strncmp(data + at, variable, length + (variable[length - 1] != '=')) == 0;
	free(data);
	return found;
}

/* torchrun gives each worker a session of its own, and forwards every signal but these two. */
static bool
is_missed_by_torchrun(const struct process *p, uid_t owner, int signal)
{
	return (signal == SIGUSR1 || signal == SIGUSR2) && p->field[SESSION] == p->pid &&
	    has_variable(p, owner, "TORCHELASTIC_RUN_ID=");
}

static void
send_signal(const struct process *p, int signal)
{
#ifdef SYS_pidfd_send_signal
	if (syscall(SYS_pidfd_send_signal, p->fd, signal, NULL, 0) == 0 || errno == ESRCH)
		return;
#endif
	/* Before Linux 5.1: make sure at the last moment that the pid is still the same process. */
	if (faccessat(p->fd, "stat", F_OK, 0) == 0)
		kill(p->pid, signal);
}

int
sw_proctrack_signal(const struct sw_task *task, bool parent, int signal)
{
	const struct sw_run *run = sw_task_open_run(task);
	struct sw_arena arena = {0};
	const char *variable = sw_proctrack_variable(task, &arena);
	struct sw_dir_entries all;
	struct sw_error e;
	struct process p;
	int count = sw_files_list(&all, "/proc", &arena, &e);
	bool leader_lives = sw_proctrack_start_ticks(run->pid) == run->start_ticks;
	double pid;

	for (size_t i = 0; count != -1 && i < all.count; i++) {
		if (!sw_number_parse(all.name[i], &pid) || !open_process(&p, (int)pid))
			continue;

		bool leader = p.pid == run->pid && p.field[START_TIME] == run->start_ticks;

		if (!p.dead && p.field[START_TIME] >= run->start_ticks &&
		    (leader || (leader_lives && p.field[SESSION] == run->pid) ||
			(parent && p.field[PARENT] == getpid()) ||
			has_variable(&p, (uid_t)task->owner.uid, variable))) {
			count++;
			if (signal != 0 &&
			    (signal == SIGKILL || !leader_lives || leader ||
				p.field[GROUP] == run->pid ||
				is_missed_by_torchrun(&p, (uid_t)task->owner.uid, signal)))
				send_signal(&p, signal);
		}
		close(p.fd);
	}
	sw_arena_free(&arena);
	return count;
}
