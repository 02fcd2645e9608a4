/*
 * The only code that changes a job. It has three moves: set a SiteFactor, requeue a
 * running job, and end the wait that Slurm imposes after our requeue. It never holds, releases or
 * cancels, so whatever becomes of the planner, every job goes on to run.
 *
 * A move that Slurm refuses is a result, not a failure of the function. These fail only if the
 * ledger cannot be written or the state cannot be read, and then nothing more may be done.
 */
#ifndef SW_EXEC_SLURM_JOB_CONTROL_H
#define SW_EXEC_SLURM_JOB_CONTROL_H

#include "exec-slurm/changes.h"
#include "exec-slurm/exec_config.h"
#include "round/results.h"
#include "slurm-parse/sprio.h"

/* Set the first member and zero the rest. */
struct sw_job_control {
	const struct sw_exec_config *mandate;

	struct sw_state *state;
	struct sw_changes changes;
	struct sw_squeue queue; /* as of the last look */
	struct sw_sprio sprio;
	struct sw_results results;

	struct sw_pending_update *wish;
	size_t wishes, wish_room;
	struct sw_arena arena;
};

/* Reads the ledger. Close the helm even after a failure. */
int sw_job_control_open(struct sw_job_control *h, struct sw_state *state, struct sw_error *e);

/* Reads the queue and the factors anew, and drops the entries of jobs that are gone. */
int sw_job_control_look(struct sw_job_control *h, struct sw_error *e);

/* The job's SiteFactor at the last look, or NAN if it did not show. */
double sw_job_control_factor(const struct sw_job_control *h, const struct sw_slurm_job *job);

/*
 * Asks for a SiteFactor, or with NAN for the job's own back. One that somebody else set is never
 * lowered. A job whose own is not known is left alone.
 */
void sw_job_control_wish(struct sw_job_control *h, const struct sw_slurm_job *job, double factor);

/* Carries the wishes out in one call, and checks them. Sets *met to whether all came true. */
int sw_job_control_apply(struct sw_job_control *h, bool *met, struct sw_error *e);

/* Requeues those of these jobs that have not ended. *refusal gets Slurm's complaint, if any. */
int sw_job_control_requeue(struct sw_job_control *h, const struct sw_slurm_job *const *job,
    size_t count, struct sw_error *refusal, struct sw_error *e);

/* Lets the jobs that we requeued, and that `queue` shows waiting only for that, start again. */
int sw_job_control_readmit(
    struct sw_job_control *h, const struct sw_squeue *queue, struct sw_error *e);

void sw_job_control_close(struct sw_job_control *h);

#endif
