/* For syscall. */
#define _DEFAULT_SOURCE /* NOLINT(bugprone-reserved-identifier) */

#include "exec-local/proctrack.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/names.h"
#include "base/number.h"
#include "os/clock.h"
#include "os/files.h"

/* The fields of /proc/PID/stat, numbered as in proc(5). */
enum { STATE = 3, PARENT, SESSION = 6, FLAGS = 9, THREADS = 20, START_TIME = 22 };
enum { IGNORED = 33, CAUGHT, EXIT_CODE = 52 };

enum { FORKED_ONLY = 0x40 }; /* the flag that ps(1) shows as "forked but didn't exec" */

enum { LARGEST_FILE = 4 << 20, PATH_SIZE = 64 };

static const char *
path_of(char path[PATH_SIZE], int pid, const char *name)
{
	snprintf(path, PATH_SIZE, "/proc/%d/%s", pid, name);
	return path;
}

static char *
load(int pid, const char *name, size_t *size)
{
	char path[PATH_SIZE];

	return sw_files_load(path_of(path, pid, name), LARGEST_FILE, size);
}

int
sw_proc_read(struct sw_proc *p, int pid)
{
	int64_t field[EXIT_CODE + 1];
	size_t size;
	char *data = load(pid, "stat", &size);
	/* The name stands in brackets before the state, and may hold anything. */
	const char *end = data != NULL ? strrchr(data, ')') : NULL, *at = end;

	for (int i = STATE; i <= EXIT_CODE && at != NULL; i++)
		if ((at = strchr(at, ' ')) != NULL)
			field[i] = strtoll(++at, NULL, 10);
	if (at != NULL) {
		const char *name = data + strcspn(data, "(") + 1;

		*p = (struct sw_proc){.pid = pid,
		    .parent_pid = (int)field[PARENT],
		    .session = (int)field[SESSION],
		    .start_ticks = field[START_TIME],
		    .caught = (uint32_t)field[CAUGHT],
		    .ignored = (uint32_t)field[IGNORED],
		    .dead = (end[2] == 'Z' || end[2] == 'X') && field[THREADS] <= 1,
		    .before_exec = (field[FLAGS] & FORKED_ONLY) != 0,
		    .status = (int)field[EXIT_CODE]};
		snprintf(p->name, sizeof p->name, "%.*s", (int)(end - name), name);
	}
	free(data);
	return at != NULL ? 0 : -1;
}

bool
sw_proc_lives(int pid, int64_t start_ticks)
{
	struct sw_proc p;

	return sw_proc_read(&p, pid) == 0 && p.start_ticks == start_ticks && !p.dead;
}

int64_t
sw_proctrack_start_ticks(int pid)
{
	struct sw_proc p;

	return sw_proc_read(&p, pid) == 0 ? p.start_ticks : -1;
}

double
sw_proc_began(const struct sw_proc *p)
{
	struct timespec up = {0};
	double now = sw_wallclock_now();

	clock_gettime(CLOCK_BOOTTIME, &up);
	return now - sw_wallclock_of(up) + (double)p->start_ticks / (double)sysconf(_SC_CLK_TCK);
}

/* The descriptor stays with the process, even if another takes its pid after the check. */
void
sw_proc_signal(const struct sw_proc *p, int signal)
{
	char path[PATH_SIZE];
	int fd = open(path_of(path, p->pid, ""), O_RDONLY | O_DIRECTORY | O_CLOEXEC);

	if (fd == -1)
		return;
	if (sw_proctrack_start_ticks(p->pid) == p->start_ticks)
		syscall(SYS_pidfd_send_signal, fd, signal, NULL, 0);
	close(fd);
}

bool
sw_proc_has_variable(const struct sw_proc *p, const char *variable)
{
	size_t size = 0, length = strlen(variable);
	char *data = load(p->pid, "environ", &size);
	bool found = false;

	for (size_t at = 0; data != NULL && at < size && !found; at += strlen(data + at) + 1)
		found = strncmp(data + at, variable, length + (variable[length - 1] != '=')) == 0;
	free(data);
	return found;
}

double
sw_proc_mem_gib(const struct sw_proc *p)
{
	static const char *const keys[] = {"\nPss_Anon:", "\nPss_Shmem:"};
	size_t size;
	char *data = load(p->pid, "smaps_rollup", &size);
	double kib = 0;

	for (size_t i = 0; i < SW_COUNT(keys); i++) {
		const char *at = data != NULL ? strstr(data, keys[i]) : NULL;

		kib += at != NULL ? (double)strtoll(at + strlen(keys[i]), NULL, 10) : NAN;
	}
	free(data);
	return kib / (1 << 20);
}

bool
sw_proc_is_copy(const struct sw_proc *a, const struct sw_proc *b)
{
	char x[PATH_SIZE], y[PATH_SIZE];

	return sw_files_same(path_of(x, a->pid, "cmdline"), path_of(y, b->pid, "cmdline")) &&
	    sw_files_same(path_of(x, a->pid, "environ"), path_of(y, b->pid, "environ"));
}

const char *
sw_proc_link(const struct sw_proc *p, const char *name, struct sw_arena *arena)
{
	char path[PATH_SIZE], target[PATH_MAX];
	ssize_t length = readlink(path_of(path, p->pid, name), target, sizeof target);

	return sw_arena_printf(arena, "%.*s", length > 0 ? (int)length : 0, target);
}

const char *
sw_proctrack_variable(const struct sw_proctrack *run, struct sw_arena *arena)
{
	return sw_arena_printf(
	    arena, "SW_LEASE=%s:%d:%" PRId64, run->job, run->pid, run->start_ticks);
}

static int
oldest_first(const void *pa, const void *pb)
{
	const struct sw_proc *a = pa, *b = pb;

	if (a->start_ticks != b->start_ticks)
		return a->start_ticks < b->start_ticks ? -1 : 1;
	return a->pid - b->pid;
}

static bool
is_owned_by(const struct sw_proc *p, uid_t owner)
{
	char path[PATH_SIZE];
	struct stat status;

	return stat(path_of(path, p->pid, ""), &status) == 0 && status.st_uid == owner;
}

/* The run of a process by its place in the tree, given the runs of the older ones. */
static size_t
run_by_descent(const struct sw_proctrack *run, size_t runs, const bool *leader_lives,
    const struct sw_proc *p, const struct sw_proc *known, int count)
{
	for (size_t r = 0; r < runs; r++)
		if (p->start_ticks >= run[r].start_ticks &&
		    ((leader_lives[r] && (p->pid == run[r].pid || p->session == run[r].pid)) ||
			(p->parent_pid != 0 &&
			    p->parent_pid == (run[r].parent ? getpid() : run[r].supervisor))))
			return r;
	for (int k = 0; k < count; k++)
		if (known[k].pid == p->parent_pid)
			return known[k].run;
	return SW_NONE;
}

static size_t
run_by_variable(
    const struct sw_proctrack *run, size_t runs, const struct sw_proc *p, struct sw_arena *arena)
{
	if (runs > 1 && !sw_proc_has_variable(p, "SW_LEASE="))
		return SW_NONE;
	for (size_t r = 0; r < runs; r++)
		if (p->start_ticks >= run[r].start_ticks && is_owned_by(p, run[r].owner) &&
		    sw_proc_has_variable(p, sw_proctrack_variable(&run[r], arena)))
			return r;
	return SW_NONE;
}

int
sw_proctrack_list(
    const struct sw_proctrack *run, size_t runs, struct sw_proc **list, struct sw_arena *arena)
{
	bool *leader_lives = sw_arena_alloc(arena, runs * sizeof *leader_lives);
	int64_t oldest_ticks = INT64_MAX;
	struct sw_dir_entries all;
	struct sw_error e;
	size_t recent = 0;
	int count = 0;
	double pid;

	if (sw_files_list(&all, "/proc", arena, &e) == -1)
		return -1;
	for (size_t r = 0; r < runs; r++) {
		leader_lives[r] = sw_proctrack_start_ticks(run[r].pid) == run[r].start_ticks;
		oldest_ticks =
		    run[r].start_ticks < oldest_ticks ? run[r].start_ticks : oldest_ticks;
	}

	struct sw_proc *p = *list = sw_arena_alloc(arena, all.count * sizeof *p);

	for (size_t i = 0; i < all.count; i++)
		recent += sw_number_parse(all.name[i], &pid) &&
		    sw_proc_read(&p[recent], (int)pid) == 0 && !p[recent].dead &&
		    p[recent].start_ticks >= oldest_ticks;
	sw_sort(p, recent, sizeof *p, oldest_first);
	for (size_t i = 0; i < recent; i++)
		if ((p[i].run = run_by_descent(run, runs, leader_lives, &p[i], p, count)) !=
			SW_NONE ||
		    (p[i].run = run_by_variable(run, runs, &p[i], arena)) != SW_NONE)
			p[count++] = p[i];
	return count;
}

int
sw_proctrack_count(const struct sw_proctrack *run)
{
	struct sw_arena arena = {0};
	struct sw_proc *list;
	int count = sw_proctrack_list(run, 1, &list, &arena);

	sw_arena_free(&arena);
	return count;
}
