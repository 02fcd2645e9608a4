#include "round/state.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "os/files.h"
#include "os/process.h"
#include "os/trust.h"
#include "table/keyvalue.h"

enum { FORMAT = 2 };

#define KEY(name, type, member) SW_FIELD(name, type, struct sw_config, member)

const struct sw_field sw_config_fields[] = {
    {KEY("format", SW_INT, format), 1, FORMAT},
    {KEY("executor", SW_NAME, executor)},
    {KEY("records", SW_INT, records), 2, SW_MAX_INT, .help = "how many rounds history/ keeps"},
    {KEY("history-mb", SW_REAL, history_mb), 1e-3, 1e9, .help = "and how many megabytes"},
    {KEY("timeout", SW_SECONDS, timeout_s), 1e-2, 1e6,
	.help = "seconds that the executor or a stage's command may take"},
    {KEY("stage-hook", SW_TEXT, stage_hook), .help = "shell command, given the jobs to start next"},
    {KEY("alert-hook", SW_TEXT, alert_hook), .help = "shell command, told of trouble"},
    SW_COMMAND_FIELDS(struct sw_config, commands),
    {KEY("storm-window", SW_SECONDS, storm_window_s), 1e-2, SW_MAX_SECONDS,
	.help = "seconds over which a storm is counted; empty is five rounds"},
    {KEY("storm-preemptions", SW_INT, storm_preemptions), 1, SW_MAX_INT,
	.help = "more than these pause the planner; empty is 10, and 3 for each GPU"},
    {KEY("storm-failures", SW_INT, storm_failures), 1, SW_MAX_INT,
	.help = "more failed starts than these pause the planner"},
    {0},
};

const struct sw_config sw_config_default = {.format = FORMAT,
    .executor = "local",
    .records = 2000,
    .history_mb = 1000,
    .timeout_s = 600,
    .storm_window_s = NAN,
    .storm_failures = 10};

/* With `or_copy`, the copy stands in for a table that is unreadable or has lost its executor. */
static const char *
config_name(struct sw_state *state, bool or_copy)
{
	struct sw_config config = {0};
	struct sw_error ignored;

	if (!or_copy ||
	    sw_trust_check(sw_state_path(state, "config.tsv"), SW_TRUST_OWNER, &ignored) == -1 ||
	    (sw_state_read(state, "config.tsv", sw_config_fields, &config, &ignored) == 0 &&
		config.executor != NULL))
		return "config.tsv";
	return "backup/config.tsv";
}

static int
find_folder(struct sw_state *state, const char *dir, struct sw_error *e)
{
	char *absolute = realpath(dir, NULL);

	if (absolute == NULL)
		return sw_files_fail(dir, e);
	state->dir = sw_arena_text(&state->arena, absolute);
	free(absolute);
	sw_files_forbid_links();
	return 0;
}

static int
read_config(struct sw_state *state, const char *dir, bool or_copy, struct sw_error *e)
{
	const char *path = sw_state_path(state, "config.tsv");
	const char *copy = sw_files_optional(sw_state_path(state, "backup/config.tsv"));

	if (copy == NULL && !sw_files_exist(path) && errno != EACCES)
		return sw_fail(e, "%s: it is not a state folder; sw-init makes one", dir);
	if (sw_state_read(state, config_name(state, or_copy && copy != NULL), sw_config_fields,
		&state->config, e) == -1) {
		struct sw_error cause = *e, distrust;

		return copy == NULL || sw_trust_check(path, SW_TRUST_OWNER, &distrust) == -1
		    ? -1
		    : sw_fail(e, "%s; correct it, or restore it by copying %s", cause.text, copy);
	}
	if (strchr(state->config.executor, '/') != NULL)
		return sw_fail(e, "%s: executor: give a name, such as local, and not a path", path);
	return 0;
}

int
sw_state_open(struct sw_state *state, const char *dir, struct sw_error *e)
{
	*state = (struct sw_state){.config = sw_config_default, .lock = -1};

	int status = find_folder(state, dir, e) == -1 ? -1 : read_config(state, dir, false, e);

	/* Anybody may have written them. */
	state->config.stage_hook = state->config.alert_hook = NULL;
	state->config.commands = (struct sw_commands){0};
	return status;
}

int
sw_state_check_owner(const char *dir, struct sw_error *e)
{
	struct stat folder;

	if (stat(dir, &folder) == -1)
		return sw_files_fail(dir, e);
	if (folder.st_uid != geteuid())
		return sw_fail(e,
		    "%s: only its owner, user %lu, may run rounds here; run this as that user", dir,
		    (unsigned long)folder.st_uid);
	return 0;
}

/* Root trusts no table that another could change. Another admin may hand one to a colleague. */
static int
check_entries(struct sw_state *state, struct sw_error *e)
{
	static const struct {
		const char *name;
		enum sw_trust writers;
	} known[] = {{"executor.tsv", SW_TRUST_OWNER}, {"exec", SW_TRUST_GROUP},
	    {"history", SW_TRUST_GROUP}, {"latest", SW_TRUST_GROUP}, {"work", SW_TRUST_GROUP},
	    {"jobs", SW_TRUST_GROUP}, {"backup", SW_TRUST_GROUP}, {"damaged", SW_TRUST_GROUP},
	    {"spool", SW_TRUST_STICKY}};
	struct sw_dir_entries all;
	int status = sw_files_list(&all, state->dir, &state->arena, e);

	for (size_t i = 0; status == 0 && i < SW_COUNT(known); i++)
		status = sw_trust_check(sw_state_path(state, known[i].name), known[i].writers, e);
	if (status == 0 &&
	    (status = sw_trust_contents(sw_state_path(state, "backup"), true, e)) == 0)
		status = sw_trust_contents(sw_state_path(state, "latest"), true, e);
	for (size_t i = 0; status == 0 && i < all.count; i++)
		if (fnmatch("*.[ct]sv*", all.name[i], 0) == 0)
			status = sw_trust_check(sw_state_path(state, all.name[i]),
			    geteuid() == 0 ? SW_TRUST_GROUP : SW_TRUST_ANYONE, e);
	return status;
}

/* Root's spool must stay open to users, and a request in it must be closed. */
static int
check_modes(const char *dir, struct sw_arena *arena, struct sw_error *e)
{
	const char *spool = sw_files_path(arena, dir, "spool"),
		   *mode = geteuid() == 0 ? "1733" : "700";
	struct stat status;
	bool has_spool = stat(spool, &status) == 0;
	bool spool_is_open = has_spool && (status.st_mode & (S_IWOTH | S_ISVTX)) == S_IWOTH;

	if (stat(dir, &status) == 0 && (status.st_mode & (S_IWGRP | S_IWOTH)) != 0)
		return sw_fail(e,
		    "%s" SW_TRUST_OPEN
		    "go-w, or for every file run this in %s: chmod -R go-w .%s%s",
		    dir, dir, has_spool ? " && chmod -R go= exec spool && chmod " : "",
		    has_spool ? sw_arena_printf(arena, "%s spool", mode) : "");
	return spool_is_open ? sw_fail(e, "%s" SW_TRUST_OPEN "%s", spool, mode) : 0;
}

static int
open_admin(struct sw_state *state, const char *dir, bool or_copy, struct sw_error *e)
{
	*state = (struct sw_state){.config = sw_config_default, .lock = -1, .admin = true};
	if (sw_state_check_owner(dir, e) == -1 || find_folder(state, dir, e) == -1 ||
	    check_modes(state->dir, &state->arena, e) == -1 ||
	    sw_trust_check(dir, SW_TRUST_OWNER, e) == -1 ||
	    read_config(state, dir, or_copy, e) == -1)
		return -1;
	return check_entries(state, e);
}

int
sw_state_open_admin(struct sw_state *state, const char *dir, struct sw_error *e)
{
	return open_admin(state, dir, false, e);
}

static int
open_executor(struct sw_state *state, const char *dir, bool or_copy, struct sw_error *e)
{
	if (open_admin(state, dir, or_copy, e) == -1)
		return -1;
	return sw_trust_contents(sw_state_path(state, "exec"), false, e);
}

int
sw_state_open_executor(struct sw_state *state, const char *dir, struct sw_error *e)
{
	return open_executor(state, dir, false, e);
}

int
sw_state_open_to_undo(struct sw_state *state, const char *dir, struct sw_error *e)
{
	return open_executor(state, dir, true, e);
}

int
sw_state_open_requester(struct sw_state *state, const char *dir, struct sw_error *e)
{
	return (geteuid() == 0 ? sw_state_open_admin : sw_state_open)(state, dir, e);
}

const char *
sw_state_path(struct sw_state *state, const char *name)
{
	return sw_files_path(&state->arena, state->dir, name);
}

int
sw_state_read(struct sw_state *state, const char *name, const struct sw_field *fields, void *record,
    struct sw_error *e)
{
	return sw_keyvalue_read(fields, sw_state_path(state, name),
	    state->admin ? SW_TRUSTED : SW_AS_SAVED, record, &state->arena, e);
}

int
sw_state_lock(struct sw_state *state, double wait_s, struct sw_error *e)
{
	assert(state->admin);
	/* Users must be able to read the records but not write them, whatever our umask was. */
	umask(022);
	if ((state->lock = sw_files_lock(sw_state_path(state, "lock"), wait_s, e)) != -1)
		return fcntl(state->lock, F_SETFD, 0) == -1 ? sw_files_fail("lock", e) : 0;
	if (errno == EWOULDBLOCK) {
		sw_error_set(e, "%s: another round has held the lock for %g s", state->dir, wait_s);
		errno = EWOULDBLOCK;
	}
	return -1;
}

const char *
sw_state_paused(struct sw_state *state)
{
	const char *path = sw_state_path(state, "paused");
	const char *why = sw_files_line(path, &state->arena);

	return why != NULL ? why : sw_files_exist(path) ? "" : NULL;
}

int
sw_state_flag(struct sw_state *state, const char *name, const char *why, struct sw_error *e)
{
	const char *path = sw_state_path(state, name);
	const char *line = sw_arena_printf(&state->arena, "%s\n", why);

	return sw_files_append(path, line, strlen(line), e) == 0 || sw_files_exist(path) ? 0 : -1;
}

bool
sw_state_local(const struct sw_state *state)
{
	return strcmp(state->config.executor, "slurm") != 0;
}

int
sw_state_pause(struct sw_state *state, const char *why, struct sw_error *e)
{
	return sw_state_flag(state, "paused", why, e);
}

/* Relays the executor's standard error. After a failure its last line goes into *e instead. */
static void
relay_errors(const struct sw_text *errors, int status, struct sw_error *e)
{
	size_t start = errors->length;

	if (status == -1 && start > 0) {
		struct sw_error how = *e;

		start -= errors->data[start - 1] == '\n';
		errors->data[start] = '\0';
		while (start > 0 && errors->data[start - 1] != '\n')
			start--;
		sw_error_set(e, "%s (%s)", errors->data + start, how.text);
	}
	sw_files_write(STDERR_FILENO, errors->data, start);
}

/*
 * The executor is the one child that shares the round's lock. If the round is killed, the next one
 * must still wait until this executor has stopped acting.
 */
int
sw_state_run_executor(
    struct sw_state *state, const char **argv, const char *output, struct sw_error *e)
{
	const char *name = sw_arena_printf(&state->arena, "sw-exec-%s", state->config.executor);
	struct sw_process p = {.argv = argv,
	    .timeout_s = state->config.timeout_s,
	    .capture_stderr = state->lock != -1,
	    .inherit_files = true};

	assert(state->admin);
	argv[0] = sw_process_sibling(name, &state->arena);

	int status = sw_process_run(&p, e);

	relay_errors(&p.err, status, e);
	if (status == 0 && output != NULL)
		status = sw_files_create(output, 0644, p.out.data, p.out.length, e);
	sw_process_free(&p);
	return status;
}

int
sw_hook_start(struct sw_state *state, const char *command, const char *input, struct sw_error *e)
{
	if (command == NULL)
		return 0;

	int in = open(input, O_RDONLY | O_CLOEXEC);

	if (in == -1)
		return sw_files_fail(input, e);

	int side = sw_process_detach(in, e);

	if (side != 0) {
		close(in);
		return side == -1 ? -1 : 0;
	}

	/* An alert must go out even if the log cannot be made. */
	int log = sw_files_open_output(
	    sw_state_path(state, "hooks.log"), O_WRONLY | O_APPEND | O_CREAT, 0600, e);

	dup2(in, STDIN_FILENO);
	if (log != -1) {
		dup2(log, STDOUT_FILENO);
		dup2(log, STDERR_FILENO);
	}
	if (chdir(state->dir) == 0 && setenv("SW_DIR", state->dir, 1) == 0)
		sw_process_exec((const char *const[]){"/bin/sh", "-c", command, NULL});
	_exit(EXIT_FAILURE);
}

void
sw_state_close(struct sw_state *state)
{
	if (state->lock != -1)
		close(state->lock);
	sw_arena_free(&state->arena);
	*state = (struct sw_state){.lock = -1};
}
