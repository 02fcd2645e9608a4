/* What a simulated job will really do. Only the simulator sees this; a policy sees the log. */
#ifndef SW_SIM_TRUTH_H
#define SW_SIM_TRUTH_H

#include "sim/recorded.h"

#define SW_TRUTH_TOLERANCE_S 1e-3 /* a job that misses a round's end by less has finished in it */

struct sw_truth {
	struct sw_pairs regimes, epoch_s;
	double total_s, worked_s; /* seconds of work at speed 1, without restarts */
	double speed; /* if above 0, its speed on every GPU: it runs to its time limit */
	int outcome;  /* enum sw_outcome, told when it ends */
	struct sw_rates scaling, speeds;  /* the true ones */
	struct sw_pairs width_speeds;     /* in place of `scaling`, if the truth is a forecast */
	const struct sw_cluster *cluster; /* for the types in its log; NULL to leave them out */
	struct sw_measurement place;      /* the width and type of its latest run, */
	double placed_s;                  /* and the work done when either last changed */
	struct sw_recorded recorded;
	double restart_s;   /* the true one, where the policy sees only what has been measured */
	double owed_s;      /* the part of its restarts that it has yet to sit out */
	double lost_s;      /* at its latest start */
	bool split;         /* it runs on more nodes than it needs */
	int gpus_up;        /* of its place, on nodes that are up */
	double place_speed; /* how fast it goes there, apart from its width */
	bool dropped;       /* it will never start, and has left the run */
	bool skipped;       /* dropped because a job that it needs has failed */
	bool reports;       /* it writes an epoch log */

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

/*
 * How long the job needs to finish on its lease, whose GPUs have this speed. That is infinite if a
 * later batch size does not allow the lease's width.
 */
double sw_truth_left_s(const struct sw_truth *truth, const struct sw_job *job, double speed);

/*
 * Runs the job on its lease for the span that ends at `until`, and logs its epochs. Returns when it
 * finished, or NAN.
 */
double sw_truth_run(
    struct sw_truth *truth, struct sw_job *job, double speed, double span_s, double until);

void sw_truth_free(struct sw_truth *truth);

#endif
