/*
 * A sweep is one request with a table of parameters, in `columns` and `rows`. It becomes a job for
 * each row, named SWEEP.ROW, whose request has that one row and names its `sweep`.
 */
#ifndef SW_EXEC_LOCAL_SWEEP_H
#define SW_EXEC_LOCAL_SWEEP_H

#include "exec-local/request.h"
#include "round/notes.h"

/* A sweep's name leaves room for a row's number and a rerun's suffix. */
enum { SW_SWEEP_ROWS = 10000, SW_SWEEP_NAME = SW_REQUEST_NAME - (sizeof ".10000-abcdef" - 1) };

struct sw_sweep {
	const struct sw_request *request;
	const char **column, **cell, **command;
	const char *output; /* or NULL */
	size_t columns, rows;
};

/* Whether the request is for a whole sweep, and not for one job. */
bool sw_sweep_is(const struct sw_request *request);

/* Reads a table of parameters into the request, for this command. */
int sw_sweep_read_table(struct sw_request *request, const char *path, const char *const *command,
    struct sw_notes *warnings, struct sw_arena *arena, struct sw_error *e);

/* Unpacks and checks a request, which it borrows. One that is no sweep has one row: itself. */
int sw_sweep_open(struct sw_sweep *sweep, const struct sw_request *request, struct sw_arena *arena,
    struct sw_error *e);

/* The request of a row, counted from 0. It shares the sweep's lists, so do not free its job. */
struct sw_request sw_sweep_row(const struct sw_sweep *sweep, size_t row, struct sw_arena *arena);

/* A job's parameters for a person, as in "lr=0.1 seed=3", or NULL if it has none. */
const char *sw_sweep_parameters(const struct sw_request *request, struct sw_arena *arena);

/* Packed words as one line that a shell would read back, with no control character. */
const char *sw_sweep_quote(const char *packed, struct sw_arena *arena);

#endif
