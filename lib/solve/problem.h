/*
 * What both objectives share: the jobs that bid, the capacity of each pool in each round, and the
 * rules that a schedule must keep. solve/objective.h says what a schedule is worth.
 */
#ifndef SW_SOLVE_PROBLEM_H
#define SW_SOLVE_PROBLEM_H

#include "model/fit.h"

/* One way for a job to run. A plan gives each job one offer for the whole window. */
struct sw_offer {
	int pool, width;
	int gpus;     /* that it takes from the pool, in slices: whole nodes if it is exclusive */
	int most;     /* the most rounds that the job can use on it; at least its held rounds */
	bool present; /* the job runs so now, and would need no restart */
	double speed; /* the work that it does in a second */
	double value; /* of one round at full weight, or as the objective has it */
};

struct sw_bidder {
	struct sw_job *job;
	double bid;         /* for one GPU now; it sets the rank */
	int priority_class; /* the job's, so that sorting need not fetch the job */
	enum sw_lease_status lease_status;
	bool running;         /* on `pool`, so it pays for no restart there */
	bool overdue;         /* its bid has been raised above the others' */
	bool non_preemptible; /* it waits, and once started it runs without a break */

	/* Set by admission */
	bool firm;     /* it holds its rounds because it started too recently to be stopped */
	bool confined; /* it may start now only in the way that admission has tried */
	int pool, width, gpus; /* as in an offer */
	int held;              /* it has rounds 0 to held - 1 already */
	int first;             /* the earliest round that it can still be given; at least held */
	int most;              /* the most rounds that it can use in `pool`; at least held */

	int offers; /* at least 1 */
	struct sw_offer *offer;
	double speed;     /* of its pool; until that is chosen, the mean of those that it fits */
	double stop_cost; /* the default objective's charge for each preemption */
};

struct sw_problem {
	const struct sw_cluster *cluster;
	const struct sw_settings *settings;
	const struct sw_objective *objective;
	struct sw_bidder *bidder; /* in rank order, once the bids are made */
	size_t count;
	int window;
	int *capacity; /* [pool * window + round]: what the timeline leaves for sale */
	int slices;    /* of a GPU, the unit of capacity and offers; 1 if no job asks for a part */
	double gpus;   /* M, at least 1 */
	struct sw_offer *offers;
	bool choice; /* some job has several offers */
};

/* A schedule for the problem, held rounds included. */
struct sw_schedule {
	int *offer, *count; /* by bidder */
	unsigned char *run; /* [bidder * window + round] */
	double objective;
};

/* Why the search for a plan ended. */
enum sw_stop {
	SW_STOP_GAP,
	SW_STOP_PRICE,
	SW_STOP_EFFORT,
	SW_STOP_TIME,
	SW_STOP_ERROR,
	SW_STOP_LAZY
};

/* How long the bidder has waited in all. */
static inline double
sw_problem_waited_s(const struct sw_bidder *b)
{
	return fmax(0, b->job->age_s - b->job->forecast.attained_s / b->speed);
}

/* For how long it has been overdue, if it has waited so many times what it must accept. */
static inline double
sw_problem_late_s(const struct sw_bidder *b, double overdue)
{
	return sw_problem_waited_s(b) * (1 - 1 / overdue);
}

/* The seconds that the bidder loses at each start. */
double sw_problem_restart_s(const struct sw_problem *p, const struct sw_bidder *b);

/* The time that the bidder needs for this much work: in seconds, and in rounds from 1 up. */
double sw_problem_span_s(const struct sw_problem *p, const struct sw_bidder *b, double work_s);
double sw_problem_rounds(const struct sw_problem *p, const struct sw_bidder *b, double work_s);

/* The rounds of the window that the bidder can use, if it may run from round `first` on. */
int sw_problem_most(const struct sw_problem *p, const struct sw_bidder *b);

/* The end of the run of bidders that have the same priority class as bidder `first`. */
size_t sw_problem_class_end(const struct sw_problem *p, size_t first);

/* (bound - objective) / |objective|, or 0 where they differ by no more than rounding. */
double sw_problem_gap(double bound, double objective);

/* Whether the schedule keeps every rule, and its counts are right. */
bool sw_problem_allows(const struct sw_problem *p, const struct sw_schedule *s);

void sw_problem_free(struct sw_problem *p);

/* Makes an empty schedule whose objective is -INFINITY. */
void sw_schedule_init(struct sw_schedule *s, const struct sw_problem *p);

/* Leaves each bidder with its first offer and only its held rounds. */
void sw_schedule_clear(struct sw_schedule *s, const struct sw_problem *p);

/* Copies round 0 of a schedule, and the held rounds. */
void sw_schedule_keep_start(
    struct sw_schedule *to, const struct sw_schedule *from, const struct sw_problem *p);

/* Whether round 0 runs the same jobs on the same offers. */
bool sw_schedule_same_start(
    const struct sw_schedule *a, const struct sw_schedule *b, const struct sw_problem *p);

/* Returns a new array, [pool * window + round], of the GPUs that the schedule leaves idle. */
int *sw_schedule_idle(const struct sw_schedule *s, const struct sw_problem *p);

/* Swaps the two if the challenger is better by more than rounding. */
void sw_schedule_improve(struct sw_schedule *best, struct sw_schedule *challenger);

void sw_schedule_free(struct sw_schedule *s);

#endif
