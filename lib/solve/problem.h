/*
 * The market as the solvers see it. A job's value depends only on how many rounds it gets:
 *
 *	maximise  sum of value[count] - mu x H
 *	where     H = max(sum of gpus x left[count] / M, largest left[count])
 *
 * subject to each pool's capacity in each round. See sw-method(7).
 */
#ifndef SW_SOLVE_PROBLEM_H
#define SW_SOLVE_PROBLEM_H

#include "model/fit.h"

struct sw_bidder {
	struct sw_job *job;
	int gpus, pool;
	enum sw_lease_status lease_status;
	bool running;         /* so it pays for no restart */
	bool non_preemptible; /* once started it runs without a break */
	int held;             /* it has rounds 0 to held - 1 already */
	int first;            /* the earliest round that it can still be given; at least held */
	int most;             /* the largest count that it can use; at least held */
	double speed; /* of its pool; until that is chosen, the mean of those that it fits */
	double budget;
	double score;         /* its bid for one GPU now, which sets the rank */
	double *value, *left; /* by count, from 0 to most; value never falls, left never rises */
};

struct sw_problem {
	const struct sw_cluster *cluster;
	const struct sw_settings *settings;
	struct sw_bidder *bidder; /* in rank order, once the bids are made */
	size_t count;
	int window;
	int *capacity; /* [pool * window + round], net of the held rounds */
	double gpus;   /* M, at least 1 */
	double mu;
	bool ranked; /* round 0 went by rank, and is not left to the market */
	double *tables;
};

/* A schedule for the problem, held rounds included. */
struct sw_schedule {
	int *count;         /* by bidder */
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

/* The rounds that the bidder needs for this much work, at least 1. It may exceed the window. */
double sw_problem_rounds(const struct sw_problem *p, const struct sw_bidder *b, double work_s);

/* The work that the bidder gets done in this many rounds. */
double sw_problem_work_s(const struct sw_problem *p, const struct sw_bidder *b, int count);

/* The two terms of H. */
struct sw_makespan {
	double spread_s, longest_s;
};

struct sw_makespan sw_problem_makespan(const struct sw_problem *p, const int *count);
double sw_problem_objective(const struct sw_problem *p, const int *count);

/* (bound - objective) / |objective|, or 0 where they differ by no more than rounding. */
double sw_problem_gap(double bound, double objective);

/* Whether the schedule keeps every rule, and its counts are right. */
bool sw_problem_allows(const struct sw_problem *p, const struct sw_schedule *s);

void sw_problem_free(struct sw_problem *p);

/* Makes an empty schedule whose objective is -INFINITY. */
void sw_schedule_init(struct sw_schedule *s, const struct sw_problem *p);

/* Swaps the two if the challenger is better, and returns whether it was. */
bool sw_schedule_improve(struct sw_schedule *best, struct sw_schedule *challenger);

void sw_schedule_free(struct sw_schedule *s);

#endif
