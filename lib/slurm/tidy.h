/* The end of event files. */
#ifndef SW_SLURM_TIDY_H
#define SW_SLURM_TIDY_H

#include "model/jobs.h"

/*
 * Removes the files that are named like a job, and unchanged for a day, but for those of the
 * unfinished jobs among these. It cannot fail, and leaves a folder alone unless the planner made
 * it.
 */
void sw_tidy_events(const char *folder, const struct sw_jobs *jobs);

#endif
