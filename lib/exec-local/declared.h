/* Checks of what a job declares and reports against what the executor has measured. */
#ifndef SW_EXEC_LOCAL_DECLARED_H
#define SW_EXEC_LOCAL_DECLARED_H

#include "exec-local/task.h"
#include "round/events.h"
#include "round/notes.h"

/* Sets the job's restart_s, and withdraws the declarations that its runs have disproved. */
void sw_declared_check(struct sw_task *task, struct sw_job *job, struct sw_events *events,
    double now, struct sw_notes *notes);

/* When the job reported the last of its declared epochs: NAN if not, and now if it gave no time. */
double sw_declared_finish(struct sw_task *task);

/*
 * Writes the events as rows of sw-epochs(5), with a last column `gpus` for an elastic job. That is
 * empty for the first epoch after a resize, which may have begun at the old width.
 */
void sw_declared_put_epochs(
    struct sw_writer *w, const struct sw_task *task, const struct sw_events *events);

/* The mean speed of an elastic job's runs that have ended, or NAN. */
double sw_declared_served_speed(const struct sw_task *task, const struct sw_job *job);

#endif
