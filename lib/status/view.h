/* The latest round, for the tools that only look. They take no lock, and any user may run them. */
#ifndef SW_STATUS_VIEW_H
#define SW_STATUS_VIEW_H

#include "model/jobs.h"
#include "round/record.h"
#include "round/results.h"

struct sw_view {
	struct sw_state state;
	struct sw_record record; /* with no folder before the first round; the rest is then empty */
	struct sw_cluster cluster;
	struct sw_jobs jobs; /* with every stage's columns, and the leases before the actions */
	struct sw_notes notes;
	struct sw_results results;
	bool has_results; /* the executor has given its results */
	double now;
};

/* Close the view even after a failure. */
int sw_view_open(struct sw_view *view, const char *dir, struct sw_error *e);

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

enum sw_job_state sw_view_job_state(const struct sw_view *view, const struct sw_job *job);

/* A word for it; for a finished job, its outcome. */
const char *sw_view_word(const struct sw_view *view, const struct sw_job *job);

/* Whether the latest round is too old to rely on. */
bool sw_view_stale(const struct sw_view *view);

void sw_view_close(struct sw_view *view);

#endif
