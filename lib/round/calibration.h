/*
 * What became of the latest estimates, estimates.tsv of sw-record(5), and the ranges that follow
 * from their errors. sw-why(1) has the method.
 */
#ifndef SW_ROUND_CALIBRATION_H
#define SW_ROUND_CALIBRATION_H

#include "round/job_history.h"

#define SW_ESTIMATES_FILE "estimates.tsv.gz"

/* The seconds until a job's start or its finish. NAN is unknown. */
struct sw_lead_time {
	double simulated_s;
	double soonest_s; /* if every job whose length is a guess ended at once */
	double real_s;
};

enum sw_milestone { SW_START, SW_FINISH, SW_MILESTONES };

struct sw_past_estimate {
	const char *job;  /* NULL once nothing more can be learned of it */
	double time;      /* when it was made */
	double watched_s; /* what has no real_s did not happen in so long */
	bool reported;    /* the executor made it, not our simulation */
	struct sw_lead_time until[SW_MILESTONES];
};

/* One in ten comes before `early`, half before `middle`, and one in ten after `late`. */
struct sw_quantiles {
	double early, middle, late;
};

/*
 * Each kind of time has a range of its own. Ours are sums of the first two: whether it rests mostly
 * on guesses, and whether its job has yet to start, so that later jobs can overtake it.
 */
enum { SW_LEAD_GUESSED = 1, SW_LEAD_QUEUED = 2, SW_LEAD_REPORTED = 4, SW_LEAD_KINDS };

/* Zero it, and set round_s. */
struct sw_calibration {
	double round_s;
	struct sw_past_estimate *row; /* the oldest first */
	size_t count;
	struct sw_quantiles errors[SW_LEAD_KINDS];
	struct sw_arena arena;
};

/* The folder may be NULL. A table that is absent or unreadable has no rows. */
void sw_calibration_read(struct sw_calibration *c, const char *folder);
int sw_calibration_write(struct sw_calibration *c, const char *folder, struct sw_error *e);

/* Notes the starts and the finishes that have happened by now. */
void sw_calibration_watch(struct sw_calibration *c, const struct sw_jobs *jobs,
    const struct sw_job_history *history, double now);

void sw_calibration_add(struct sw_calibration *c, struct sw_past_estimate row);

/* Sets `errors` from the rows. */
void sw_calibration_fit(struct sw_calibration *c);

/*
 * What those errors make of a lead time, in seconds. The middle keeps the order of events: one that
 * is no sooner than another in either simulation is not expected sooner. A reported one stands.
 */
struct sw_quantiles sw_calibration_apply(const struct sw_calibration *c,
    const struct sw_past_estimate *estimate, enum sw_milestone which);

void sw_calibration_free(struct sw_calibration *c);

#endif
