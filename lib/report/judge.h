/* What the replays of a comparison allow one to conclude. verdict.c puts it into words. */
#ifndef SW_REPORT_JUDGE_H
#define SW_REPORT_JUDGE_H

#include "report/compare.h"

/* What the repeats say of a run's average wait, beside Slurm's. */
enum sw_trend { SW_TREND_UNCHANGED, SW_TREND_UNSURE, SW_TREND_SHORTER, SW_TREND_LONGER };

/* A run's average wait, over all jobs. */
double sw_judge_wait_s(const struct sw_comparison *c, int run);

/* Whether the simulated Slurm is too far from what happened for any verdict. */
bool sw_judge_too_far(const struct sw_comparison *c);

/* Whether the real wait is over twice or under half of every simulated one, beyond the margin. */
bool sw_judge_missed(const struct sw_comparison *c, const struct sw_job_group *g);

/* Whether most replays give this verdict to a group that the model gets right. */
bool sw_judge_mostly(
    const struct sw_comparison *c, const struct sw_job_group *g, int run, enum sw_verdict verdict);

enum sw_trend sw_judge_trend(const struct sw_compared_cluster *cluster, int run);

/* The farthest that the simulated Slurm is from what happened: in any replay, or group by group. */
double sw_judge_error_s(const struct sw_comparison *c);

/* Whether a run's change may be the model's error. */
bool sw_judge_within_error(const struct sw_comparison *c, int run);

/* Of the runs with a simple change, the one with the shortest wait; or -1 if none was made. */
int sw_judge_best_change(const struct sw_comparison *c);

/* Whether such a change shortens waits, and level advisory is not clearly better. */
bool sw_judge_change_does_as_well(const struct sw_comparison *c);

/* Whether the usual job waits, but not for long enough to be seen by a round. */
bool sw_judge_within_a_round(const struct sw_comparison *c);

#endif
