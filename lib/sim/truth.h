/* What a simulated job will really do. Only the simulator sees this; a policy sees the log. */
#ifndef SW_SIM_TRUTH_H
#define SW_SIM_TRUTH_H

#include "model/jobs.h"

struct sw_truth {
	struct sw_pairs regimes, epoch_s;
	double total_s, worked_s; /* seconds of work at speed 1, without restarts */
	double speed;  /* if above 0, its speed on every GPU: it runs to its time limit */
	int outcome;   /* enum sw_outcome, told when it ends */
	double lost_s; /* at its latest start */
	bool split;    /* it runs on more nodes than it needs */
	bool dropped;  /* it will never start, and has left the run */
	bool reports;  /* it writes an epoch log */

	size_t regime;           /* the one that holds the end of the epoch in progress, */
	double before, before_s; /* and the epochs and the work before that regime */
};

/* Takes the truth from a trace's row, and fails with its line. */
int sw_truth_of_trace(struct sw_truth *truth, const struct sw_jobs *trace, const struct sw_job *job,
    struct sw_error *e);

/* Takes a job's forecast for the truth. */
void sw_truth_of_forecast(struct sw_truth *truth, const struct sw_job *job);

/* Sets worked_s to the progress that the snapshot's job has made. */
void sw_truth_resume(
    struct sw_truth *truth, const struct sw_job *job, const struct sw_settings *settings);

/* Logs the epochs that are complete at `now`, for a job that has been running at `speed`. */
void sw_truth_report(struct sw_truth *truth, struct sw_job *job, double now, double speed);

#endif
