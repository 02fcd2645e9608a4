#include "exec-local/submit.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <math.h>
#include <signal.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "exec-local/host.h"
#include "exec-local/job_log.h"
#include "exec-local/sweep.h"
#include "model/fit.h"
#include "model/scaling.h"
#include "os/clock.h"
#include "os/files.h"
#include "os/process.h"

enum { TORCHRUN_GRACE_S = 30 };
enum { SUFFIX = 6, LONGEST_TICK_MS = 20 };

#define ROOM_WAIT_S 5
#define POLL_S 0.05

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

/* If this fails, a pattern finds the job only from the next round on. */
static void
note_name(struct sw_state *state, const char *name)
{
	const char *line =
	    sw_arena_printf(&state->arena, "\n%s\n", name); /* The last line may be torn. */
	int fd = open(sw_submit_names_path(state),
	    O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC, 0600);
	struct stat status;

	if (fd != -1 && fstat(fd, &status) == 0 && status.st_uid == geteuid())
		sw_files_write(fd, line, strlen(line));
	if (fd != -1)
		close(fd);
}

/* Requests are ordered by their files' times, and the clock of files moves only every few ms. */
static void
await_tick(void)
{
	double sent = sw_wallclock_now();
	struct timespec time;

	for (int ms = 0; ms < LONGEST_TICK_MS && clock_gettime(CLOCK_REALTIME_COARSE, &time) == 0 &&
	     sw_wallclock_of(time) <= sent;
	     ms++)
		sw_clock_sleep(1e-3);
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
	if (sw_request_check(request, e) == -1 ||
	    (request->verb != SW_REQUEST_SUBMIT &&
		(name = sw_submit_new_name(name, arena, e)) == NULL))
		return -1;

	mode_t old_umask = umask(077);
	int status = sw_request_write(request,
	    sw_arena_printf(arena, "%s/%s.%s", spool, name, kinds[request->verb]), true, e);

	if (status == 0 && request->verb == SW_REQUEST_SUBMIT && access(spool, R_OK) == -1)
		note_name(state, name);
	umask(old_umask);
	await_tick();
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

static void
check_fit(struct sw_state *state, const struct sw_job *job, struct sw_notes *warnings)
{
	struct sw_job parsed = *job;
	struct sw_cluster cluster;
	struct sw_error ignored;

	if (sw_cluster_read(&cluster, sw_state_path(state, "cluster.tsv"), &ignored) == 0 &&
	    job->gpus > cluster.gpus && sw_scaling_parse(&parsed, &state->arena, &ignored) == 0 &&
	    sw_scaling_narrowest(&parsed) > cluster.gpus)
		sw_notes_add(warnings, NULL, SW_WARNING, "%s %s", job->name,
		    sw_fit_why_not(&parsed, &cluster, &state->arena));
	sw_cluster_free(&cluster);
}

/* We cannot tell its version, and one without --shutdown-timeout ignores the grace that we give. */
static void
check_torchrun(const struct sw_request *request, double grace_s, struct sw_notes *warnings)
{
	int signal = sw_request_signals[request->signal];

	if (grace_s > TORCHRUN_GRACE_S && signal != SIGUSR1 && signal != SIGUSR2 &&
	    (strstr(request->command, "torchrun") != NULL ||
		strstr(request->command, "torch.distributed.") != NULL))
		sw_notes_add(warnings, NULL, SW_WARNING,
		    "grace: a torchrun that has no --shutdown-timeout kills its workers after %d s; "
		    "with --signal USR1 they have all %g s",
		    TORCHRUN_GRACE_S, grace_s);
}

/* A default grace above the limit gets a warning only if the job needs it for a checkpoint. */
static void
check_limits(struct sw_state *state, const struct sw_request *request, struct sw_notes *warnings)
{
	struct sw_host_options most;
	struct sw_error ignored;

	if (sw_host_options_read(&most, state, &ignored) == -1)
		return;
	if (request->grace_s > most.max_grace_s &&
	    (request->job.preemptible || request->grace_s != sw_request_blank().grace_s))
		sw_notes_add(warnings, NULL, SW_WARNING,
		    "grace: %g s is cut to %g s, the most that the admin allows", request->grace_s,
		    most.max_grace_s);
	check_torchrun(request, fmin(request->grace_s, most.max_grace_s), warnings);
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
			status = sw_process_find(program, &arena) == NULL
			    ? sw_fail(e, "%.200s: no such program", program)
			    : sw_process_check_script(program, &arena, e);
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
	if (check_programs(request, e) == -1)
		return -1;
	check_fit(state, job, warnings);
	check_limits(state, request, warnings);
	return 0;
}

/* On a full disk no round can take a request in. Waits a little for a log that filled it to be cut.
 */
static int
cancel_by_mark(struct sw_state *state, const char *const *job)
{
	double deadline = sw_clock_seconds() + ROOM_WAIT_S;
	int status = 0;

	for (; *job != NULL; job++) {
		const char *log =
		    sw_arena_printf(&state->arena, "%s/jobs/%s/log", state->dir, *job);

		if (sw_job_log_mark(log) == -1)
			status = -1;
		while (status == 0 && sw_job_log_fills_disk(log) && sw_clock_seconds() < deadline)
			sw_clock_sleep(POLL_S);
	}
	return status;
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
	return cancel_by_mark(state, job) == 0 ? 0 : status;
}
