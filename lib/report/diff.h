/* What differs between two runs or two plans, job by job. See sw-diff(1). */
#ifndef SW_REPORT_DIFF_H
#define SW_REPORT_DIFF_H

#include "base/names.h"
#include "model/job_result.h"

enum sw_diff_kind { SW_DIFF_TIMES, SW_DIFF_ACTIONS, SW_DIFF_PLACES };

struct sw_diff_row {
	const char *job, *action, *place;
	double start, finish; /* NAN if it did not get so far */
};

/* One of the two things to compare. Start from a zeroed one, and free it even after a failure. */
struct sw_diff_side {
	enum sw_diff_kind kind;
	struct sw_diff_row *row;
	size_t count, room;
	double now;     /* what times are shown from */
	double horizon; /* nothing is known of later times; INFINITY if the run is whole */
	struct sw_index index;
	struct sw_arena arena;
};

/* Fills it from a table: a run, a plan's actions, or its places. */
int sw_diff_read(struct sw_diff_side *side, const char *path, struct sw_error *e);

/* The same from the results of a simulation. */
void sw_diff_of_results(
    struct sw_diff_side *side, const struct sw_job_results *results, double now, double horizon);

/* Writes a row to standard output for each job that differs, or with `show` a text for a person. */
int sw_diff_write(
    const struct sw_diff_side *a, const struct sw_diff_side *b, bool show, struct sw_error *e);

void sw_diff_free(struct sw_diff_side *side);

#endif
