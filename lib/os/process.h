/* Running other programs, and dropping privileges. No shell comes between, so text stays text. */
#ifndef SW_OS_PROCESS_H
#define SW_OS_PROCESS_H

#include <stdbool.h>
#include <sys/types.h>

#include "base/memory.h"
#include "base/text.h"

/* One run of a program. Set the members above the blank line, and zero the rest. */
struct sw_process {
	const char *const *argv;        /* ends with NULL; argv[0] is found on PATH */
	const char *const *environment; /* NULL for ours */
	const char *input;              /* the text on its standard input, or NULL */
	double timeout_s;               /* may be INFINITY */
	bool capture_stderr;            /* otherwise it writes to ours */
	bool inherit_files; /* otherwise it gets none of our open files, and so none of our locks */
	bool own_group; /* a timeout kills its children too, and the terminal's signals miss it */

	struct sw_text out, err;
	int exit_status; /* -1 if it could not be run, or was killed */
};

/*
 * Succeeds if the program exits with 0. After `timeout_s` it gets SIGKILL, and is waited for only
 * briefly, since one that hangs in a driver cannot die. Call sw_process_free even after a failure.
 */
int sw_process_run(struct sw_process *p, struct sw_error *e);
void sw_process_free(struct sw_process *p);

/*
 * Forks a daemon: it has a session of its own, /dev/null for its standard streams, and no other
 * descriptor than `keep`. Returns 0 in the daemon, and 1 or -1 in the caller.
 */
int sw_process_detach(int keep, struct sw_error *e);

/* Replaces the process with argv[0], found on PATH. It returns only after a failure. */
void sw_process_exec(const char *const argv[]);

/* The file that sw_process_exec would execute, or NULL. */
const char *sw_process_find(const char *program, struct sw_arena *arena);

/* Fails if the program is a script whose first line names an interpreter that does not exist. */
int sw_process_check_script(const char *program, struct sw_arena *arena, struct sw_error *e);

/* The same, and it also fails with the cause if sw_process_find finds nothing. */
int sw_process_check(const char *program, struct sw_arena *arena, struct sw_error *e);

/* The path of one of our tools: beside the running one if it is there, else the bare name. */
const char *sw_process_sibling(const char *name, struct sw_arena *arena);

/* If we are root, becomes this user for good. One not in the password file gets only `gid`. */
int sw_user_become(uid_t uid, gid_t gid, struct sw_error *e);

/* The same for the owner of a folder, unless that is root. */
int sw_user_become_owner(const char *folder, struct sw_error *e);

#endif
