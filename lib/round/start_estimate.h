/* When jobs will start and finish, if no other job comes. See sw-why(1). */
#ifndef SW_ROUND_START_ESTIMATE_H
#define SW_ROUND_START_ESTIMATE_H

#include "model/job.h"
#include "round/record.h"

/* A time that is unknown is NAN. */
struct sw_start_estimate {
	const char *job;
	double start, finish;    /* if the forecasts hold */
	double earliest, latest; /* the range of its start, if some lengths are guesses */
	bool rough;              /* the simulation did not get so far, and was extrapolated */
	bool reported;           /* the start is the executor's estimate */
};

/* Whether the job runs, or may start without anybody's help. */
bool sw_start_is_foreseeable(const struct sw_job *job);

/*
 * Simulates forward from a record, under its clock. A child process does it, limited to `budget_s`
 * of CPU time, so that no job's declarations can stall the caller. Returns false if that time was
 * too short for any estimate.
 */
bool sw_estimate_starts(struct sw_start_estimate *estimate, size_t count,
    const struct sw_record *record, struct sw_state *state, double budget_s);

/* Adds the ranges to those estimates, by simulating with shorter and with longer jobs. */
void sw_estimate_ranges(struct sw_start_estimate *estimate, size_t count,
    const struct sw_record *record, struct sw_state *state, double budget_s);

#endif
