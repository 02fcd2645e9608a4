#include "exec-local/submit.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/random.h>
#include <unistd.h>

#include "base/list.h"
#include "exec-local/host.h"
#include "exec-local/job_log.h"
#include "exec-local/machine.h"
#include "exec-local/sweep.h"
#include "model/fit.h"
#include "model/scaling.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/process.h"
#include "plan/show.h"

enum { SUFFIX = 6, LARGEST_NAMES = 1 << 16 };

#define LONGEST_TICK_S 0.02 /* of the clock of files */

extern char **environ;

/* The suffix is random so that other users cannot guess the name and link to a request. */
const char *
sw_submit_new_name(const char *stem, struct sw_arena *arena, struct sw_error *e)
{
	static const char letters[] = "0123456789abcdefghjkmnpqrstvwxyz";
	unsigned char suffix[SUFFIX + 1] = "";

	if (getentropy(suffix, SUFFIX) == -1) {
		sw_files_fail("getentropy", e);
		return NULL;
	}
	for (int i = 0; i < SUFFIX; i++)
		suffix[i] = (unsigned char)letters[suffix[i] % (sizeof letters - 1)];
	return sw_arena_printf(arena, "%s-%s", stem, (const char *)suffix);
}

const char *
sw_submit_names_path(struct sw_state *state)
{
	return sw_arena_printf(
	    &state->arena, "%s/spool/%lu.names", state->dir, (unsigned long)geteuid());
}

/* Whether any request that the text names, one to a line, is still in the spool. */
static bool
names_a_request(struct sw_state *state, const char *names)
{
	for (struct sw_item i = {.rest = names}; sw_list_next(&i, "\n");)
		if (sw_files_exist(sw_arena_printf(
			&state->arena, "%s/spool/%.*s.job", state->dir, i.length, i.text)))
			return true;
	return false;
}

/* Without the note, a short name could be taken for an earlier job's. So a failure is told. */
static void
note_name(struct sw_state *state, const char *name)
{
	const char *path = sw_submit_names_path(state);
	const char *line =
	    sw_arena_printf(&state->arena, "\n%s\n", name); /* The last may be torn. */
	int fd =
	    open(path, O_RDWR | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	struct stat file;
	size_t size;
	bool own = fd != -1 && fstat(fd, &file) == 0 && file.st_uid == geteuid() &&
	    flock(fd, LOCK_EX) == 0;
	char *names =
	    own && file.st_size > LARGEST_NAMES ? sw_files_read(fd, 0, SIZE_MAX, &size) : NULL;

	if (!own || (names != NULL && !names_a_request(state, names) && ftruncate(fd, 0) == -1) ||
	    sw_files_write(fd, line, strlen(line)) == -1)
		sw_warn("%s cannot be written; until the next round, give %s by its full name",
		    path, name);
	free(names);
	if (fd != -1)
		close(fd);
}

/*
 * It is the ctime, because a user can set the mtime back. The clock of files moves only every few
 * ms, so within one tick the mtime counts, which is set exactly.
 */
double
sw_submit_time(const struct stat *file)
{
	double changed = sw_wallclock_of(file->st_ctim);

	return fmax(changed, fmin(sw_wallclock_of(file->st_mtim), changed + LONGEST_TICK_S));
}

static int
fail_closed_spool(const struct sw_state *state, const char *spool, struct sw_error *e)
{
	struct stat folder;

	if (stat(state->dir, &folder) == 0 && folder.st_uid != 0 && folder.st_uid != geteuid())
		return sw_fail(e,
		    "%s: it takes only its owner's jobs, because its owner is not root",
		    state->dir);
	return sw_fail(
	    e, "%s: its mode does not let you write to it; the admin can use chmod 1733", spool);
}

int
sw_submit_send(struct sw_state *state, struct sw_request *request, struct sw_error *e)
{
	static const char *const kinds[] = {[SW_REQUEST_SUBMIT] = "job",
	    [SW_REQUEST_CANCEL] = "cancel",
	    [SW_REQUEST_CHANGE] = "change"};
	struct sw_arena *arena = &state->arena;
	const char *spool = sw_state_path(state, "spool"), *name = request->job.name;

	if (strcmp(state->config.executor, "local") != 0)
		return sw_fail(e, "%s: its jobs are submitted and cancelled through %s", state->dir,
		    state->config.executor);
	if (access(spool, W_OK | X_OK) == -1)
		return errno == EACCES ? fail_closed_spool(state, spool, e)
				       : sw_files_fail(spool, e);
	request->dir = sw_request_pack_one(state->dir, arena);
	if (sw_request_check(request, e) == -1 || sw_request_check_text(request, e) == -1 ||
	    (request->verb != SW_REQUEST_SUBMIT &&
		(name = sw_submit_new_name(name, arena, e)) == NULL))
		return -1;

	const char *path = sw_arena_printf(arena, "%s/%s.%s", spool, name, kinds[request->verb]);
	mode_t old_umask = umask(077);
	int status = sw_request_write(request, path, true, e);
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	utimensat(AT_FDCWD, path, (struct timespec[]){now, now}, AT_SYMLINK_NOFOLLOW);
	if (status == 0 && request->verb == SW_REQUEST_SUBMIT && access(spool, R_OK) == -1)
		note_name(state, name);
	umask(old_umask);
	return status;
}

static const char *
label_of(const char *program, int longest, struct sw_arena *arena)
{
	const char *slash = strrchr(program, '/');
	const char *label =
	    sw_arena_printf(arena, "%.*s", longest, slash != NULL ? slash + 1 : program);

	return sw_request_name_ok(label) ? label : "job";
}

int
sw_submit_check_fit(
    struct sw_state *state, const struct sw_job *job, struct sw_notes *warnings, struct sw_error *e)
{
	struct sw_job parsed = *job;
	struct sw_cluster cluster;
	struct sw_error ignored;
	const char *why = NULL;
	bool shares = false;
	int status = 0;

	if (sw_machine_read(&cluster, state, &ignored) == 0 &&
	    sw_scaling_parse(&parsed, &state->arena, &ignored) == 0)
		why = sw_fit_why_not(&parsed, &cluster, &state->arena);
	for (int p = 0; p < cluster.pools; p++)
		shares |= cluster.pool[p].gpu_mem_gib > 0;
	if (why != NULL && strncmp(why, "never", strlen("never")) != 0)
		why = NULL;
	if (why != NULL && sw_scaling_narrowest(&parsed) > cluster.gpus)
		sw_notes_add(warnings, NULL, SW_WARNING, "%s %s", job->name, why);
	else if (why != NULL)
		status = sw_fail(e, "the job %s", why);
	else if (job->shape.gpu_mem_gib > 0 && !shares)
		sw_notes_add(warnings, NULL, SW_WARNING,
		    "gpu-mem: the job takes a whole GPU, because cluster.tsv has no column gpu_mem_gib");
	sw_cluster_free(&cluster);
	return status;
}

void
sw_submit_check_limit(
    struct sw_state *state, double limit_s, double had_s, struct sw_notes *warnings)
{
	struct sw_host_options most;
	struct sw_error ignored;
	char span[SW_SHOW_DURATION];

	if (limit_s > had_s && sw_host_options_read(&most, state, &ignored) == 0 &&
	    limit_s > most.max_limit_s)
		sw_notes_add(warnings, NULL, SW_WARNING,
		    "limit: it is cut to %s, the most that the admin allows",
		    sw_show_duration(span, fmax(most.max_limit_s, had_s)));
}

/* A default grace above the limit gets a warning only if the job needs it for a checkpoint. */
static void
check_limits(struct sw_state *state, const struct sw_request *request, struct sw_notes *warnings)
{
	struct sw_host_options most;
	struct sw_error ignored;

	if (sw_host_options_read(&most, state, &ignored) == -1)
		return;
	sw_submit_check_limit(state, request->job.limit_s, 0, warnings);
	if (request->job.gpus > most.user_gpus && !(request->job.shape.gpu_mem_gib > 0))
		sw_notes_add(warnings, NULL, SW_WARNING,
		    "gpus: the job cannot start while the admin allows a user only %g",
		    most.user_gpus);
	if (request->grace_s > most.max_grace_s &&
	    (request->job.preemptible || request->grace_s != sw_request_blank().grace_s))
		sw_notes_add(warnings, NULL, SW_WARNING,
		    "grace: %g s is cut to %g s, the most that the admin allows", request->grace_s,
		    most.max_grace_s);

	if (request->retries > most.retries)
		sw_notes_add(warnings, NULL, SW_WARNING,
		    "retries: %d is cut to %d, the most that the admin allows", request->retries,
		    most.retries);
}

/* A sweep's program may be one of its parameters. */
static int
check_programs(const struct sw_request *request, struct sw_error *e)
{
	struct sw_arena arena = {0};
	struct sw_sweep sweep;
	const char *checked = NULL;
	int status = sw_sweep_open(&sweep, request, &arena, e);

	for (size_t row = 0; status == 0 && row < sweep.rows; row++) {
		const char *program =
		    sw_request_unpack(sw_sweep_row(&sweep, row, &arena).command, &arena)[0];

		if (checked == NULL || strcmp(program, checked) != 0)
			status = sw_process_check(program, &arena, e);
		checked = program;
	}
	sw_arena_free(&arena);
	return status;
}

int
sw_submit_prepare(struct sw_state *state, struct sw_request *request, const char *const *command,
    struct sw_notes *warnings, struct sw_error *e)
{
	struct sw_arena *arena = &state->arena;
	struct sw_job *job = &request->job;
	int longest = (request->columns != NULL ? SW_SWEEP_NAME : SW_REQUEST_NAME) - SUFFIX - 1;
	char folder[PATH_MAX];

	if (job->label == NULL)
		job->label = label_of(command[0], longest, arena);
	if (!sw_request_name_ok(job->label) || strlen(job->label) > (size_t)longest)
		return sw_fail(e,
		    "name: '%.80s' is not up to %d letters, digits, '_', '-' and '.', the last two "
		    "not first",
		    job->label, longest);
	if (getcwd(folder, sizeof folder) == NULL)
		return sw_files_fail("the current folder", e);
	if ((job->name = sw_submit_new_name(job->label, arena, e)) == NULL)
		return -1;
	request->verb = SW_REQUEST_SUBMIT;
	request->umask = (int)umask(0);
	umask((mode_t)request->umask);
	request->folder = sw_request_pack_one(folder, arena);
	request->command = sw_request_pack(command, arena);
	request->environment = sw_request_pack((const char *const *)environ, arena);
	if (strlen(request->command) + strlen(request->environment) > SW_REQUEST_BYTES / 2)
		return sw_fail(e, "the command and the environment are too large");
	if (request->rows != NULL && strlen(request->rows) > SW_REQUEST_BYTES / 4)
		return sw_fail(e, "the sweep is too large; split its table");
	if (check_programs(request, e) == -1 || sw_submit_check_fit(state, job, warnings, e) == -1)
		return -1;
	check_limits(state, request, warnings);
	return 0;
}

int
sw_submit_change(struct sw_state *state, const char *const *job,
    const struct sw_job_update *changes, struct sw_error *e)
{
	struct sw_request request = sw_request_blank();

	if (job[0] == NULL)
		return 0;
	request.verb = changes != NULL ? SW_REQUEST_CHANGE : SW_REQUEST_CANCEL;
	request.changes = changes != NULL ? *changes : sw_no_update;
	request.job.name = job[0];
	request.jobs = sw_request_pack(job + 1, &state->arena);

	int status = sw_submit_send(state, &request, e);

	if (changes != NULL || (status == 0 && !sw_job_log_disk_is_full(state->dir)))
		return status;

	/* On a full disk no round can take a request in. */
	bool marked = true;

	for (; *job != NULL; job++)
		marked &= sw_job_log_mark(sw_arena_printf(
			      &state->arena, "%s/jobs/%s/log", state->dir, *job)) == 0;
	return marked ? 0 : status;
}
