/* The two ways to apply a plan: ordering the queue, and preempting. See sw-exec-slurm(1). */
#ifndef SW_EXEC_SLURM_STEER_H
#define SW_EXEC_SLURM_STEER_H

#include "exec-slurm/job_control.h"
#include "exec-slurm/node_fit.h"
#include "slurm-sched/raises.h"

/*
 * Sets SiteFactors for the first waiting jobs of `order`, which has the higher classes first, and
 * restores those of all others.
 */
int sw_advise(struct sw_job_control *ctl, const struct sw_planned_job *order, size_t count,
    struct sw_error *e);

/* Marks each job that has a factor of ours, in a comment that is empty, and unmarks the others. */
int sw_mark_raised(struct sw_job_control *ctl, struct sw_error *e);

/* Set the first members and zero the rest. Release it by freeing `fit`, which holds the rest. */
struct sw_victims {
	struct sw_job_control *control;
	const struct sw_jobs *jobs;
	const struct sw_planned_job *order; /* of all those jobs */
	double min_lease_s;

	struct sw_node_fit fit;
	const struct sw_slurm_job **job; /* the chosen victims, in control->queue */
	size_t count;
};

/* Reads the nodes. Call it after each sw_job_control_refresh. */
int sw_victims_refresh(struct sw_victims *v, struct sw_error *e);

/* As sw_steering_victims, but false stands for -1. */
bool sw_victims_choose(struct sw_victims *v, const struct sw_slurm_job *preemptor);

/*
 * A sentence if the preemptor could take GPUs or CPUs from a waiting job that it may not pass: one
 * of a higher class, or one of a lower class that Slurm has put first. Otherwise NULL.
 */
const char *sw_victims_class_obstacle(struct sw_victims *v, const struct sw_slurm_job *preemptor);

/*
 * Whether no such job waits for any node on which a requeued victim could start. The preemptor,
 * which may be NULL, does not count. This one needs no sw_victims_refresh since the requeue.
 */
bool sw_victims_may_raise(
    struct sw_victims *v, const struct sw_slurm_job *victim, const struct sw_slurm_job *preemptor);

/*
 * How far the victims' priorities must stay below the preemptor's. It is wide, because Slurm
 * calculates the size of a requeued job again after its factor has been set.
 */
double sw_victims_lead(struct sw_victims *v, const struct sw_slurm_job *preemptor);

/* A job that Slurm would give the victims' GPUs to before the preemptor, or NULL. */
const struct sw_slurm_job *sw_victims_competitor(
    struct sw_victims *v, const struct sw_slurm_job *preemptor);

/*
 * Starts the job in the place of others, or leaves them running, or restores them. Adds a `create`
 * result for it and a `lapse` result for each job that it tried to stop. It refreshes ctl->queue,
 * so `name` must not point into that.
 */
int sw_preempt(
    struct sw_job_control *ctl, struct sw_victims *v, const char *name, struct sw_error *e);

#endif
