/* One run of a Slurm command: no shell, a time limit, and output that settings cannot change. */
#ifndef SW_SLURM_PARSE_COMMAND_H
#define SW_SLURM_PARSE_COMMAND_H

#include "os/process.h"

/* Set the first members and zero the rest. */
struct sw_call {
	const char *const *argv; /* ends with NULL; the command is found on PATH */
	const char *input;       /* for its standard input, or NULL */
	double timeout_s;

	struct sw_text out, err;
};

/*
 * Fails if the command cannot be run, outlasts its time, exits with another status than 0, or
 * reports an error all the same. Release the output with sw_call_free, even after a failure.
 */
int sw_call_run(struct sw_call *call, struct sw_error *e);

void sw_call_free(struct sw_call *call);

#endif
