/* Options, --help, --version and exit statuses. No other part of lib/ prints errors or exits. */
#ifndef SW_CLI_CLI_H
#define SW_CLI_CLI_H

#include "model/settings.h"

enum { SW_EXIT_FAILURE = 1, SW_EXIT_USAGE = 2 };

struct sw_tool {
	const char *name;
	const char *synopsis; /* what follows the name in the usage line */
	const char *summary;
	const struct sw_field *options; /* the tool's own, or NULL */
	const char *required; /* text options, with blanks between; --snapshot stands for them */
	unsigned stages;      /* their settings become options, with --settings FILE */
	/* If not NULL, it is told of each of the tool's own options, so that one can be repeated.
	 */
	void (*note)(void *options, const struct sw_field *field, const char *value);
	int min_operands, max_operands;
	int dir_operand; /* from 1: which operand is $SW_DIR if one is missing; or 0 */
};

struct sw_arguments {
	struct sw_settings settings;
	char **operand; /* ends with NULL, so operand[0] can stand for standard input */
	int operands;
};

/*
 * Reads the command line into *options, which holds the defaults, and returns the rest. Options
 * are long, may follow operands, and end at "--". Reorders argv. Exits for --help, --version and
 * bad usage.
 */
struct sw_arguments sw_cli_parse(const struct sw_tool *tool, int argc, char *argv[], void *options);

/* Prints the message and the synopsis, and exits with SW_EXIT_USAGE. */
_Noreturn void sw_cli_usage(const struct sw_tool *tool, const char *format, ...) SW_PRINTF(2, 3);

/* An option's date or Unix time, or NAN for NULL. A date without a zone is local. Exits if bad. */
double sw_cli_local_time(const struct sw_tool *tool, const char *option, const char *text);

/* The same for a size such as 6G or 512MiB. It needs a unit, and all units are powers of 1024. */
double sw_cli_size_gib(const struct sw_tool *tool, const char *option, const char *text);

/* Prints the message, if there is one. */
void sw_cli_warn(const struct sw_tool *tool, const struct sw_error *e);

/* Turns a library's 0 or -1 into the exit status, and prints the error of a -1. */
int sw_cli_finish(const struct sw_tool *tool, int status, const struct sw_error *e);

#endif
