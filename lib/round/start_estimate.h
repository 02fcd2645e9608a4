/* When jobs will start and finish: a simulation, corrected by its past errors. See sw-why(1). */
#ifndef SW_ROUND_START_ESTIMATE_H
#define SW_ROUND_START_ESTIMATE_H

#include "round/calibration.h"
#include "round/record.h"

/* A time that is unknown is NAN. A range holds in eight cases of ten, and may be empty. */
struct sw_start_estimate {
	const char *job;
	double start, finish;
	double earliest, latest; /* the range of its start */
	double earliest_finish, latest_finish;
	bool rough;    /* the simulation did not get so far, and was extrapolated */
	bool reported; /* the start is the executor's estimate */

	struct sw_lead_time until[SW_MILESTONES]; /* before the correction */
	double longest_run_s;                     /* by its time limit, if it is never stopped */
	double date_s;                            /* until the date before which it may not start */
	const char *after;
};

/* Whether the job runs, or may start without anybody's help. */
bool sw_start_is_foreseeable(const struct sw_jobs *jobs, const struct sw_job *job);

/* For a simulation: a job that is held until its `begin` is submitted then instead. */
void sw_start_defer_to_begin(struct sw_jobs *jobs);

/* When the job's hold ends by itself, or NAN. */
double sw_start_begin(const struct sw_jobs *jobs, const struct sw_job *job);

/* An estimate with no times yet. */
struct sw_start_estimate sw_start_unknown(const struct sw_job *job);

/* The same, unless the executor says when the job will start. Then it is `reported`. */
struct sw_start_estimate sw_start_reported(
    const struct sw_jobs *jobs, const struct sw_job *job, double now);

/*
 * Completes estimates that those functions have begun. For all that are not reported, it
 * simulates forward from a record, under its clock. Child processes do it, limited to `budget_s`
 * of CPU time and half as much again if lengths are guesses, so that no job's declarations can
 * stall the caller. Returns false if that time was too short for any estimate.
 */
bool sw_estimate_starts(struct sw_start_estimate *estimate, size_t count,
    const struct sw_record *record, struct sw_state *state, double budget_s);

/*
 * For a round whose planned jobs all have rows in the history: notes what became of the estimates
 * of the latest record, and estimates the new jobs. It fails only if it cannot write.
 */
int sw_estimate_new_jobs(const struct sw_jobs *jobs, struct sw_job_history *history,
    const struct sw_record *record, const struct sw_record *latest, struct sw_state *state,
    struct sw_error *e);

#endif
