/*
 * The simulated Slurm controller, for the policies that are Slurm or steer it. sim/controller.c
 * keeps its jobs, their usage and their priorities; sim/scheduler.c starts them. A job's number `i`
 * is that in the simulator's snapshot.
 */
#ifndef SW_SIM_CONTROLLER_H
#define SW_SIM_CONTROLLER_H

#include "sim/sim.h"
#include "slurm-parse/limits.h"
#include "slurm-sched/backfill.h"
#include "slurm-sched/multifactor.h"
#include "slurm-sched/nodes.h"
#include "slurm-sched/parameters.h"
#include "slurm-sched/usage.h"

/* A limit that several jobs share, and what one job takes of it. */
struct sw_limit_counter {
	double most, used;
};

struct sw_limit_claim {
	size_t counter;
	double amount;
};

struct sw_submitted_job {
	struct sw_batch_job batch;            /* its name is NULL until it has been submitted */
	const struct sw_partition *partition; /* or NULL */
	size_t assoc;
	int priority_class;
	bool limited;       /* a limit stopped it at the last decision: its Reason in squeue */
	int per_node;       /* as in a backfill request */
	double calculated;  /* the controller's `calculated` when it got its priority */
	double raise;       /* its SiteFactor */
	double requeued_s;  /* the time of the runs that were requeued */
	double units;       /* of usage, for each second that it runs */
	const char *quotas; /* its limits on jobs and GPUs, as a capture would give them */
	size_t first_claim, claims;
	size_t tests[SW_TEST_GROUPS]; /* counters, for the groups whose tests are limited */
};

/* The main scheduler runs briefly after an event, and through the whole queue now and then. */
enum { SW_BRIEF_PASS, SW_FULL_PASS, SW_BACKFILL_PASS, SW_PASSES };

struct sw_controller {
	struct sw_slurm_config config;
	struct sw_sched_parameters parameters;
	struct sw_qos_list qos;
	struct sw_assoc_limits assoc_limits;
	struct sw_tree tree;
	struct sw_multifactor multifactor;
	struct sw_share_rule rule;
	bool knows_cpus; /* if not, a GPU stands for a CPU */

	/* Unless it goes by node, each pool is one node to it, and sw-place finds the GPUs. */
	bool by_node;
	struct sw_cluster pools;
	const struct sw_cluster *nodes; /* the simulator's cluster, or `pools` */
	struct sw_host_map hosts;
	const bool **member;          /* by partition and node; NULL if that is not known */
	double size_nodes, size_gpus; /* what a job's size is a part of */

	struct sw_backfill chooser; /* of idle GPUs */
	bool *usable;               /* by node, for the last request */
	int *all, *idle;            /* GPUs by node */
	int idle_gpus;
	bool *taken; /* by GPU */
	struct sw_limit_counter *counter;
	struct sw_limit_claim *claim;
	size_t counter_room, claims, claim_room;
	struct sw_index counters;

	double calculated; /* when the priorities were last due */
	bool stale;        /* the fair shares are older than that */
	double due[SW_PASSES], last_pass;

	double charged;  /* the time up to which usage is counted */
	size_t *running; /* the ids of the jobs that have run since */
	size_t running_count;
	struct sw_arena arena;
	struct sw_submitted_job job[]; /* by id */
};

/*
 * Brings the controller up to now: it charges usage, and takes in the new jobs or drops those that
 * could never start. It makes *controller if that is NULL; free it even after a failure.
 */
int sw_controller_update(struct sw_controller **controller, struct sw_sim *sim, struct sw_error *e);

bool sw_controller_is_pending(const struct sw_sim *sim, const struct sw_job *job);

/* Brings the waiting jobs' priorities, which leave out `raise`, up to the last calculation. */
int sw_controller_prioritize(struct sw_controller *c, const struct sw_sim *sim, struct sw_error *e);

/* What job i asks for in order to start now. Its `usable` is valid until the next request. */
struct sw_backfill_request sw_controller_request(
    struct sw_controller *c, const struct sw_sim *sim, size_t i);

/* Accepts NULL. */
void sw_controller_free(struct sw_controller *c);

/* The scheduler. */

/* Gives each running job its request, and counts what they hold. Call it before the others. */
void sw_scheduler_begin(struct sw_controller *c, struct sw_sim *sim);

/* Counts what job i holds as free, or with a sign of -1 as held. */
void sw_scheduler_release(struct sw_controller *c, const struct sw_sim *sim, size_t i, int sign);

/* Whether the limits of its QOS and associations leave room for the job. */
bool sw_scheduler_within_limits(const struct sw_controller *c, const struct sw_submitted_job *s);

/* Whether job i could start now, within its limits. */
bool sw_scheduler_fits(struct sw_controller *c, const struct sw_sim *sim, size_t i);

/* Starts job i where the last call of sw_scheduler_fits found room for it. */
void sw_scheduler_start(struct sw_controller *c, struct sw_sim *sim, size_t i);

/* Stops running job i, which renews its age and its time limit. */
void sw_scheduler_requeue(struct sw_controller *c, struct sw_sim *sim, size_t i);

/*
 * Runs the passes that are due, and tells the simulator when the next one is. `changed` says that
 * something has happened which may let a job start.
 */
int sw_scheduler_run(struct sw_controller *c, struct sw_sim *sim, bool changed, struct sw_error *e);

#endif
