/* The latest round, for the tools that only look. They take no lock, and any user may run them. */
#ifndef SW_STATUS_STATUS_H
#define SW_STATUS_STATUS_H

#include "model/jobs.h"
#include "round/job_history.h"
#include "round/record.h"
#include "round/results.h"
#include "round/start_estimate.h"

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
	bool of_record;   /* there is no state folder, and `now` is the record's time */
	bool of_snapshot; /* and the record is only a snapshot, which was planned just now */
};

/* Close the view even after a failure. */
int sw_view_open(struct sw_view *view, const char *dir, struct sw_error *e);

/* The same for a record alone. */
int sw_view_open_record(struct sw_view *view, const char *folder, struct sw_error *e);

/*
 * The same for any snapshot. Unless it is an unedited record, it is as if a round had just planned
 * it and all its actions had succeeded.
 */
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

/*
 * The times of every job, or only of one: the executor's estimate where that counts, and else our
 * own. The array is by job. A start that `budget_s` was too short for is NAN, and `rough`.
 */
struct sw_start_estimate *sw_view_estimates(
    struct sw_view *view, const struct sw_job *only, double budget_s);

/* What is made with these lives as long as the view. */
#define sw_view_text(view, ...) sw_arena_printf(&(view)->state.arena, __VA_ARGS__)
#define sw_view_alloc(view, count, size) sw_arena_alloc(&(view)->state.arena, (count) * (size))

const char *sw_view_duration(struct sw_view *view, double seconds);

/* Such as "1 GPU" or "2.5 GPUs". */
const char *sw_view_count(struct sw_view *view, double count, const char *noun);

/* A date, or seconds if it is no Unix time. */
const char *sw_view_moment(struct sw_view *view, double time);

/* The same, and how far that is from now. */
const char *sw_view_time(struct sw_view *view, double time);

void sw_view_close(struct sw_view *view);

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

#endif
