/* The results of a round's actions: results.tsv of sw-executor(5). */
#ifndef SW_ROUND_RESULTS_H
#define SW_ROUND_RESULTS_H

#include "round/notes.h"

enum sw_result_kind { SW_RESULT_DONE, SW_RESULT_PENDING, SW_RESULT_SKIPPED, SW_RESULT_FAILED };

/* The result, with its detail in *e. */
#define sw_result_with(result, e, ...) (sw_error_set(e, __VA_ARGS__), (result))

struct sw_result {
	const char *job, *action;
	int result; /* enum sw_result_kind */
	const char *detail;
	bool retry; /* a failed start that follows a failed run of the same job */
};

/* Zeroed results are empty. */
struct sw_results {
	struct sw_result *result;
	size_t count;
	struct sw_arena arena;
};

/* Copies the text. The job and the detail may be NULL. */
void sw_results_add(struct sw_results *results, const char *job, const char *action,
    enum sw_result_kind result, const char *detail);

/* The result of this action, or NULL. */
const struct sw_result *sw_results_find(
    const struct sw_results *results, const char *job, const char *action);

/* Adds a failed result to the notes, as a problem. */
void sw_results_report_failure(const struct sw_result *result, struct sw_notes *notes);

/* Fills empty results. Free them even after a failure. */
int sw_results_read(struct sw_results *results, const char *path, struct sw_error *e);

int sw_results_write(const struct sw_results *results, const char *path, struct sw_error *e);

void sw_results_free(struct sw_results *results);

#endif
