/* The state folder: configuration, lock, pause switch, executor and hooks. See sw-state(5). */
#ifndef SW_ROUND_STATE_H
#define SW_ROUND_STATE_H

#include "plan/command.h"

/* An event can trigger a round at any moment. It must not preempt a job that has just started. */
enum { SW_MIN_LEASE_ROUNDS = 2 };

/* config.tsv. storm_preemptions is 0 and storm_window_s is NAN for their computed defaults. */
struct sw_config {
	int format;
	const char *executor;
	int records;
	double history_mb;
	double timeout_s;
	const char *stage_hook, *alert_hook;
	struct sw_commands commands;
	double storm_window_s;
	int storm_preemptions, storm_failures;
};

extern const struct sw_field sw_config_fields[];
extern const struct sw_config sw_config_default;

struct sw_state {
	const char *dir; /* absolute */
	struct sw_config config;
	int lock;      /* a descriptor, or -1 */
	bool admin;    /* the caller owns the folder, and nobody else can change what is run */
	bool watching; /* this process runs a round whenever a job arrives or ends */
	struct sw_arena arena;
};

/*
 * Reads the configuration, without its hooks and commands, for a tool that only looks.
 * Release *state with sw_state_close, even after a failure.
 */
int sw_state_open(struct sw_state *state, const char *dir, struct sw_error *e);

/* The same with the hooks, for the folder's owner. Fails if others could change what is run. */
int sw_state_open_admin(struct sw_state *state, const char *dir, struct sw_error *e);

/* As for the admin, and also checks the entries of exec/. What is in those is left to the executor.
 */
int sw_state_open_executor(struct sw_state *state, const char *dir, struct sw_error *e);

/* The same, but a damaged config.tsv is read from its copy: the off switch must still work. */
int sw_state_open_to_undo(struct sw_state *state, const char *dir, struct sw_error *e);

/* For a tool that leaves a request in the spool. Root may do that only as the admin. */
int sw_state_open_requester(struct sw_state *state, const char *dir, struct sw_error *e);

/* Fails unless the caller owns the folder. */
int sw_state_check_owner(const char *dir, struct sw_error *e);

/* The path of a file in the folder. It lives until the state is closed. */
const char *sw_state_path(struct sw_state *state, const char *name);

/* Reads a file of configuration as sw_keyvalue_read does. For the admin it is checked first. */
int sw_state_read(struct sw_state *state, const char *name, const struct sw_field *fields,
    void *record, struct sw_error *e);

/*
 * For the admin: takes the lock, which only the executor inherits. Fails with errno EWOULDBLOCK if
 * it is still taken after `wait_s`.
 */
int sw_state_lock(struct sw_state *state, double wait_s, struct sw_error *e);

/* Why actions are paused, perhaps "", or NULL if they are not. */
const char *sw_state_paused(struct sw_state *state);

int sw_state_pause(struct sw_state *state, const char *why, struct sw_error *e);

/* Creates a flag file such as "paused". On a full disk it succeeds without the reason. */
int sw_state_flag(struct sw_state *state, const char *name, const char *why, struct sw_error *e);

/* Whether the planner itself starts the jobs. */
bool sw_state_local(const struct sw_state *state);

/*
 * Fills in argv[0] and runs the executor. Its standard output goes to the new file `output`, unless
 * that is NULL. If it fails in a round, the message quotes the last line of its standard error.
 */
int sw_state_run_executor(
    struct sw_state *state, const char **argv, const char *output, struct sw_error *e);

/*
 * Starts a shell command in the state folder and does not wait for it. It reads the file `input`,
 * and its output is appended to hooks.log. A NULL command does nothing.
 */
int sw_hook_start(
    struct sw_state *state, const char *command, const char *input, struct sw_error *e);

void sw_state_close(struct sw_state *state);

#endif
