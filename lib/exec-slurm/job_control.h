/*
 * The only code that changes a job. It does three things: set a SiteFactor and its mark, requeue a
 * running job, and end the wait that Slurm imposes after our requeue. It never holds, releases or
 * cancels, so whatever becomes of the planner, every job goes on to run.
 *
 * A change that Slurm refuses is added to `results`. A function fails only if changes.tsv cannot be
 * written or the queue cannot be read, and then the caller must change nothing more.
 */
#ifndef SW_EXEC_SLURM_JOB_CONTROL_H
#define SW_EXEC_SLURM_JOB_CONTROL_H

#include "exec-slurm/changes.h"
#include "exec-slurm/cluster_state.h"
#include "round/results.h"
#include "slurm-parse/sprio.h"
#include "slurm-sched/steering.h"

/* Set the first member and zero the rest. */
struct sw_job_control {
	const struct sw_exec_config *config;

	struct sw_state *state;
	struct sw_changes changes;
	struct sw_slurm_config conf; /* as of the first refresh, like the next */
	struct sw_qos_list qos;
	struct sw_assoc_limits assoc;
	struct sw_squeue queue; /* as of the last refresh */
	struct sw_sprio sprio;
	struct sw_nodes nodes; /* read by whoever needs them */
	struct sw_results results;

	double time;        /* of the round */
	struct sw_text log; /* new rows of steering.tsv */

	struct sw_pending_update *update;
	size_t updates;
	bool applied; /* every update of the last call took effect */
	struct sw_arena arena;
};

/* Reads changes.tsv. Close *ctl even after a failure. */
int sw_job_control_open(struct sw_job_control *ctl, struct sw_state *state, struct sw_error *e);

/* Reads the queue and the factors anew, and drops the entries of jobs that are gone. */
int sw_job_control_refresh(struct sw_job_control *ctl, struct sw_error *e);

/* The job's SiteFactor at the last refresh, or NAN if unknown or without effect. */
double sw_job_control_factor(const struct sw_job_control *ctl, const struct sw_slurm_job *job);

/* As sw_steering_room. */
double sw_job_control_room(const struct sw_job_control *ctl, const struct sw_slurm_job *job);

/* The largest factor that the job may have: within site-factor, and below every higher class. */
double sw_job_control_most(const struct sw_job_control *ctl, const struct sw_slurm_job *job);

/*
 * Queues an update of the job's SiteFactor; NAN restores the original. It never goes above that
 * bound or below the original, and a job whose original is unknown is left alone.
 */
void sw_job_control_request_factor(
    struct sw_job_control *ctl, const struct sw_slurm_job *job, double factor);

/* Gives scontrol these updates, one on each line. Returns whether it accepted them all. */
bool sw_job_control_run(const struct sw_job_control *ctl, const char *script, struct sw_error *e);

/* Sends the queued updates in one call, and checks them. */
int sw_job_control_apply(struct sw_job_control *ctl, struct sw_error *e);

/* Requeues those of these jobs that have not ended. *refusal gets Slurm's complaint, if any. */
int sw_job_control_requeue(struct sw_job_control *ctl, const struct sw_slurm_job *const *job,
    size_t count, struct sw_error *refusal, struct sw_error *e);

/* Cuts Slurm's delay short for the jobs of `queue` that we requeued. */
int sw_job_control_end_requeue_delay(
    struct sw_job_control *ctl, const struct sw_squeue *queue, struct sw_error *e);

/* Notes an event of steering.h, for sw_job_control_save_log to append to steering.tsv. */
void sw_job_control_log(struct sw_job_control *ctl, const char *job, int event);
int sw_job_control_save_log(struct sw_job_control *ctl, struct sw_error *e);

/* The seconds for which Slurm keeps a requeued job from starting again. */
double sw_job_control_requeue_delay_s(const struct sw_slurm_config *conf);

void sw_job_control_close(struct sw_job_control *ctl);

#endif
