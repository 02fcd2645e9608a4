/* The end of event files. */
#ifndef SW_EXEC_SLURM_EVENT_CLEANUP_H
#define SW_EXEC_SLURM_EVENT_CLEANUP_H

#include "model/jobs.h"

/*
 * Removes the files that are named like a job, and unchanged for a day, but for those of the
 * unfinished jobs among these. It cannot fail, and leaves a folder alone unless the planner made
 * it.
 */
void sw_event_cleanup(const char *folder, const struct sw_jobs *jobs);

#endif
