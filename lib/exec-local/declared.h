/* Checks of what a job declares and reports against what the executor has measured. */
#ifndef SW_EXEC_LOCAL_DECLARED_H
#define SW_EXEC_LOCAL_DECLARED_H

#include "exec-local/task.h"
#include "round/events.h"

/* Scales the epochs' times down if they add up to more than the job has run. */
void sw_declared_scale_epochs(struct sw_events *events, double served_s);

/* The mean time from start to first epoch, plus the mean time to stop. NAN until measured. */
double sw_declared_restart_s(const struct sw_task *task, const struct sw_events *events);

/* Whether a resumed run repeated its epochs or completed no new one. */
bool sw_declared_stalled(const struct sw_task *task, const struct sw_events *events);

/* Its declared epochs times its slowest declared or reported epoch. NAN if either is unknown. */
double sw_declared_length_s(const struct sw_job *job, const struct sw_events *events);

/*
 * A non-preemptible job that understated its length cannot be stopped, so its owner is penalized:
 * that owner's jobs submitted up to `until` wait as if they had declared no length.
 */
void sw_declared_penalize(struct sw_task *task, double until);
double sw_declared_penalty_end(struct sw_task *task);

/*
 * Writes the events as rows of sw-epochs(5) with a last column `gpus`. That is empty for the first
 * epoch after a resize, which may have begun at the old width.
 */
void sw_declared_put_widths(
    struct sw_writer *w, const struct sw_task *task, const struct sw_events *events);

/* The mean speed of the runs that have ended, by the job's `scaling`; NAN if there are none. */
double sw_declared_served_speed(const struct sw_task *task, const struct sw_job *job);

/* How many times wider than this run the job's widest was. Its epochs may be that much longer. */
double sw_declared_shrinkage(const struct sw_task *task, const struct sw_run *run);

#endif
