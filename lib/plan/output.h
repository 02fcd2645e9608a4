/* Taking over what a stage's command wrote, and checking it. See sw-stages(7). */
#ifndef SW_PLAN_OUTPUT_H
#define SW_PLAN_OUTPUT_H

#include "lease/lease.h"
#include "plan/command.h"

/* Gives the columns that these stages write their defaults, in every job. */
void sw_output_clear(struct sw_jobs *jobs, unsigned stages);

/*
 * Reads a stage's table into the jobs. `stages` are those that have run, this one included: the
 * table may change their columns too. The first change that has no effect is described in *ignored,
 * if that is empty. New text is in the jobs' notes. After a failure the jobs must not be acted on.
 */
int sw_output_read(struct sw_snapshot *s, const char *path, const struct sw_stage_name *stage,
    unsigned stages, struct sw_error *ignored, struct sw_error *e);

/* The same for the actions of the last stage. It sets the jobs' places to agree with them. */
int sw_output_read_actions(
    struct sw_snapshot *s, const char *path, struct sw_actions *actions, struct sw_error *e);

#endif
