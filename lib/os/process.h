/* Running other programs. No shell comes between, so text stays text. */
#ifndef SW_OS_PROCESS_H
#define SW_OS_PROCESS_H

#include <sys/types.h>

#include "base/memory.h"

/*
 * Runs argv[0], found on PATH, with nothing to read, and kills it after `timeout_s`. Succeeds if
 * it exits with 0. Unless `output` is NULL, sets it to the standard output, to be freed, and
 * with a NUL added, even after a failure.
 */
int sw_process_run(const char *const argv[], double timeout_s, char **output, struct sw_error *e);

/* The same, but a failure tells the last line of its standard error. The rest is passed on. */
int sw_process_quote(const char *const argv[], double timeout_s, char **output, struct sw_error *e);

/* Like sw_process_run, for a program that only looks. It inherits no lock, which it would keep if
 * it hung. */
int sw_process_ask(const char *const argv[], double timeout_s, char **output, struct sw_error *e);

/*
 * Like fork, but the child is nobody's to wait for, has a session of its own and /dev/null for
 * its standard streams, and keeps only these descriptors besides. The parent gets 1.
 */
int sw_process_detach(const int *keep, size_t count, struct sw_error *e);

/* Replaces the process with argv[0], found on PATH. It returns only after a failure. */
void sw_process_exec(const char *const argv[]);

/* The file that sw_process_exec would execute, or NULL. */
const char *sw_process_find(const char *program, struct sw_arena *arena);

/* Fails if the program is a script whose first line names an interpreter that does not exist. */
int sw_process_check_script(const char *program, struct sw_arena *arena, struct sw_error *e);

/* The path of one of our tools: beside the running one if it is there, else the bare name. */
const char *sw_process_sibling(const char *name, struct sw_arena *arena);

#endif
