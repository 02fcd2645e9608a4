/*
 * How a plan is applied to Slurm: the order of the queue, the bound on raises, and the choice of
 * victims. The executor and the simulator both decide by these. See sw-exec-slurm(1).
 */
#ifndef SW_SLURM_SCHED_STEERING_H
#define SW_SLURM_SCHED_STEERING_H

#include "model/job.h"
#include "slurm-parse/limits.h"

enum {
	SW_MAX_ADVISED_JOBS = 100, /* get a SiteFactor. This bounds the load on the controller */
	SW_MAX_PREEMPTIONS = 16,   /* jobs are started in the place of others */
	SW_SITE_FACTOR = 1000000,  /* the largest, unless the admin sets another */
	SW_MIN_SWAP_ROOM = 200,    /* with less room, nothing is preempted for a job */
};

/* The most by which age, fair share and all else but the QOS can set two priorities apart. */
double sw_steering_spread(const struct sw_slurm_config *conf);

/*
 * The largest SiteFactor in a QOS with this gap: the gap less the spread, and at least 0. With that
 * a job stays behind every job of a higher class, whenever that comes and however old the job gets.
 */
double sw_steering_room_in(const struct sw_slurm_config *conf, double gap);

/*
 * The largest SiteFactor for a user's job of these QOS. A job keeps its factor if its owner moves
 * it to another QOS, so this is the least room in any that the user may use. Needs sw_qos_classify.
 */
double sw_steering_room(const struct sw_slurm_config *conf, const struct sw_qos_list *list,
    const struct sw_assoc_limits *assoc, const char *user, const char *names);

struct sw_planned_job {
	const struct sw_job *job;
	bool starts, stops; /* in this round's plan */
};

/* The most urgent first: by class, then the overdue, then those that start now, then by rank. */
void sw_steering_sort(struct sw_planned_job *order, size_t count);

/* What the choice of victims needs to know. The caller keeps the account of the nodes. */
struct sw_swap {
	const struct sw_planned_job *order; /* from sw_steering_sort */
	size_t count;
	double now, min_lease_s;

	void *context;
	/* Whether Slurm's side allows it to stop this running job for the preemptor. */
	bool (*may_stop)(void *context, const struct sw_job *job);
	/* Counts the job's resources as free. A sign of -1 takes that back. */
	void (*release)(void *context, const struct sw_job *job, int sign);
	/* Whether the preemptor could start on what is free. */
	bool (*fits)(void *context);
};

/*
 * Chooses jobs on whose resources the preemptor could start, and of which none can be spared.
 * `victim` has room for swap->count. Returns how many: 0 if it fits as it is, or -1 if it cannot.
 * Every release is taken back.
 */
int sw_steering_victims(
    const struct sw_swap *swap, const struct sw_job *preemptor, const struct sw_job **victim);

/* A row of a state folder's steering.tsv. See sw-state(5). */
struct sw_steering_event {
	double time; /* of the round */
	const char *job;
	int event;
};

enum { SW_ORDERED, SW_RAISED, SW_START_PLANNED, SW_REQUEUED };

extern const char *const sw_steering_words[];

/* Returns the rows in the arena, or NULL. A missing file has none. */
struct sw_steering_event *sw_steering_read(
    const char *path, size_t *count, struct sw_arena *arena, struct sw_error *e);

#endif
