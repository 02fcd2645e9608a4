/* What anyone may learn of any job, in the queue or not, from jobs/ and from the archive. */
#ifndef SW_EXEC_LOCAL_LOOKUP_H
#define SW_EXEC_LOCAL_LOOKUP_H

#include "exec-local/task.h"

/* Replays the job's events into a blank task, in whichever format. Returns whether it has any. */
bool sw_lookup_events(struct sw_task *task);

/* Gives each of these tasks the ending that the archive has for it, if any. */
void sw_lookup_archive(struct sw_task *const *task, size_t count);

enum sw_outcome sw_lookup_outcome(struct sw_host *host, const char *name);

#endif
