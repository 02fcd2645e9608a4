/* What a job says of itself, held against what the executor has measured. */
#ifndef SW_EXEC_LOCAL_CLAIMS_H
#define SW_EXEC_LOCAL_CLAIMS_H

#include "exec-local/task.h"
#include "round/events.h"

/* Scales the epochs' times down if they add up to more than the job has run. */
void sw_claims_trim(struct sw_events *events, double served_s);

/* The mean time from a start to the first epoch's, plus that of a stop; NAN until one is seen. */
double sw_claims_restart_s(const struct sw_task *task, const struct sw_events *events);

/* Whether the job, once resumed, has begun again or stood still. */
bool sw_claims_stalled(const struct sw_task *task, const struct sw_events *events);

/* The longest that its declared epochs can take by its own word, or NAN if it has not said. */
double sw_claims_length_s(const struct sw_job *claim, const struct sw_events *events);

/*
 * A job that may not be preempted keeps the start that a false claim won it, so its owner pays
 * instead: the claims of that owner's jobs that are submitted up to `until` win no start.
 */
void sw_claims_doubt(struct sw_task *task, const struct sw_host *box, double until);
bool sw_claims_doubted(struct sw_task *task, const struct sw_host *box);

#endif
