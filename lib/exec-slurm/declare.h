/* What an owner declares in a job's comment: sw: epochs=90 preempt=yes. See sw-sbatch(7). */
#ifndef SW_EXEC_SLURM_DECLARE_H
#define SW_EXEC_SLURM_DECLARE_H

#include "model/job.h"

/*
 * Sets the members that the comment declares, and `preemptible` in any case. The comment may be
 * NULL. A failure tells the owner of the first bad word; the good ones count all the same.
 */
int sw_declare(struct sw_job *job, const char *comment, struct sw_arena *arena, struct sw_error *e);

#endif
