#include "exec-local/submit.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "exec-local/host.h"
#include "model/fit.h"
#include "os/files.h"
#include "os/process.h"
#include "table/keyvalue.h"

enum { SUFFIX = 6, LONGEST_LABEL = SW_REQUEST_NAME - SUFFIX - 1 };

extern char **environ;

/* The suffix is random so that other users cannot guess the name and link to a request. */
static int
make_suffix(char text[SUFFIX + 1], struct sw_error *e)
{
	static const char letters[] = "0123456789abcdefghjkmnpqrstvwxyz";
	unsigned char random[SUFFIX];

	if (getentropy(random, SUFFIX) == -1)
		return sw_files_fail("getentropy", e);
	for (int i = 0; i < SUFFIX; i++)
		text[i] = letters[random[i] % (sizeof letters - 1)];
	text[SUFFIX] = '\0';
	return 0;
}

static const char *
pack_one(const char *word, struct sw_arena *arena)
{
	return sw_request_pack((const char *const[]){word, NULL}, arena);
}

static int
write_request(
    struct sw_state *state, struct sw_request *request, const char *file, struct sw_error *e)
{
	const char *spool = sw_state_path(state, "spool");

	if (strcmp(state->config.executor, "local") != 0)
		return sw_fail(e, "%s: its jobs are submitted and cancelled through %s", state->dir,
		    state->config.executor);
	if (access(spool, W_OK | X_OK) == -1)
		return errno == EACCES
		    ? sw_fail(e,
			  "%s: it takes only its owner's jobs, because its owner is not root",
			  state->dir)
		    : sw_files_fail(spool, e);
	request->dir = pack_one(state->dir, &state->arena);
	if (sw_request_check(request, e) == -1)
		return -1;

	mode_t old_umask = umask(077);
	int status = sw_keyvalue_write(
	    sw_request_fields, sw_files_path(&state->arena, spool, file), request, e);

	umask(old_umask);
	return status;
}

static const char *
label_of(const char *program, struct sw_arena *arena)
{
	const char *slash = strrchr(program, '/');
	const char *label =
	    sw_arena_printf(arena, "%.*s", LONGEST_LABEL, slash != NULL ? slash + 1 : program);

	return sw_request_name_ok(label) ? label : "job";
}

static void
check_fit(struct sw_state *state, const struct sw_job *job, struct sw_notes *warnings)
{
	struct sw_cluster cluster;
	struct sw_error ignored;

	if (sw_cluster_read(&cluster, sw_state_path(state, "cluster.tsv"), &ignored) == 0 &&
	    job->gpus > cluster.gpus)
		sw_notes_add(warnings, NULL, SW_WARNING, "%s %s", job->name,
		    sw_fit_why_not(job, &cluster, &state->arena));
	sw_cluster_free(&cluster);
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
	if (request->retries > most.retries)
		sw_notes_add(warnings, NULL, SW_WARNING,
		    "retries: %d is cut to %d, the most that the admin allows", request->retries,
		    most.retries);
}

int
sw_submit_job(struct sw_state *state, struct sw_request *request, const char *label,
    const char *const *command, struct sw_notes *warnings, struct sw_error *e)
{
	struct sw_arena *arena = &state->arena;
	char folder[PATH_MAX], suffix[SUFFIX + 1];

	if (label == NULL)
		label = label_of(command[0], arena);
	if (!sw_request_name_ok(label) || strlen(label) > LONGEST_LABEL)
		return sw_fail(e,
		    "name: '%.80s' is not up to %d letters, digits, '_', '-' and '.', the last two "
		    "not first",
		    label, LONGEST_LABEL);
	if (sw_process_find(command[0], arena) == NULL)
		return sw_fail(e, "%.200s: no such program", command[0]);
	if (sw_process_check_script(command[0], arena, e) == -1)
		return -1;
	if (getcwd(folder, sizeof folder) == NULL)
		return sw_files_fail("the current folder", e);
	if (make_suffix(suffix, e) == -1)
		return -1;
	request->verb = SW_REQUEST_SUBMIT;
	request->job.name = sw_arena_printf(arena, "%s-%s", label, suffix);
	request->umask = (int)umask(0);
	umask((mode_t)request->umask);
	request->folder = pack_one(folder, arena);
	request->command = sw_request_pack(command, arena);
	request->environment = sw_request_pack((const char *const *)environ, arena);
	if (strlen(request->command) + strlen(request->environment) > SW_REQUEST_BYTES / 2)
		return sw_fail(e, "the command and the environment are too large");
	if (write_request(state, request, sw_arena_printf(arena, "%s.job", request->job.name), e) ==
	    -1)
		return -1;
	check_fit(state, &request->job, warnings);
	check_limits(state, request, warnings);
	return 0;
}

/*
 * Finds a file that shows who owns the job. The spool is checked first, because a round may be
 * moving the job out of it. The log takes precedence, because anyone can put a name in the spool.
 */
static bool
find_job(struct sw_state *state, const char *job, struct stat *file)
{
	struct sw_arena *arena = &state->arena;
	struct stat log;
	bool spooled = lstat(sw_arena_printf(arena, "%s/spool/%s.job", state->dir, job), file) == 0;

	if (lstat(sw_arena_printf(arena, "%s/jobs/%s/log", state->dir, job), &log) == -1)
		return spooled;
	*file = log;
	return true;
}

int
sw_submit_cancel(struct sw_state *state, const char *job, struct sw_error *e)
{
	struct sw_request request = sw_request_blank();
	struct sw_arena *arena = &state->arena;
	char suffix[SUFFIX + 1];
	struct stat file, folder;

	if (!sw_request_name_ok(job) || !find_job(state, job, &file))
		return sw_fail(e, "%.80s: no such job", job);
	if (file.st_uid != geteuid() &&
	    (stat(state->dir, &folder) == -1 || folder.st_uid != geteuid()))
		return sw_fail(e, "%s: only its owner or the admin may cancel it", job);
	if (make_suffix(suffix, e) == -1)
		return -1;
	request.verb = SW_REQUEST_CANCEL;
	request.job.name = job;
	return write_request(
	    state, &request, sw_arena_printf(arena, "%s.%s.cancel", job, suffix), e);
}
