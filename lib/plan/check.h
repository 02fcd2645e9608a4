/* What no command in a stage's place may decide. The built-in stages never do. */
#ifndef SW_PLAN_CHECK_H
#define SW_PLAN_CHECK_H

#include "plan/snapshot.h"

/* Refuses a `status` that the job's own columns contradict. A failure gives column and cause. */
int sw_check_status(const struct sw_job *job, struct sw_error *e);

/*
 * Resolves the jobs' places, refuses those that cannot or may not be carried out, and sets the
 * columns that follow from them. line[i] is where `file` placed job i.
 */
int sw_check_places(
    struct sw_snapshot *s, const char *file, const size_t *line, struct sw_error *e);

#endif
