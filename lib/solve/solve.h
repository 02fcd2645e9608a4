/* The third stage: the market over the next rounds. See sw-solve(1). */
#ifndef SW_SOLVE_SOLVE_H
#define SW_SOLVE_SOLVE_H

#include "solve/problem.h"

/* The row of sw-stats(5). */
struct sw_stats {
	double objective, bound, gap, seconds;
	int jobs;
	const char *solver, *opening;
	int stopped; /* enum sw_stop */
};

/* Where to write what a plan has besides its columns. NULL is nowhere. */
struct sw_solve_files {
	const char *lp, *prices;
};

/* Sets the matrix, the prices and each job's columns. */
int sw_solve(struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const struct sw_settings *settings, struct sw_solve_files files, struct sw_stats *stats,
    struct sw_error *e);

/* Decides round 0 as sw_solve does, without any work that could not change that round. */
int sw_solve_round(struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const struct sw_settings *settings, struct sw_error *e);

/* The first half of both: bids, admission and values. Always release *p with sw_problem_free. */
int sw_solve_open(struct sw_problem *p, struct sw_jobs *jobs, const struct sw_cluster *cluster,
    const struct sw_settings *settings, struct sw_error *e);

int sw_stats_write(const struct sw_stats *stats, const char *path, struct sw_error *e);

#endif
