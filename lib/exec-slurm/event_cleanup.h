/* Removal of old event files. */
#ifndef SW_EXEC_SLURM_EVENT_CLEANUP_H
#define SW_EXEC_SLURM_EVENT_CLEANUP_H

#include "model/jobs.h"

/*
 * Removes the files that are named by a job id and unchanged for a day, except those of unfinished
 * jobs. It does nothing in a folder that the planner did not make, and ignores errors.
 */
void sw_event_cleanup(const char *folder, const struct sw_jobs *jobs);

#endif
