/* The latest round, for the tools that only look. They take no lock, and any user may run them. */
#ifndef SW_STATUS_STATUS_H
#define SW_STATUS_STATUS_H

#include "model/jobs.h"
#include "report/report.h"
#include "round/job_history.h"
#include "round/record.h"
#include "round/results.h"
#include "table/reader.h"

struct sw_view {
	struct sw_state state;
	struct sw_record record; /* with no folder before the first round; the rest is then empty */
	struct sw_cluster cluster;
	struct sw_jobs jobs; /* with every stage's columns, and the leases before the actions */
	struct sw_job_history history;
	struct sw_notes notes;
	struct sw_results results;
	bool has_results; /* the executor has given its results */
	double now;
	bool of_snapshot; /* there is no state folder: the record is a snapshot, planned just now */
};

/* Close the view even after a failure. */
int sw_view_open(struct sw_view *view, const char *dir, struct sw_error *e);

/* The same for a snapshot, as if a round had just planned it and all its actions had succeeded. */
int sw_view_open_snapshot(struct sw_view *view, const char *dir, struct sw_error *e);

/* A job's state after the round's actions. */
enum sw_job_state {
	SW_IS_RUNNING,
	SW_IS_STARTING,
	SW_IS_STOPPING,
	SW_IS_WAITING,
	SW_IS_HELD,
	SW_IS_UNFIT,
	SW_IS_FINISHED,
};

extern const char *const sw_job_state_words[];

enum sw_job_state sw_view_job_state(const struct sw_view *view, const struct sw_job *job);

/* A word for it; for a finished job, its outcome. */
const char *sw_view_word(const struct sw_view *view, const struct sw_job *job);

/* The GPUs that it holds or is starting on; nowhere if it has none. */
struct sw_gpus sw_view_place(const struct sw_view *view, const struct sw_job *job);

/* Their number, or else the number that it asks for. */
int sw_view_gpus(const struct sw_view *view, const struct sw_job *job);

/* Whether the latest round is too old to rely on. */
bool sw_view_stale(const struct sw_view *view);

void sw_view_close(struct sw_view *view);

/*
 * Opens archive.tsv as sw_reader_open_strict does. Returns 1, 0 if it is missing or empty, or -1.
 * Close the reader in any case.
 */
int sw_view_open_archive(
    struct sw_view *view, struct sw_reader *r, const char *required, struct sw_error *e);

/* Writes the queue of sw-status(1) to standard output. */
int sw_status_write(const struct sw_view *view, struct sw_error *e);

/* The same for a person. `all` adds the jobs that have ended. */
int sw_status_show(struct sw_view *view, bool all, struct sw_error *e);

/* The same as metrics. Call sw_status_check_health first. */
int sw_status_prometheus(struct sw_view *view, struct sw_error *e);

/* The one metric of a state folder whose latest round cannot be read: it has a problem. */
int sw_status_prometheus_unreadable(struct sw_error *e);

/* A warning about a user's job is for that user, who has it from sw-why. */
bool sw_status_is_for_admin(const struct sw_view *view, const struct sw_note *note);

/* Adds the problems of the planner itself to the executor's, in the view's notes. */
void sw_status_check_health(struct sw_view *view);

/* Prints the text of sw-why(1). Fails if the job is not in the spool, last round or archive. */
int sw_why(struct sw_view *view, const char *job, struct sw_error *e);

/*
 * Sets *text to a sentence on the job's bid and the prices, or to NULL if it takes no part. It
 * names the round in which the plan starts the job only if that agrees with `expected_start`.
 */
int sw_why_bid(struct sw_view *view, const char *name, double expected_start, const char **text,
    struct sw_error *e);

/* Writes sw-waits(5) to standard output: a row for each level and group, or for each job. */
int sw_waits_report(const char *dir, enum sw_grouping by, struct sw_error *e);

#endif
